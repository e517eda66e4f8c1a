#include "host/io/variables.h"

#include <fmt/format.h>

#include "host/io/arrays/readers.h"
#include "host/io/npy.h"
#include "host/io/safetensors.h"

namespace evs {

double Variable::values() const {
  double total = 0;
  for (const Shape& shape : shapes) total += value_count(shape);
  return total;
}

ArrayView Variable::preview() const {
  constexpr double kMostValues = 3e7;
  const Shape& shape = shapes.front();
  // Part of a matrix no longer shows whether it is flattened squares.
  if (!load_part || values() <= (shape.size() < 3 ? 10 : 1) * kMostValues) return load().front();
  const int slowest = order == Order::kColumnMajor ? static_cast<int>(shape.size()) - 1 : 0;
  const auto fitting =
      static_cast<int64_t>(static_cast<double>(shape[slowest]) * kMostValues / values());
  return load_part(slowest, 0, std::min(shape[slowest], std::max<int64_t>(fitting, 8)));
}

namespace {

/// Cells often hold a name or a label beside each image.
void leave_out_labels(Variable& variable) {
  std::vector<size_t> kept;
  std::vector<Shape> shapes;
  for (size_t i = 0; i < variable.shapes.size(); ++i) {
    if (std::ranges::count_if(variable.shapes[i], [](int64_t size) { return size > 1; }) < 2)
      continue;
    kept.push_back(i);
    shapes.push_back(variable.shapes[i]);
  }
  if (kept.empty() || kept.size() == variable.shapes.size()) return;
  variable.shapes = shapes;
  variable.load = [kept, load = variable.load] {
    const std::vector<ArrayView> all = load();
    std::vector<ArrayView> views(kept.size());
    std::ranges::transform(kept, views.begin(), [&](size_t i) { return all[i]; });
    return views;
  };
}

std::vector<Variable> all_variables(const fs::path& path) {
  switch (const FileKind kind = kind_of_file(path)) {
    case FileKind::kNpy:
      return {npy_variable(path)};
    case FileKind::kNpz:
      return npz_variables(path);
    case FileKind::kMatlab:
      return matlab_variables(path);
    case FileKind::kHdf5:
      return hdf5_variables(path);
    case FileKind::kSafetensors:
      return safetensors_variables(path);
    default:
      throw InputError(why_unreadable(path, kind));
  }
}

}  // namespace

std::vector<Variable> list_variables(const fs::path& path) {
  std::vector<Variable> variables = all_variables(path);
  std::ranges::for_each(variables, leave_out_labels);
  return variables;
}

std::vector<Variable> variables_named(const std::vector<Variable>& all, const std::string& names) {
  const auto chosen = [&](const auto& test) {
    std::vector<Variable> found;
    std::ranges::copy_if(all, std::back_inserter(found), [&](auto& v) { return test(v.name); });
    return found;
  };
  auto whole = chosen([&](auto& name) { return name == names || matches(name, names); });
  if (!whole.empty()) return whole;
  return chosen(
      [&](auto& name) { return matches(name.substr(name.find_last_of("./") + 1), names); });
}

std::string describe(const Variable& variable) {
  std::string text = variable.name.empty() ? "an array" : variable.name;
  if (variable.shapes.size() == 1) text += " " + format_shape(variable.shapes.front());
  if (variable.shapes.size() > 1)
    text += fmt::format(" ({} arrays, the first {})", variable.shapes.size(),
                        format_shape(variable.shapes.front()));
  return variable.flaw.empty() ? text : text + " that " + variable.flaw;
}

std::string describe(const std::vector<Variable>& variables) {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(variables.size(), kMostNamed); ++i)
    parts.push_back(describe(variables[i]));
  if (variables.size() > kMostNamed)
    parts.push_back(fmt::format("and {} more", variables.size() - kMostNamed));
  return parts.empty() ? "no arrays" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace evs
