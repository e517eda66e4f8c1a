#include "kernels/cpu/kernels.h"

namespace evs::cpu {

void run(const AddUp& op, ThreadTeam& team) {
  const int cols = op.values.cols;
  for (int model = 0; model < op.values.models; ++model) {
    const auto sums =
        team.sum_rows(model, op.values.rows, cols, [&](const Rows& rows, float* part) {
          for (int row = rows.first; row < rows.end; ++row) {
            const float* values = op.values.row(model, row);
            for (int col = 0; col < cols; ++col) part[col] += values[col];
          }
        });
    for (int col = 0; col < cols; ++col) op.totals.row(model)[col] += sums[col];
  }
}

}  // namespace evs::cpu
