// In double precision: the data is tiny, and the smaller eigenvalue of a clean Gabor is a small
// difference of large sums.

#include <array>

#include "kernels/cuda/launch.cuh"
#include "kernels/math/spectrum.h"

namespace evs::cuda {
namespace {

/// A block for each field.
__global__ void __launch_bounds__(kThreads) make_complex(Matrix fields, double2* values) {
  const float* field = fields.row(0, block_index());
  double2* out = values + int64_t{block_index()} * fields.cols;
  for (int i = thread_index(); i < fields.cols; i += kThreads) out[i] = {field[i], 0.0};
}

/// A thread for each field.
__global__ void __launch_bounds__(kThreads) measure_spectra(Spectra op, double2* spectra) {
  const int unit = block_index() * kThreads + thread_index();
  if (unit >= op.fields.rows) return;
  const int n = op.size;
  const double2* spectrum = spectra + int64_t{unit} * n * n;
  Moments moments;
  for (int i = 0; i < n * n; ++i) {
    const double amplitude = hypot(spectrum[i].x, spectrum[i].y);
    op.amplitudes.row(0, unit)[centred_index(i, n)] = static_cast<float>(amplitude / (n * n));
    moments.add(amplitude, signed_frequency(i % n, n), signed_frequency(i / n, n));
  }
  op.orientedness[unit] = moments.elongation();
}

/// Transforms of `count` contiguous square arrays.
class FftPlan {
 public:
  FftPlan(int size, int count) {
    const auto lock = lock_capture();
    std::array<int, 2> sizes{size, size};
    EVS_CHECK(cufftPlanMany(&handle_, 2, sizes.data(), nullptr, 1, size * size, nullptr, 1,
                            size * size, CUFFT_Z2Z, count));
  }
  ~FftPlan() {
    const auto lock = lock_capture();
    cufftDestroy(handle_);
  }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;

  void forward(double2* values, cudaStream_t stream) const {
    const auto lock = lock_capture();  // a first call may load its kernels
    EVS_CHECK(cufftSetStream(handle_, stream));
    EVS_CHECK(cufftExecZ2Z(handle_, values, values, CUFFT_FORWARD));
  }

 private:
  cufftHandle handle_ = 0;
};

}  // namespace

void run(const Spectra& op, Context& context) {
  const int units = op.fields.rows;
  const auto values =
      context.scratch().borrow<double2>(static_cast<size_t>(units) * op.fields.cols);
  std::shared_ptr<void>& plan = context.fft_plan(op.size, units);
  if (!plan) plan = std::make_shared<FftPlan>(op.size, units);
  launch(make_complex, {units, 1}, context, op.fields, values.get());
  static_cast<const FftPlan*>(plan.get())->forward(values.get(), context.stream());
  launch(measure_spectra, {ceil_div(units, kThreads), 1}, context, op, values.get());
}

}  // namespace evs::cuda
