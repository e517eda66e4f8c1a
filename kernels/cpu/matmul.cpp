#include <dnnl.h>
#include <omp.h>

#include <atomic>
#include <csignal>
#include <stdexcept>

#include "kernels/cpu/bf16.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/sparse_matmul.h"

namespace evs::cpu {
namespace {

/// oneDNN's products move the stack pointer into a small block of the heap. A signal handler that
/// ran on that stack would overwrite whatever lies below the block. The handlers may belong to any
/// program that links this library, so signals are made to wait until the product has ended.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &saved_);
  }
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;

 private:
  sigset_t saved_{};
};

/// Keeps oneDNN from starting threads of its own, and leaves the caller's OpenMP as it was.
class OneOpenMpThread {
 public:
  OneOpenMpThread() { omp_set_num_threads(1); }
  ~OneOpenMpThread() { omp_set_num_threads(saved_); }
  OneOpenMpThread(const OneOpenMpThread&) = delete;
  OneOpenMpThread& operator=(const OneOpenMpThread&) = delete;

 private:
  int saved_ = omp_get_max_threads();
};

bool multiply_rows(const Matmul& op, const Rows& rows) {
  if (is_sparse_enough(op, rows)) {
    multiply_sparse_rows(op, rows);
    return true;
  }
  const SignalsHeld held;
  const OneOpenMpThread alone;
  const float scale = op.scale.of(rows.model);
  const float keep = op.keep.of(rows.model);
  if (op.precision == Precision::kBf16 && scale == 1 && keep == 1)
    return multiply_rows_as<Bf16>(op, rows);
  const float* a =
      op.transpose_a ? op.a.row(rows.model) + rows.first : op.a.row(rows.model, rows.first);
  return dnnl_sgemm(op.transpose_a ? 'T' : 'N', op.transpose_b ? 'T' : 'N', rows.end - rows.first,
                    op.c.cols, op.depth(), scale, a, op.a.pitch, op.b.row(rows.model), op.b.pitch,
                    op.accumulate ? keep : 0.0F, op.c.row(rows.model, rows.first),
                    op.c.pitch) == dnnl_success;
}

}  // namespace

// Each thread multiplies its own rows with one library call. At these sizes that beats the
// library's threading, and it leaves the rows in the cache of the thread that needs them next.
void run(const Matmul& op, ThreadTeam& team) {
  const int parts = std::clamp(op.c.rows / ThreadTeam::kBlockRows, 1, team.threads());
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
