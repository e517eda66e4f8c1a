#pragma once

#include "kernels/ops.h"

namespace evs {

/// Divisive normalisation, between a stage's batch norm and its noise. With p = relu(drive),
/// divided = min(drive, 0) + p / √(1 + p² weights').
struct DivisiveNormalization {
  Matrix roots;  ///< the parameters. The weights are their squares, and so are never negative
  bool learned = false;
  const StageSettings* passing = nullptr;  ///< per model: linear, and with no noise or cost
  /// With these, an operation's batch norm changes nothing.
  Matrix zeros;
  Matrix ones;
  Matrix unit_variance;
  Matrix offset;  ///< added with the noise. It is zero, unless it holds a fixed draw of that noise

  // Room for one batch.
  Matrix weights;
  Matrix drive;
  Matrix positive;
  Matrix squares;
  Matrix pool;
  Matrix divided;
  Matrix d_pool;  ///< these two are empty in a network that only encodes
  Matrix d_drive;
  Matrix unused;  ///< three rows, for results that nothing reads
  Totals unused_cost;
};

/// Each splits a stage's operation in two, for its batch norm and for its activation, and puts the
/// normalisation between them.
Program with_normalization(const StageForward& stage, const DivisiveNormalization& n);
Program with_normalization(const StageBackward& stage, const DivisiveNormalization& n,
                           const Matrix& d_roots);

}  // namespace evs
