#include "host/io/npy.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <map>

namespace evs {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// The header is a Python dictionary. This is its text from the key's value onwards.
std::string_view after(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  const size_t value =
      at == std::string::npos ? at : header.find_first_not_of("'\": ", at + key.size());
  if (value == std::string::npos) throw InputError("it has a damaged header");
  return header.substr(value);
}

void parse_type(NpyHeader& header, std::string_view code) {
  using enum Element;
  static const std::map<std::string_view, Element> types{
      {"f2", kHalf},   {"f4", kFloat},  {"f8", kDouble}, {"f16", kLongDouble}, {"i1", kInt8},
      {"i2", kInt16},  {"i4", kInt32},  {"i8", kInt64},  {"u1", kUint8},       {"u2", kUint16},
      {"u4", kUint32}, {"u8", kUint64}, {"b1", kUint8}};
  header.big_endian = code.starts_with('>');
  code = code.substr(1, code.find_first_of("'\"") - 1);
  if (const auto found = types.find(code); found != types.end()) {
    header.element = found->second;
  } else if (code == "O") {
    header.flaw = "holds pickled Python objects (save its arrays with numpy.savez)";
  } else {
    header.flaw = "does not hold plain real numbers or integers";
  }
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of("(, L"), text.size()));
    if (text.starts_with(')')) return shape;
    int32_t size = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
    if (size < 0 || shape.size() == 32) throw InputError("it has a damaged or oversized shape");
    shape.push_back(size);
    text.remove_prefix(end - text.data());
  }
}

}  // namespace

ArrayView NpyHeader::view(const SharedBytes& file) const {
  if (!flaw.empty()) throw InputError("it " + flaw);
  return {file.from(length), element, shape, order, big_endian};
}

NpyHeader parse_npy_header(std::string_view file) {
  constexpr size_t kLengthAt = kMagic.size() + 2;
  if (!file.starts_with(kMagic)) throw InputError("it is not a .npy file");
  if (file.size() < kLengthAt + 4) throw InputError("it is cut off");
  const size_t length_bytes = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[kLengthAt], length_bytes);
  const std::string_view text = file.substr(kLengthAt + length_bytes, length);
  if (text.size() < length) throw InputError("it is cut off");

  NpyHeader header{kLengthAt + length_bytes + length, parse_shape(after(text, "shape"))};
  parse_type(header, after(text, "descr"));
  if (after(text, "fortran_order").starts_with("True")) header.order = Order::kColumnMajor;
  if (std::ranges::contains(header.shape, 0)) header.flaw = "is empty";
  return header;
}

Variable npy_variable(const fs::path& path) {
  const SharedBytes file = map_file(path);
  const NpyHeader header = parse_npy_header(file.bytes);
  return {.shapes = {header.flaw.empty() ? header.view(file).shape() : header.shape},
          .flaw = header.flaw,
          .load = [path, header] { return std::vector{header.view(map_file(path))}; }};
}

Array read_npy(const fs::path& path) {
  const SharedBytes file = copy_of_file(path);
  return naming_the_file(path,
                         [&] { return finite_values(parse_npy_header(file.bytes).view(file)); });
}

void require_finite(const SharedArray& array, int64_t first_row, int64_t row_step) {
  const auto bad = std::ranges::find_if(array.values, [](float v) { return !std::isfinite(v); });
  if (bad == array.values.end()) return;
  throw InputError(
      fmt::format("it holds {} (first in row {})", std::isnan(*bad) ? "NaN" : "an infinite value",
                  first_row + (bad - array.values.begin()) / std::max(array.cols(), 1) * row_step));
}

Array finite_values(const ArrayView& view) {
  Array array = view.to_array();
  require_finite(array);
  return array;
}

std::string npy_header(const Shape& shape) {
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const size_t prefix = kMagic.size() + 4;
  header.append(63 - (prefix + header.size()) % 64, ' ').push_back('\n');  // aligns the data
  const std::vector<uint16_t> version_and_length{1, static_cast<uint16_t>(header.size())};
  return fmt::format("{}{}{}", kMagic, bytes_of(version_and_length), header);
}

void write_npy(const fs::path& path, const SharedArray& array) {
  write_file(path, {npy_header(array.shape), bytes_of(array.values)});
}

}  // namespace evs
