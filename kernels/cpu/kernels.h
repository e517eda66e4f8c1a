#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/ops.h"

namespace evs::cpu {

void run(const Matmul& op, ThreadTeam& team);
void run(const Shuffle& op, ThreadTeam& team);
void run(const GatherBatch& op, ThreadTeam& team);
void run(const BiasRelu& op, ThreadTeam& team);
void run(const StageForward& op, ThreadTeam& team);
void run(const StageBackward& op, ThreadTeam& team);
void run(const ReluBackward& op, ThreadTeam& team);
void run(const SquaredError& op, ThreadTeam& team);
inline void run(const NextStep& op, ThreadTeam& /*team*/) { ++*op.step; }
void run(const Adam& op, ThreadTeam& team);
void run(const Spectra& op, ThreadTeam& team);
void run(const Map& op, ThreadTeam& team);
void run(const AddUp& op, ThreadTeam& team);
void run(const NormalizeRows& op, ThreadTeam& team);
void run(const PickWinners& op, ThreadTeam& team);
void run(const InvertChannel& op, ThreadTeam& team);
inline void run(const Prepared& op, ThreadTeam& /*team*/) { op.launch(); }

}  // namespace evs::cpu
