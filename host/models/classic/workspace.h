#pragma once

// Where a classic model keeps its matrices, and the few words that its programs are written in.

#include <map>
#include <string>

#include "host/engine/arena.h"

namespace evs::classic {

class Workspace {
 public:
  /// Puts the tensors on the device, with room for batches of `rows` inputs.
  Workspace(Backend& backend, const Tensors& state, int rows, int inputs);

  /// A tensor of the state. A vector is one row.
  const Matrix& operator[](const std::string& name) const { return state_.at(name).matrix; }
  Matrix matrix(int rows, int cols) { return arena_.matrix(rows, cols); }
  Matrix like(const Matrix& other) { return matrix(other.rows, other.cols); }
  /// A row for each input of the batch.
  Matrix batch(int cols) { return matrix(rows_, cols); }
  Matrix constant(const Array& values);
  Matrix ones(int rows, int cols);
  [[nodiscard]] int rows() const { return rows_; }

  /// The sums behind a metric, which the epoch divides by its number of inputs.
  Totals totals(const std::string& metric, int cols);
  std::map<std::string, double> collect_totals();

  /// Gives a tensor Adam's two moments, which become part of the state.
  Adam adam(const std::string& name, const Matrix& gradient);
  void set_adam_rate(float rate) { arena_.write(adam_settings_, {AdamSettings{rate}}); }
  void set_step(int64_t value) { arena_.write(step, {value}); }

  [[nodiscard]] Array fetch(const std::string& name) const;
  [[nodiscard]] Tensors state() const;
  /// Throws InputError if a tensor is missing or has another shape.
  void restore(const Tensors& state);

  Arena& arena() { return arena_; }

 private:
  struct Tensor {
    Matrix matrix;
    Shape shape;
  };
  void add_state(const std::string& name, const Array& values);

  Backend& backend_;
  Arena arena_;
  int rows_;
  std::map<std::string, Tensor> state_;
  std::multimap<std::string, Totals> totals_;
  AdamSettings* adam_settings_;

 public:
  int64_t* step;
  Matrix input;
  Matrix noisy_input;  ///< with the model's input_noise, if it has that setting
};

/// The matrix with its padding, as one row.
inline Matrix flattened(const Matrix& m) {
  return {m.data, 1, 1, m.rows * m.pitch, m.rows * m.pitch, m.stride};
}

/// A factor of a product.
struct Factor {
  Factor(const Matrix& m) : matrix(m) {}  // NOLINT(google-explicit-constructor)
  Matrix matrix;
  bool transposed = false;
  bool sparse = false;
};

inline Factor transposed(Factor factor) {
  factor.transposed = true;
  return factor;
}

/// Mostly zeros, which the CPU can then skip.
inline Factor sparse(Factor factor) {
  factor.sparse = true;
  return factor;
}

/// c = scale a b + keep c
Matmul product(const Matrix& c, const Factor& a, const Factor& b, float scale = 1, float keep = 0);

/// out = rule(operands), element by element. An operand of one row serves for every row, and one
/// that is left out is the first again.
Map map(const Matrix& out, Rule rule, const std::vector<Matrix>& operands,
        RuleConstants constants = {});

/// out = p a + q b
inline Map mix(const Matrix& out, float p, const Matrix& a, float q, const Matrix& b) {
  return map(out, Rule::kLinear, {a, b}, {p, q});
}
/// out = scale a + offset
inline Map affine(const Matrix& out, const Matrix& a, float scale, float offset = 0) {
  return map(out, Rule::kLinear, {a}, {scale, 0, offset});
}
/// out = scale a b
inline Map times(const Matrix& out, const Matrix& a, const Matrix& b, float scale = 1) {
  return map(out, Rule::kProduct, {a, b}, {scale});
}

}  // namespace evs::classic
