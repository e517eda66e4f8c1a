// MATLAB's own format, through matio.

#define ZLIB_CONST
#include <matio.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <future>
#include <map>
#include <mutex>

#include "host/io/arrays/readers.h"
#include "host/io/memory.h"

namespace evs {
namespace {

using MatVariable = Handle<matvar_t, Mat_VarFree>;

/// matio reports damage only to its one log, and goes on. So one file is read at a time.
class MatFile {
 public:
  explicit MatFile(const fs::path& path) {
    damaged = false;
    Mat_LogInitFunc("evs_cuda", [](int level, auto /*message*/) {
      damaged = damaged || level <= MATIO_LOG_LEVEL_CRITICAL;
    });
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (!file_) throw InputError("it is not a MATLAB file");
  }

  [[nodiscard]] mat_t* get() const { return file_.get(); }
  static inline bool damaged = false;

 private:
  static inline std::mutex library;
  std::scoped_lock<std::mutex> lock_{library};
  Handle<mat_t, Mat_Close> file_;
};

/// A variable's bytes in the file.
struct Record {
  uint32_t type = 0;
  std::string_view bytes;
};

/// matio does not notice when the last one is cut short. Only today's format and byte order are
/// checked.
std::vector<Record> records_of(std::string_view file) {
  constexpr size_t kHeader = 128;
  std::vector<Record> records;
  if (file.size() < kHeader || file.substr(kHeader - 2, 2) != "IM") return records;
  std::array<uint32_t, 2> tag{};
  for (file.remove_prefix(kHeader); file.size() >= sizeof tag; file.remove_prefix(tag[1])) {
    std::memcpy(tag.data(), file.data(), sizeof tag);
    file.remove_prefix(sizeof tag);
    if (tag[1] > file.size()) throw InputError("it is cut off");
    records.push_back({tag[0], file.substr(0, tag[1])});
  }
  return records;
}

/// Nor does it test a compressed variable's checksum.
bool matches_checksum(const fs::path& path, size_t index) {
  const SharedBytes file = map_file(path);
  const std::vector<Record> records = records_of(file.bytes);
  if (index >= records.size() || records[index].type != MAT_T_COMPRESSED) return true;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(records[index].bytes.data()),
                  .avail_in = static_cast<uInt>(records[index].bytes.size())};
  int status = inflateInit(&stream);
  const Handle<z_stream, inflateEnd> owner(&stream);
  for (std::vector<Bytef> unpacked(1 << 18); status == Z_OK;
       status = inflate(&stream, Z_NO_FLUSH)) {
    stream.next_out = unpacked.data();
    stream.avail_out = unpacked.size();
  }
  return status == Z_STREAM_END;
}

/// The arrays inside a variable, by name. All cells of a cell array share its name.
std::map<std::string, std::vector<const matvar_t*>> arrays_in(matvar_t* top) {
  std::map<std::string, std::vector<const matvar_t*>> arrays;
  std::vector<std::pair<std::string, matvar_t*>> queue{
      {top->name != nullptr ? top->name : "", top}};
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [name, v] = queue[next];
    if (v == nullptr || v->dims == nullptr) continue;
    const double count = value_count({v->dims, v->dims + v->rank});
    const bool nests = v->class_type == MAT_C_CELL || v->class_type == MAT_C_STRUCT;
    if (!nests && count > 0 && v->class_type >= MAT_C_SPARSE && v->class_type <= MAT_C_UINT64)
      arrays[name].push_back(v);
    if (!nests || v->data == nullptr) continue;
    const size_t fields = v->class_type == MAT_C_STRUCT ? Mat_VarGetNumberOfFields(v) : 0;
    for (size_t i = 0; i < v->nbytes / sizeof(void*); ++i) {
      const char* field = fields > 0 ? Mat_VarGetStructFieldnames(v)[i % fields] : nullptr;
      queue.emplace_back(field != nullptr ? name + "." + field : name,
                         static_cast<matvar_t**>(v->data)[i]);
    }
  }
  return arrays;
}

Element element_of(const matvar_t& v) {
  if (v.data_type == MAT_T_DOUBLE) return Element::kDouble;
  if (v.data_type == MAT_T_SINGLE) return Element::kFloat;
  const bool is_signed = v.data_type == MAT_T_INT8 || v.data_type == MAT_T_INT16 ||
                         v.data_type == MAT_T_INT32 || v.data_type == MAT_T_INT64;
  return integer_element(static_cast<int64_t>(Mat_SizeOf(v.data_type)), is_signed);
}

/// A compressed variable can only be read from its start, so all of it is read at once.
std::vector<ArrayView> load(const fs::path& path, const std::string& top, size_t index,
                            const Variable& listed) {
  auto sound = std::async(std::launch::async, matches_checksum, path, index);
  const MatFile file(path);
  const std::shared_ptr<matvar_t> whole = MatVariable(Mat_VarRead(file.get(), top.c_str()));
  if (!sound.get() || !whole || MatFile::damaged) throw InputError("it is damaged");
  std::vector<ArrayView> views;
  std::vector<Shape> shapes;
  auto arrays = arrays_in(whole.get());
  for (const matvar_t* v : arrays[listed.name]) {
    const std::string_view bytes(static_cast<const char*>(v->data),
                                 v->data != nullptr ? v->nbytes : 0);
    views.emplace_back(SharedBytes{whole, bytes}, element_of(*v),
                       shapes.emplace_back(v->dims, v->dims + v->rank), Order::kColumnMajor);
  }
  if (shapes != listed.shapes) throw InputError("it is damaged, or has changed while it was read");
  return views;
}

void add_variables(std::vector<Variable>& all, const fs::path& path, matvar_t* top, size_t index) {
  const size_t first = all.size();
  double bytes = 0;
  for (const auto& [name, arrays] : arrays_in(top)) {
    Variable& variable = all.emplace_back(Variable{.name = name, .order = Order::kColumnMajor});
    for (const matvar_t* v : arrays) {
      bytes += value_count(variable.shapes.emplace_back(v->dims, v->dims + v->rank)) *
               static_cast<double>(Mat_SizeOfClass(v->class_type));
      if (v->class_type == MAT_C_SPARSE) variable.flaw = "is sparse (save its full())";
      if (v->isComplex != 0) variable.flaw = "is complex (save its real() or abs())";
    }
  }
  for (Variable& variable : std::span(all).subspan(first)) {
    variable.load = [path, bytes, index, name = std::string(top->name != nullptr ? top->name : ""),
                     listed = variable] {
      require_host_memory(bytes, name);
      return load(path, name, index, listed);
    };
  }
}

}  // namespace

std::vector<Variable> matlab_variables(const fs::path& path) {
  records_of(map_file(path).bytes);
  const MatFile file(path);
  std::vector<Variable> all;
  for (size_t index = 0; const MatVariable next{Mat_VarReadNextInfo(file.get())}; ++index)
    add_variables(all, path, next.get(), index);
  if (all.empty() && MatFile::damaged) throw InputError("it is damaged");
  return all;
}

}  // namespace evs
