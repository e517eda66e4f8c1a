#pragma once

#include <memory>

#include "kernels/backend.h"

namespace evs::cpu {

std::unique_ptr<Backend> make_backend(int threads);

}  // namespace evs::cpu
