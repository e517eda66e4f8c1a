#include <dnnl.h>

#include <atomic>
#include <stdexcept>

#include "kernels/cpu/bf16.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/sparse_matmul.h"

namespace evs::cpu {
namespace {

bool multiply_rows(const Matmul& op, const Rows& rows) {
  if (is_sparse_enough(op, rows)) {
    multiply_sparse_rows(op, rows);
    return true;
  }
  if (op.precision == Precision::kBf16 && op.scale == 1 && op.keep == 1)
    return multiply_rows_as<Bf16>(op, rows);
  const float* a =
      op.transpose_a ? op.a.row(rows.model) + rows.first : op.a.row(rows.model, rows.first);
  return dnnl_sgemm(op.transpose_a ? 'T' : 'N', op.transpose_b ? 'T' : 'N', rows.end - rows.first,
                    op.c.cols, op.depth(), op.scale, a, op.a.pitch, op.b.row(rows.model),
                    op.b.pitch, op.accumulate ? op.keep : 0.0F, op.c.row(rows.model, rows.first),
                    op.c.pitch) == dnnl_success;
}

}  // namespace

// Each thread multiplies its own rows with one library call. At these sizes that beats the
// library's threading, and it leaves the rows in the cache of the thread that needs them next.
void run(const Matmul& op, Team& team) {
  const int parts = std::clamp(op.c.rows / Team::kBlockRows, 1, team.threads());
  std::atomic<bool> failed = false;
  for (int model = 0; model < op.c.models; ++model) {
    team.for_each(parts, [&](int part) {
      const auto edge = [&](int64_t p) { return static_cast<int>(op.c.rows * p / parts); };
      if (!multiply_rows(op, {model, edge(part), edge(part + 1)})) failed = true;
    });
  }
  if (failed) throw std::runtime_error("oneDNN could not multiply two matrices");
}

}  // namespace evs::cpu
