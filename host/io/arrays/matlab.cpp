// MATLAB's own format, through matio.

#define ZLIB_CONST
#include <matio.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <future>
#include <map>
#include <mutex>

#include "host/base/memory.h"
#include "host/io/arrays/readers.h"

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
  size_t start = 0;
  size_t size = 0;
};

/// matio does not notice when the last one is cut short. Only today's format and byte order are
/// checked.
std::vector<Record> records_of(std::string_view file) {
  constexpr size_t kHeader = 128;
  std::vector<Record> records;
  if (file.size() < kHeader || file.substr(kHeader - 2, 2) != "IM") return records;
  const size_t whole = file.size();
  std::array<uint32_t, 2> tag{};
  for (file.remove_prefix(kHeader); file.size() >= sizeof tag; file.remove_prefix(tag[1])) {
    std::memcpy(tag.data(), file.data(), sizeof tag);
    file.remove_prefix(sizeof tag);
    if (tag[1] > file.size()) throw InputError("it is cut off");
    records.push_back({tag[0], whole - file.size(), tag[1]});
  }
  return records;
}

/// Nor does it test a compressed variable's checksum.
bool matches_checksum(const fs::path& path, const Record& record) {
  if (record.type != MAT_T_COMPRESSED) return true;
  const SharedBytes data = map_file(path).from(record.start);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(data.bytes.data()),
                  .avail_in = static_cast<uInt>(std::min(record.size, data.bytes.size()))};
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

/// Where to find a variable at the top of a file again.
struct Place {
  fs::path path;
  std::string name;
  Record record;
  std::shared_ptr<const matvar_t> header;  ///< or none, and then it is looked up by its name

  [[nodiscard]] MatVariable read(const MatFile& file) const {
    if (!header) return MatVariable(Mat_VarRead(file.get(), name.c_str()));
    MatVariable whole(Mat_VarDuplicate(header.get(), 1));
    return Mat_VarReadDataAll(file.get(), whole.get()) == 0 ? std::move(whole) : nullptr;
  }
};

/// A compressed variable can only be read from its start, so all of it is read at once.
std::vector<ArrayView> load(const Place& place, const Variable& listed) {
  auto sound = std::async(std::launch::async, matches_checksum, place.path, place.record);
  const MatFile file(place.path);
  const std::shared_ptr<matvar_t> whole = place.read(file);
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

void add_variables(std::vector<Variable>& all, matvar_t* top, const Place& place) {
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
    variable.load = [place, bytes, listed = variable] {
      require_host_memory(bytes, place.name.empty() ? "its array" : place.name);
      return load(place, listed);
    };
  }
}

}  // namespace

std::vector<Variable> matlab_variables(const fs::path& path) {
  const std::vector<Record> records = records_of(map_file(path).bytes);
  const MatFile file(path);
  std::vector<Variable> all;
  for (size_t index = 0;
       const std::shared_ptr<matvar_t> next = MatVariable(Mat_VarReadNextInfo(file.get()));
       ++index) {
    const bool plain = next->class_type >= MAT_C_DOUBLE;
    add_variables(all, next.get(),
                  {path, next->name != nullptr ? next->name : "",
                   index < records.size() ? records[index] : Record{},
                   plain && records.size() > kFewArrays ? next : nullptr});
  }
  if (all.empty() && MatFile::damaged) throw InputError("it is damaged");
  return all;
}

}  // namespace evs
