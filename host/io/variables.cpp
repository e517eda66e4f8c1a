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
  if (!load_part || shape.size() < 3 || values() <= kMostValues) return load().front();
  const int slowest = order == Order::kColumnMajor ? static_cast<int>(shape.size()) - 1 : 0;
  const auto fitting =
      static_cast<int64_t>(static_cast<double>(shape[slowest]) * kMostValues / values());
  return load_part(slowest, 0, std::min(shape[slowest], std::max<int64_t>(fitting, 8)));
}

std::vector<Variable> list_variables(const fs::path& path) {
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

std::vector<Variable> variables_named(const std::vector<Variable>& all, const std::string& names) {
  const auto chosen = [&](const auto& test) {
    std::vector<Variable> found;
    std::ranges::copy_if(all, std::back_inserter(found), [&](auto& v) { return test(v.name); });
    return found;
  };
  const auto whole = chosen([&](auto& name) { return name == names || matches(name, names); });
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
