#pragma once

#include "kernels/cpu/parallel.h"
#include "kernels/ops.h"

namespace evs::cpu {

void run(const Matmul& op, Team& team);
void run(const Shuffle& op, Team& team);
void run(const GatherBatch& op, Team& team);
void run(const BiasRelu& op, Team& team);
void run(const StageForward& op, Team& team);
void run(const StageBackward& op, Team& team);
void run(const ReluBackward& op, Team& team);
void run(const SquaredError& op, Team& team);
inline void run(const NextStep& op, Team& /*team*/) { ++*op.step; }
void run(const Adam& op, Team& team);
void run(const Orientedness& op, Team& team);
void run(const Map& op, Team& team);
void run(const AddUp& op, Team& team);
void run(const NormalizeRows& op, Team& team);
void run(const PickWinners& op, Team& team);
void run(const InvertChannel& op, Team& team);
inline void run(const Prepared& op, Team& /*team*/) { op.launch(); }

}  // namespace evs::cpu
