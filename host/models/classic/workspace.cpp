#include "host/models/classic/workspace.h"

#include "evs/error.h"

namespace evs::classic {

Workspace::Workspace(Backend& backend, const Tensors& state, int rows, int inputs)
    : backend_(backend),
      arena_(backend, 1),
      rows_(rows),
      adam_settings_(arena_.array<AdamSettings>(1)),
      step(arena_.array<int64_t>(1)),
      input(batch(inputs)),
      noisy_input(batch(inputs)) {
  for (const auto& [name, tensor] : state) add_state(name, tensor);
}

void Workspace::add_state(const std::string& name, const Array& values) {
  state_[name] = {constant(values), values.shape};
}

Matrix Workspace::constant(const Array& values) {
  const Matrix m =
      values.shape.size() == 1 ? matrix(1, values.rows()) : matrix(values.rows(), values.cols());
  upload(backend_, m, values.values.data());
  return m;
}

Matrix Workspace::ones(int rows, int cols) {
  Array values({rows, cols});
  std::ranges::fill(values.values, 1.0F);
  return constant(values);
}

Totals Workspace::totals(const std::string& metric, int cols) {
  return totals_.emplace(metric, arena_.totals(cols))->second;
}

std::map<std::string, double> Workspace::collect_totals() {
  std::map<std::string, double> sums;
  for (const auto& [metric, totals] : totals_) sums[metric] += arena_.collect(totals)[0];
  return sums;
}

Adam Workspace::adam(const std::string& name, const Matrix& gradient) {
  const auto moment = [&](const std::string& prefix) {
    add_state(prefix + name, Array(state_.at(name).shape));
    return flattened((*this)[prefix + name]);
  };
  const Matrix parameters = flattened((*this)[name]);
  return {.parameters = parameters,
          .first_moment = moment("adam.first_moment."),
          .second_moment = moment("adam.second_moment."),
          .penalty = arena_.totals(ceil_div(parameters.cols, Adam::kChunk)),
          .gradients = flattened(gradient),
          .settings = adam_settings_,
          .step = step};
}

Array Workspace::fetch(const std::string& name) const {
  Array values(state_.at(name).shape);
  download(backend_, values.values.data(), (*this)[name]);
  return values;
}

Tensors Workspace::state() const {
  Tensors tensors;
  for (const auto& [name, tensor] : state_) tensors[name] = fetch(name);
  return tensors;
}

void Workspace::restore(const Tensors& state) {
  for (const auto& [name, tensor] : state_) {
    const auto found = state.find(name);
    if (found == state.end() || found->second.shape != tensor.shape) {
      throw InputError("the stored tensor " + name +
                       " is missing, or has another shape than the settings give");
    }
    upload(backend_, tensor.matrix, found->second.values.data());
  }
}

Matmul product(const Matrix& c, const Factor& a, const Factor& b, float scale, float keep) {
  const auto rows = [](const Factor& f) { return f.transposed ? f.matrix.cols : f.matrix.rows; };
  const auto cols = [](const Factor& f) { return f.transposed ? f.matrix.rows : f.matrix.cols; };
  if (rows(a) != c.rows || cols(a) != rows(b) || cols(b) != c.cols) {
    throw InputError("the model's tensors have shapes that do not fit together");
  }
  return {.c = c,
          .a = a.matrix,
          .b = b.matrix,
          .transpose_a = a.transposed,
          .transpose_b = b.transposed,
          .accumulate = keep != 0,
          .scale = scale,
          .keep = keep,
          .sparse_a = a.sparse};
}

Map map(const Matrix& out, Rule rule, const std::vector<Matrix>& operands,
        RuleConstants constants) {
  const auto operand = [&](size_t index) {
    const Matrix& m = operands[index < operands.size() ? index : 0];
    if (m.cols != out.cols || (m.rows != out.rows && m.rows != 1)) {
      throw InputError("the model's tensors have shapes that do not fit together");
    }
    return m.rows == 1 ? m.repeated(out.rows) : m;
  };
  return {out, rule, operand(0), operand(1), operand(2), constants};
}

}  // namespace evs::classic
