#include "kernels/cpu/fft.h"
#include "kernels/cpu/kernels.h"
#include "kernels/math/spectrum.h"

namespace evs::cpu {

void run(const Spectra& op, ThreadTeam& team) {
  const int n = op.size;
  team.for_each(op.fields.rows, [&](int unit) {
    const auto spectrum =
        spectrum_of({op.fields.row(0, unit), static_cast<size_t>(op.fields.cols)}, n, n);
    Moments moments;
    for (int i = 0; i < n * n; ++i) {
      const double amplitude = std::abs(spectrum[i]);
      op.amplitudes.row(0, unit)[centred_index(i, n)] = static_cast<float>(amplitude / (n * n));
      moments.add(amplitude, signed_frequency(i % n, n), signed_frequency(i / n, n));
    }
    op.orientedness[unit] = moments.elongation();
  });
}

}  // namespace evs::cpu
