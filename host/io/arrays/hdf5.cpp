// HDF5, which is also MATLAB's version 7.3. matio reads only what MATLAB itself wrote.

#include <hdf5.h>

#include <deque>
#include <map>
#include <mutex>

#include "host/base/memory.h"
#include "host/io/arrays/readers.h"

namespace evs {
namespace {

void require(bool ok) {
  if (!ok) throw InputError("it is damaged or cut off");
}

/// Owns any of the library's identifiers.
class Id {
 public:
  explicit Id(hid_t id) : id_(id) { require(id >= 0); }
  ~Id() { H5Idec_ref(id_); }
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

class Hdf5File {
 public:
  explicit Hdf5File(const fs::path& path) : file_(open(path)) {}
  [[nodiscard]] Id object(hobj_ref_t reference) const {
    return Id(H5Rdereference2(file_, H5P_DEFAULT, H5R_OBJECT, &reference));
  }
  [[nodiscard]] hid_t root() const { return file_; }

 private:
  static hid_t open(const fs::path& path) {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // its traces would come before our one line
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access, /*use_file_locking=*/false, /*ignore_when_disabled=*/true);
    return H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  }

  static inline std::mutex library;  // it is not thread-safe
  std::scoped_lock<std::mutex> lock_{library};
  Id file_;
};

Shape shape_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

/// MATLAB's axes are HDF5's in reverse.
Shape as_shown(Shape shape, Order order) {
  if (order == Order::kColumnMajor) std::ranges::reverse(shape);
  return shape;
}

/// `start` and `shape` are as the array's maker shows them.
ArrayView read_box(hid_t dataset, const Shape& start, const Shape& shape, Order order) {
  const Id stored(H5Dget_type(dataset));
  const auto size = static_cast<int64_t>(H5Tget_size(stored));
  const bool whole = H5Tget_class(stored) == H5T_INTEGER;
  Element element = size > 4 ? Element::kDouble : Element::kFloat;
  if (whole) element = integer_element(size, H5Tget_sign(stored) == H5T_SGN_2);
  const Id type(whole ? H5Tget_native_type(stored, H5T_DIR_ASCEND)
                      : H5Tcopy(size > 4 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT));
  require(std::cmp_equal(H5Tget_size(type), size_of(element)));
  const double bytes = value_count(shape) * static_cast<double>(size_of(element));
  require_host_memory(bytes, "its array");
  const auto buffer = std::make_shared<std::string>(static_cast<size_t>(bytes), '\0');

  const auto stored_form = [&](const Shape& shown) {
    const Shape sizes = as_shown(shown, order);
    return std::vector<hsize_t>(sizes.begin(), sizes.end());
  };
  const Id space(H5Dget_space(dataset));
  const Id target(
      H5Screate_simple(static_cast<int>(shape.size()), stored_form(shape).data(), nullptr));
  require(H5Sselect_hyperslab(space, H5S_SELECT_SET, stored_form(start).data(), nullptr,
                              stored_form(shape).data(), nullptr) >= 0);
  if (H5Dread(dataset, type, target, space, H5P_DEFAULT, buffer->data()) < 0)
    throw InputError(
        "it is damaged, or compressed by a plug-in such as LZF; save it with gzip or none");
  return {{buffer, *buffer}, element, shape, order};
}

using Members = std::vector<std::pair<std::string, hobj_ref_t>>;

/// Links to other files are not followed, and MATLAB's hidden groups are reached from their cells.
Members members_of(hid_t group) {
  Members members;
  const auto add = [](hid_t parent, const char* name, const H5L_info_t* link, void* list) {
    hobj_ref_t reference{};
    if (link->type == H5L_TYPE_HARD && name[0] != '#' &&
        H5Rcreate(&reference, parent, name, H5R_OBJECT, -1) >= 0)
      static_cast<Members*>(list)->emplace_back(name, reference);
    return 0;
  };
  require(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &members) >= 0);
  return members;
}

std::vector<hobj_ref_t> cells_of(hid_t dataset) {
  const double count = value_count(shape_of(dataset));
  require_host_memory(count * 64, "its cell array");
  std::vector<hobj_ref_t> cells(static_cast<size_t>(count));
  if (H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()) < 0) return {};
  std::erase(cells, hobj_ref_t{});
  return cells;
}

struct Found {
  Variable variable;
  std::vector<hobj_ref_t> datasets;
};

/// MATLAB marks its empty arrays, and how to decode its text.
bool is_matlab_filler(hid_t dataset) {
  return H5Aexists(dataset, "MATLAB_empty") > 0 ||
         (H5Aexists(dataset, "MATLAB_int_decode") > 0 && H5Tget_size(Id(H5Dget_type(dataset))) > 1);
}

void add_dataset(std::map<std::string, Found>& found, const Members::value_type& member,
                 hid_t dataset, Order order) {
  const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(dataset)));
  const Shape shape = as_shown(shape_of(dataset), order);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_COMPOUND) return;
  if (shape.empty() || value_count(shape) <= 0 || is_matlab_filler(dataset)) return;
  Found& entry = found[member.first];
  entry.variable.shapes.push_back(shape);
  entry.datasets.push_back(member.second);
  if (kind == H5T_COMPOUND) entry.variable.flaw = "is complex, or holds records";
}

std::map<std::string, Found> find_datasets(const Hdf5File& file, Order order) {
  const char* dot = order == Order::kColumnMajor ? "." : "/";
  constexpr int kMostObjects = 2'000'000;  // groups and cells can also form a loop
  const Members top = members_of(file.root());
  std::deque queue(top.begin(), top.end());
  std::map<std::string, Found> found;
  for (int seen = 0; !queue.empty(); queue.pop_front()) {
    const auto [name, reference] = queue.front();
    if (++seen > kMostObjects || name.size() > 1000)
      throw InputError("its groups are too many, or form a loop");
    const Id object = file.object(reference);
    if (H5Iget_type(object) == H5I_GROUP) {
      for (const auto& [field, member] : members_of(object))
        queue.emplace_back(std::string(name).append(dot).append(field), member);
    }
    if (H5Iget_type(object) != H5I_DATASET) continue;
    add_dataset(found, {name, reference}, object, order);
    if (H5Tget_class(Id(H5Dget_type(object))) != H5T_REFERENCE) continue;
    for (const hobj_ref_t cell : cells_of(object)) queue.emplace_back(name, cell);
  }
  return found;
}

}  // namespace

std::vector<Variable> hdf5_variables(const fs::path& path) {
  const bool matlab =
      kind_by_name(path) == FileKind::kMatlab || map_file(path).bytes.starts_with("MATLAB");
  const Order order = matlab ? Order::kColumnMajor : Order::kRowMajor;
  std::vector<Variable> all;
  for (const auto& [name, found] : find_datasets(Hdf5File(path), order)) {
    Variable& variable = all.emplace_back(found.variable);
    variable.name = name;
    variable.order = order;
    variable.load = [path, order, found] {
      require_host_memory(found.variable.values(), "its arrays");
      const Hdf5File file(path);
      std::vector<ArrayView> views;
      views.reserve(found.datasets.size());
      for (const Shape& shape : found.variable.shapes)
        views.push_back(
            read_box(file.object(found.datasets[views.size()]), Shape(shape.size()), shape, order));
      return views;
    };
    if (found.datasets.size() > 1) continue;
    variable.load_part = [path, order, found](int axis, int64_t first, int64_t count) {
      Shape shape = found.variable.shapes.front();
      Shape start(shape.size());
      start[axis] = first;
      shape[axis] = count;
      const Hdf5File file(path);
      return read_box(file.object(found.datasets.front()), start, shape, order);
    };
  }
  return all;
}

}  // namespace evs
