#pragma once

#include "kernels/backend.h"

/// Here the CUDA back end is linked into the test itself, with the sanitizers.
extern "C" const evs::GpuModule* evs_gpu_module();
