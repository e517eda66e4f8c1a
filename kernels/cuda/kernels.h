#pragma once

#include "kernels/cuda/context.h"
#include "kernels/ops.h"

namespace evs::cuda {

void run(const Matmul& op, Context& context);
void run(const Shuffle& op, Context& context);
void run(const GatherBatch& op, Context& context);
void run(const BiasRelu& op, Context& context);
void run(const StageForward& op, Context& context);
void run(const StageBackward& op, Context& context);
void run(const ReluBackward& op, Context& context);
void run(const SquaredError& op, Context& context);
void run(const NextStep& op, Context& context);
void run(const Adam& op, Context& context);
void run(const Spectra& op, Context& context);
void run(const Map& op, Context& context);
void run(const AddUp& op, Context& context);
void run(const NormalizeRows& op, Context& context);
void run(const PickWinners& op, Context& context);
void run(const InvertChannel& op, Context& context);
inline void run(const Prepared& op, Context& /*context*/) { op.launch(); }

/// See Backend::for_each_probe.
void for_each_probe(Context& context, size_t bytes,
                    const std::function<void(const std::string&, const Op&)>& use);

}  // namespace evs::cuda
