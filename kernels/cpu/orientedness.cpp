#include "kernels/cpu/fft.h"
#include "kernels/cpu/kernels.h"
#include "kernels/math/spectrum.h"

namespace evs::cpu {

void run(const Orientedness& op, ThreadTeam& team) {
  const int n = op.size;
  team.for_each(op.fields.rows, [&](int unit) {
    const auto spectrum = fft2({op.fields.row(0, unit), static_cast<size_t>(op.fields.cols)}, n, n);
    Moments moments;
    for (int i = 0; i < n * n; ++i) {
      moments.add(std::abs(spectrum[i]), signed_frequency(i % n, n), signed_frequency(i / n, n));
    }
    op.result[unit] = moments.elongation();
  });
}

}  // namespace evs::cpu
