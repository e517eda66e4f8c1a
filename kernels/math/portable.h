#pragma once

// Marks per-element functions that both back ends compile. On the CPU they must be inlined, or the
// loops that call them would not vectorise.
#ifdef __CUDACC__
#define EVS_HD __host__ __device__ __forceinline__
#else
#define EVS_HD [[gnu::always_inline]] inline
#endif

namespace evs {

template <class T>
EVS_HD constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
EVS_HD constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace evs
