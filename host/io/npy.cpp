#include "host/io/npy.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <limits>

#include "evs/error.h"
#include "host/io/memory.h"

namespace evs {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

struct ElementType {
  std::string_view code;
  size_t bytes;
  float (*read)(const char*);
};

template <class T>
constexpr ElementType element(std::string_view code) {
  return {code, sizeof(T), [](const char* bytes) {
            T value;
            std::memcpy(&value, bytes, sizeof value);
            return static_cast<float>(value);
          }};
}

constexpr std::array kTypes{
    element<_Float16>("f2"),     element<float>("f4"),    element<double>("f8"),
    element<long double>("f16"), element<int8_t>("i1"),   element<int16_t>("i2"),
    element<int32_t>("i4"),      element<int64_t>("i8"),  element<uint8_t>("u1"),
    element<uint16_t>("u2"),     element<uint32_t>("u4"), element<uint64_t>("u8"),
    element<uint8_t>("b1")};

class NpyReader {
 public:
  explicit NpyReader(const fs::path& path) : path_(path), file_(open_for_reading(path)) {
    header_ = read_header();
    parse_type();
    parse_shape();
    fortran_order_ = after("fortran_order").starts_with("True");
    auto promised = static_cast<double>(type_.bytes);
    for (const int64_t size : shape_) promised *= static_cast<double>(std::max<int64_t>(size, 1));
    if (std::ranges::count(shape_, 0) > 0) fail("is empty: its shape is " + format_shape(shape_));
    const auto held = static_cast<int64_t>(fs::file_size(path)) - std::ftell(file_.get());
    if (promised > static_cast<double>(held)) {
      fail(fmt::format("is cut off: it holds {} bytes of data, not {:.0f}", held, promised));
    }
    require_host_memory(promised / static_cast<double>(type_.bytes) * sizeof(float), path.string());
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  Array read() {
    constexpr size_t kBlock = 16384;
    Array array(shape_);
    for (size_t first = 0; first < array.values.size(); first += kBlock) {
      const size_t count = std::min(kBlock, array.values.size() - first);
      std::string bytes = take(count * type_.bytes);
      for (size_t i = 0; i < count; ++i) {
        array.values[fortran_order_ ? c_index(first + i) : first + i] = value_at(bytes, i);
      }
    }
    const auto bad = std::ranges::find_if(array.values, [](float v) { return !std::isfinite(v); });
    if (bad != array.values.end()) {
      fail(fmt::format("holds {} (first in row {})", std::isnan(*bad) ? "NaN" : "an infinite value",
                       (bad - array.values.begin()) / std::max(array.cols(), 1)));
    }
    return array;
  }

  /// Up to `count` rows, evenly spaced.
  Array read_spaced_rows(int count) {
    const int64_t step = std::max<int64_t>(1, shape_.at(0) / count);
    const int64_t rows = std::min<int64_t>(shape_[0], count);
    if (fortran_order_ || step == 1) return read().take_rows(0, rows, step);
    Shape sizes = shape_;
    sizes[0] = rows;
    Array array(sizes);
    const int64_t start = std::ftell(file_.get());
    for (int64_t i = 0; i < rows; ++i) {
      const auto row = array.row(i);
      std::fseek(file_.get(), start + i * step * static_cast<int64_t>(row.size() * type_.bytes),
                 SEEK_SET);
      std::string bytes = take(row.size() * type_.bytes);
      for (size_t k = 0; k < row.size(); ++k) row[k] = value_at(bytes, k);
    }
    return array;
  }

 private:
  float value_at(std::string& bytes, size_t index) const {
    char* item = bytes.data() + index * type_.bytes;
    if (big_endian_) std::reverse(item, item + type_.bytes);
    return type_.read(item);
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError(path_.string() + " " + problem);
  }

  std::string take(size_t count) {
    std::string bytes(count, '\0');
    if (std::fread(bytes.data(), 1, count, file_.get()) != count) fail("is cut off");
    return bytes;
  }

  std::string read_header() {
    if (take(kMagic.size()) != kMagic) fail("is not a .npy file");
    const std::string length_bytes = take(take(2)[0] == 1 ? 2 : 4);
    uint32_t length = 0;
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    if (length > 65535) fail("has a damaged header");
    return take(length);
  }

  /// The header is a Python dictionary. This is its text from the key's value onwards.
  [[nodiscard]] std::string_view after(std::string_view key) const {
    const size_t at = header_.find(key);
    const size_t value =
        at == std::string::npos ? at : header_.find_first_not_of("'\": ", at + key.size());
    if (value == std::string::npos) fail("has a damaged header");
    return std::string_view(header_).substr(value);
  }

  void parse_type() {
    std::string_view code = after("descr");
    big_endian_ = code.starts_with('>');
    code = code.substr(1, code.find_first_of("'\"") - 1);
    const auto* found = std::ranges::find(kTypes, code, &ElementType::code);
    if (found == kTypes.end()) fail("does not hold plain real numbers or integers");
    type_ = *found;
  }

  void parse_shape() {
    std::string_view text = after("shape");
    while (true) {
      text.remove_prefix(std::min(text.find_first_not_of("(, L"), text.size()));
      if (text.starts_with(')')) return;
      int32_t size = -1;
      const char* end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
      if (size < 0 || shape_.size() == 32) fail("has a damaged or oversized shape");
      shape_.push_back(size);
      text.remove_prefix(end - text.data());
    }
  }

  [[nodiscard]] size_t c_index(size_t fortran_index) const {
    size_t index = 0;
    for (const int64_t size : shape_) {
      index = index * size + fortran_index % size;
      fortran_index /= size;
    }
    return index;
  }

  fs::path path_;
  File file_;
  std::string header_;
  ElementType type_{};
  Shape shape_;
  bool big_endian_ = false;
  bool fortran_order_ = false;
};

}  // namespace

Array read_npy(const fs::path& path) { return NpyReader(path).read(); }

Array read_npy_sample(const fs::path& path, int rows) {
  return NpyReader(path).read_spaced_rows(rows);
}

Shape read_npy_shape(const fs::path& path) { return NpyReader(path).shape(); }

void write_npy(const fs::path& path, const Array& array) {
  std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                  fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  const size_t prefix = kMagic.size() + 4;
  header.append(63 - (prefix + header.size()) % 64, ' ').push_back('\n');  // aligns the data
  const std::vector<uint16_t> version_and_length{1, static_cast<uint16_t>(header.size())};
  write_file(path, {kMagic, bytes_of(version_and_length), header, bytes_of(array.values)});
}

bool holds_squares(const Shape& shape) {
  if (shape.size() == 3) return shape[1] == shape[2] && shape[1] > 1;
  return shape.size() == 2 && shape[1] > 1 &&
         std::sqrt(shape[1]) == std::floor(std::sqrt(shape[1]));
}

int square_size(const Shape& shape, const fs::path& path, const std::string& what) {
  if (!holds_squares(shape)) {
    throw InputError(
        fmt::format("{} has the shape {}, but {} must be [count, n, n] or [count, n*n]",
                    path.string(), format_shape(shape), what));
  }
  const auto side = static_cast<double>(shape[1]);
  return static_cast<int>(std::min(shape.size() == 3 ? side : std::sqrt(side), 1e9));
}

Array read_squares(const fs::path& path, const std::string& what) {
  NpyReader reader(path);
  const int n = square_size(reader.shape(), path, what);
  Array squares = reader.read();
  squares.shape = {squares.rows(), n, n};
  return squares;
}

Array read_rows(const fs::path& path) {
  const Shape shape = read_npy_shape(path);
  return shape.size() == 2 && !holds_squares(shape) ? read_npy(path)
                                                    : read_squares(path, "patches");
}

std::string format_shape(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

}  // namespace evs
