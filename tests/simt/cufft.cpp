// Stand-ins for cuFFT: batches of contiguous 2-D complex transforms, by direct sums.

#include <cufft.h>

#include <complex>
#include <map>
#include <numbers>
#include <vector>

#include "tests/simt/machine.h"

using simt::require;

namespace {

using Complex = std::complex<double>;

struct Plan {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t batch = 0;
  cudaStream_t stream = nullptr;
};
std::map<cufftHandle, Plan> plans;
cufftHandle last_handle = 0;

void transform_line(Complex* line, int64_t count, int64_t step, int sign) {
  std::vector<Complex> result(count);
  const double turn = sign * 2 * std::numbers::pi / static_cast<double>(count);
  for (int64_t k = 0; k < count; ++k) {
    for (int64_t i = 0; i < count; ++i)
      result[k] += line[i * step] * std::polar(1.0, turn * static_cast<double>(i * k));
  }
  for (int64_t k = 0; k < count; ++k) line[k * step] = result[k];
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter,
// readability-inconsistent-declaration-parameter-name)

cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* n, int* inembed, int /*istride*/,
                          int /*idist*/, int* onembed, int /*ostride*/, int /*odist*/,
                          cufftType type, int batch) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cufftPlanMany");
  require(rank == 2 && type == CUFFT_Z2Z && inembed == nullptr && onembed == nullptr && batch > 0,
          "this transform is not emulated");
  *plan = ++last_handle;
  plans[*plan] = {n[0], n[1], batch};
  return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  const auto lock = simt::lock_machine();
  plans.at(plan).stream = stream;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex* in, cufftDoubleComplex* out,
                         int direction) {
  const auto lock = simt::lock_machine();
  const Plan plan = plans.at(handle);
  require(in == out, "only transforms in place are emulated");
  simt::require_device_memory(in, plan.batch * plan.rows * plan.cols * sizeof(Complex),
                              "cuFFT's data");
  simt::enqueue_launch(plan.stream, [=] {
    for (int64_t item = 0; item < plan.batch; ++item) {
      Complex* grid = reinterpret_cast<Complex*>(out) + item * plan.rows * plan.cols;
      for (int64_t y = 0; y < plan.rows; ++y)
        transform_line(grid + y * plan.cols, plan.cols, 1, direction);
      for (int64_t x = 0; x < plan.cols; ++x)
        transform_line(grid + x, plan.rows, plan.cols, direction);
    }
  });
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
  const auto lock = simt::lock_machine();
  return plans.erase(plan) == 1 ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter,
// readability-inconsistent-declaration-parameter-name)
