// Operations in which the elements of a row compete.

#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

EVS_VECTORIZED void normalize(const NormalizeRows& op, Rows rows) {
  const int cols = op.values.cols;
  for (int row = rows.first; row < rows.end; ++row) {
    float* values = op.values.row(rows.model, row);
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int col = 0; col < cols; ++col) squares += values[col] * values[col];
    const float factor = op.factor(squares);
    for (int col = 0; col < cols; ++col) values[col] *= factor;
  }
}

}  // namespace

void run(const NormalizeRows& op, ThreadTeam& team) {
  for (int model = 0; model < op.values.models; ++model) {
    team.for_rows(model, op.values.rows, [&](const Rows& rows) { normalize(op, rows); });
  }
}

void run(const PickWinners& op, ThreadTeam& team) {
  for (int model = 0; model < op.values.models; ++model) {
    team.for_rows(model, op.values.rows, [&](const Rows& rows) {
      for (int row = rows.first; row < rows.end; ++row) {
        float* values = op.values.row(model, row);
        float* winner = std::max_element(values, values + op.values.cols);
        std::fill_n(values, op.values.cols, 0.0F);
        *winner = 1;
      }
    });
  }
}

}  // namespace evs::cpu
