#include "host/python/conversions.h"

#include "host/io/csv.h"

namespace evs::python {
namespace {

Element element_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto code = static_cast<Code>(type.code);
  if (code == Code::Int || code == Code::UInt || code == Code::Bool)
    return integer_element(type.bits / 8, code == Code::Int);
  if (code != Code::Float || type.bits > 64)
    throw InputError("the array does not hold plain real numbers or integers");
  if (type.bits == 16) return Element::kHalf;
  return type.bits == 32 ? Element::kFloat : Element::kDouble;
}

Shape shape_of(const AnyArray& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

}  // namespace

ArrayView view_of(const AnyArray& array) {
  const Element element = element_of(array.dtype());
  Shape strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  for (int64_t& stride : strides) stride *= size_of(element);
  // Any thread may drop it, since nanobind then takes the GIL.
  return {std::make_shared<const AnyArray>(array), array.data(), element, shape_of(array), strides};
}

Array array_of(const AnyArray& array) {
  return array.size() == 0 ? Array(shape_of(array)) : view_of(array).to_array();
}

Input input_of(nb::handle path_or_array, const std::string& name, const std::string& label) {
  if (nb::isinstance<nb::str>(path_or_array))
    return {nb::cast<fs::path>(path_or_array).string(), {}, label};
  return {name, view_of(nb::cast<AnyArray>(path_or_array)), label};
}

nb::object to_numpy(Array array) {
  const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
  array.values.reserve(1);  // NumPy wants an address even for an empty array
  auto* values = new std::vector<float>(std::move(array.values));
  const nb::capsule owner(
      values, [](void* held) noexcept { delete static_cast<std::vector<float>*>(held); });
  return nb::ndarray<nb::numpy, float>(values->data(), shape.size(), shape.data(), owner).cast();
}

nb::dict to_dict(const Tensors& tensors) {
  nb::dict all;
  for (const auto& [name, tensor] : tensors) all[to_str(name)] = to_numpy(tensor);
  return all;
}

nb::dict to_dict(const Measurements& measurements) {
  nb::dict all;
  for (const auto& [name, value] : measurements) all[to_str(name)] = value;
  return all;
}

nb::str to_str(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::str to_csv_text(const Table& table) { return to_str(to_csv(table, CsvFor::kPrograms)); }

}  // namespace evs::python
