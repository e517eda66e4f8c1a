#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/ops.h"

namespace evs::cpu {

/// Whether skipping zeros would beat the library's dense product, judged by the first few rows.
bool is_sparse_enough(const Matmul& op, const Rows& rows);

void multiply_sparse_rows(const Matmul& op, const Rows& rows);

}  // namespace evs::cpu
