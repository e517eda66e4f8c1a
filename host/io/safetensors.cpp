#include "host/io/safetensors.h"

#include <cstring>

#include "evs/error.h"
#include "host/io/json.h"

namespace evs {
namespace {

constexpr const char* kMetadata = "__metadata__";

Array read_tensor(const Json& entry, std::string_view data) {
  if (entry.at("dtype") != "F32") throw InputError("a tensor is not float32");
  const auto shape = entry.at("shape").get<Shape>();
  const auto begin = entry.at("data_offsets").at(0).get<uint64_t>();
  const auto end = entry.at("data_offsets").at(1).get<uint64_t>();
  if (begin > end || end > data.size()) throw InputError("it is cut off");
  double bytes = sizeof(float);
  for (const int64_t size : shape) bytes *= size > 0 ? static_cast<double>(size) : NAN;
  if (bytes != static_cast<double>(end - begin)) throw InputError("a tensor has the wrong size");
  Array array(shape);
  std::memcpy(array.values.data(), data.data() + begin, end - begin);
  return array;
}

TensorFile parse(std::string_view bytes) {
  uint64_t length = 0;
  if (bytes.size() < sizeof length) throw InputError("it is cut off");
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  if (length > bytes.size()) throw InputError("it is cut off");

  TensorFile content;
  const Json header = parse_json(bytes.substr(0, length), "its header");
  for (const auto& item : header.items()) {
    if (item.key() == kMetadata) {
      item.value().get_to(content.metadata);
    } else {
      content.tensors[item.key()] = read_tensor(item.value(), bytes.substr(length));
    }
  }
  return content;
}

}  // namespace

TensorFile read_safetensors(const fs::path& path) {
  const std::string bytes = read_file(path);
  try {
    return parse(bytes);
  } catch (const InputError& error) {
    throw InputError(path.string() + " is damaged: " + error.what());
  } catch (const Json::exception&) {
    throw InputError(path.string() + " is damaged: its header does not describe tensors");
  }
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
