#include "host/io/safetensors.h"

#include <cstring>

#include "evs/error.h"
#include "host/io/json.h"

namespace evs {
namespace {

constexpr const char* kMetadata = "__metadata__";

Variable describe_tensor(const std::string& name, const Json& entry, const SharedBytes& data) {
  using enum Element;
  static const std::map<std::string, Element> types{
      {"F16", kHalf},   {"BF16", kBfloat16}, {"F32", kFloat}, {"F64", kDouble}, {"I8", kInt8},
      {"I16", kInt16},  {"I32", kInt32},     {"I64", kInt64}, {"U8", kUint8},   {"U16", kUint16},
      {"U32", kUint32}, {"U64", kUint64},    {"BOOL", kUint8}};
  const auto shape = entry.at("shape").get<Shape>();
  const auto type = types.find(entry.at("dtype").get<std::string>());
  const auto begin = entry.at("data_offsets").at(0).get<uint64_t>();
  const auto end = entry.at("data_offsets").at(1).get<uint64_t>();
  if (begin > end || end > data.bytes.size()) throw InputError("it is cut off");
  if (type == types.end() || begin == end)
    return {.name = name, .shapes = {shape}, .flaw = "is empty, or of a type that is not read"};
  if (value_count(shape) * static_cast<double>(size_of(type->second)) !=
      static_cast<double>(end - begin))
    throw InputError("a tensor has the wrong size");
  const ArrayView view(data.from(begin), type->second, shape);
  return {.name = name, .shapes = {shape}, .load = [view] { return std::vector{view}; }};
}

struct Listing {
  std::vector<Variable> tensors;
  std::map<std::string, std::string> metadata;
};

Listing parse(const SharedBytes& file) try {
  uint64_t length = 0;
  if (file.bytes.size() < sizeof length) throw InputError("it is cut off");
  std::memcpy(&length, file.bytes.data(), sizeof length);
  if (length > file.bytes.size() - sizeof length) throw InputError("it is cut off");

  Listing listing;
  const Json header = parse_json(file.bytes.substr(sizeof length, length), "its header");
  for (const auto& item : header.items()) {
    if (item.key() != kMetadata) {
      listing.tensors.push_back(
          describe_tensor(item.key(), item.value(), file.from(sizeof length + length)));
    } else if (!item.value().is_null()) {
      item.value().get_to(listing.metadata);
    }
  }
  return listing;
} catch (const Json::exception&) {
  throw InputError("its header does not describe tensors");
}

}  // namespace

TensorFile read_safetensors(const fs::path& path) {
  const SharedBytes file = copy_of_file(path);
  try {
    Listing listing = parse(file);
    TensorFile content{.metadata = std::move(listing.metadata)};
    for (const Variable& tensor : listing.tensors) {
      if (!tensor.flaw.empty() || tensor.preview().element() != Element::kFloat)
        throw InputError("a tensor is not float32");
      content.tensors[tensor.name] = tensor.preview().to_array();
    }
    return content;
  } catch (const InputError& error) {
    throw InputError(path.string() + " is damaged: " + error.what());
  }
}

std::vector<Variable> safetensors_variables(const fs::path& path) {
  return parse(map_file(path)).tensors;
}

void write_safetensors(const fs::path& path, const TensorFile& content) {
  Json header = {{kMetadata, content.metadata}};
  std::vector<std::string_view> parts(2);  // the header's length and text come first
  size_t offset = 0;
  for (const auto& [name, array] : content.tensors) {
    parts.push_back(bytes_of(array.values));
    const size_t end = offset + parts.back().size();
    header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = dump_json(header);
  text.append((8 - text.size() % 8) % 8, ' ');
  const std::vector<uint64_t> length{text.size()};
  parts[0] = bytes_of(length);
  parts[1] = text;
  write_file(path, parts);
}

}  // namespace evs
