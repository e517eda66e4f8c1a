#pragma once

// The numbers in a program. One may differ between the members of a cohort, and may change with
// the epoch. Arithmetic on them builds a formula, whose values an operation reads from the device,
// so one recorded graph serves all members and all epochs.

#include <functional>
#include <memory>

#include "host/engine/arena.h"

namespace evs {

class CoefficientTable;

class Coefficient {
 public:
  using Function = std::function<float(int member)>;

  Coefficient(float value) : value_(value) {}  // NOLINT(google-explicit-constructor)
  /// One that `varies` is evaluated again by each CoefficientTable::refresh.
  Coefficient(CoefficientTable& table, Function of, bool varies);

  [[nodiscard]] float of(int member) const { return formula_ ? formula_->of(member) : value_; }
  /// The first call takes memory, which copies of this coefficient share.
  [[nodiscard]] Scalar on_device() const;
  /// Null for a plain number.
  [[nodiscard]] CoefficientTable* table() const { return formula_ ? formula_->table : nullptr; }

  friend Coefficient combine(const Coefficient& a, const Coefficient& b,
                             const std::function<float(float, float)>& how);

 private:
  struct Formula {
    CoefficientTable* table;
    Function of;
    bool varies;
    const float* on_device = nullptr;
  };

  float value_ = 0;
  std::shared_ptr<Formula> formula_;
};

Coefficient combine(const Coefficient& a, const Coefficient& b,
                    const std::function<float(float, float)>& how);
inline Coefficient operator+(const Coefficient& a, const Coefficient& b) {
  return combine(a, b, std::plus<>());
}
inline Coefficient operator-(const Coefficient& a, const Coefficient& b) {
  return combine(a, b, std::minus<>());
}
inline Coefficient operator*(const Coefficient& a, const Coefficient& b) {
  return combine(a, b, std::multiplies<>());
}
inline Coefficient operator/(const Coefficient& a, const Coefficient& b) {
  return combine(a, b, std::divides<>());
}
inline Coefficient operator-(const Coefficient& a) { return a * -1; }

class CoefficientTable {
 public:
  explicit CoefficientTable(Arena& memory) : arena(memory) {}

  const float* place(const Coefficient::Function& of, bool varies);
  /// It does not wait for the device.
  void refresh() const;

  Arena& arena;

 private:
  void write(float* to, const Coefficient::Function& of) const;

  std::vector<std::pair<float*, Coefficient::Function>> varying_;
};

}  // namespace evs
