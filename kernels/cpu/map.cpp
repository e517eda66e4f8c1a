#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

template <Rule kRule>
EVS_VECTORIZED void map_rows(const Map& op, Rows rows) {
  const int cols = op.out.cols;
  const RuleConstants k = op.constants(rows.model);
  for (int row = rows.first; row < rows.end; ++row) {
    float* out = op.out.row(rows.model, row);
    const float* a = op.a.row(rows.model, row);
    const float* b = op.b.row(rows.model, row);
    const float* c = op.c.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) out[col] = apply_rule<kRule>(a[col], b[col], c[col], k);
  }
}

}  // namespace

void run(const Map& op, ThreadTeam& team) {
  with_rule(op.rule, [&](auto tag) {
    for (int model = 0; model < op.out.models; ++model) {
      team.for_rows(model, op.out.rows,
                    [&](const Rows& rows) { map_rows<decltype(tag)::kValue>(op, rows); });
    }
  });
}

}  // namespace evs::cpu
