#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/ops.h"

namespace evs::cpu {

/// Writes 4 * groups standard normals, the ones that cuRAND's curand_normal4 gives to within 1e-5.
void fill_normals(float* out, const RandomKey& key, uint32_t first_group, int groups);

/// The noise for a block of rows, or zeros if it is off, with a pitch of round_up(cols, kQuad).
/// It is valid until this thread's next call.
const float* block_noise(const Noise& noise, const Rows& rows, int cols);

}  // namespace evs::cpu
