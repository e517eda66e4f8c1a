#pragma once

// What a program asks of a device, counted from its operations.

#include "kernels/ops.h"

namespace evs {

/// Its matrix products, those inside other operations too.
Program products_of(const Program& program);

double flop_of(const Program& program);

/// Every matrix that an operation reads or writes, once for each.
double bytes_moved_by(const Program& program);

}  // namespace evs
