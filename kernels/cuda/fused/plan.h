#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/context.h"

namespace evs::cuda::fused {

/// Allocates what the fused kernels keep, and prepares their launches on the back end's context.
std::unique_ptr<FusedAutoencoder> make_plan(Backend& backend, const Context& context,
                                            const Autoencoder& net, const FusionOptions& fusion);

Op prepare(const Competition& op, const Context& context);

}  // namespace evs::cuda::fused
