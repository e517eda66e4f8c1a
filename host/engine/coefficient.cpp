#include "host/engine/coefficient.h"

namespace evs {

Coefficient::Coefficient(CoefficientTable& table, Function of, bool varies)
    : formula_(std::make_shared<Formula>(Formula{&table, std::move(of), varies})) {}

Scalar Coefficient::on_device() const {
  if (!formula_) return {value_};
  if (formula_->on_device == nullptr)
    formula_->on_device = formula_->table->place(formula_->of, formula_->varies);
  return {.per_model = formula_->on_device};
}

Coefficient combine(const Coefficient& a, const Coefficient& b,
                    const std::function<float(float, float)>& how) {
  CoefficientTable* table = a.formula_ ? a.table() : b.table();
  if (table == nullptr) return how(a.value_, b.value_);
  const bool varies = (a.formula_ && a.formula_->varies) || (b.formula_ && b.formula_->varies);
  return {*table, [a, b, how](int member) { return how(a.of(member), b.of(member)); }, varies};
}

const float* CoefficientTable::place(const Coefficient::Function& of, bool varies) {
  auto* values = arena.array<float>(arena.models());
  write(values, of);
  if (varies) varying_.emplace_back(values, of);
  return values;
}

void CoefficientTable::refresh() const {
  for (const auto& [values, of] : varying_) write(values, of);
}

void CoefficientTable::write(float* to, const Coefficient::Function& of) const {
  std::vector<float> values(arena.models());
  for (int member = 0; member < arena.models(); ++member) values[member] = of(member);
  arena.backend().upload_later(to, values.data(), values.size() * sizeof(float));
}

}  // namespace evs
