#pragma once

// What the fused kernels keep in device memory, and their arguments. tile.cuh has the layouts.

#include "kernels/cuda/context.h"
#include "kernels/fusion.h"

namespace evs::cuda::fused {

/// Tensor cores work on tiles of this many rows and columns.
constexpr int kTile = 16;
constexpr int kWidestInTiles = kWidestFused / kTile;
constexpr int kMostRowsInBlock = 64;

EVS_HD int tiles_in(int count) { return ceil_div(count, kTile); }

// The three kinds of tile differ in their order of elements, and so are types of their own.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is host-only
struct alignas(16) HalfTile {
  uint32_t words[4][32];  ///< four 8 x 8 matrices, as ldmatrix reads them
};
struct alignas(16) WeightTile {
  uint32_t words[32][4];  ///< 16 bytes a lane, which go straight into its registers
};
struct alignas(16) FloatTile {
  float quads[2][32][kQuad];
};
// NOLINTEND(modernize-avoid-c-arrays)

/// A matrix of tiles for each model. Its padding is zero, or where it is not, is multiplied by
/// zero.
template <class Tile>
struct Tiled {
  Tile* data = nullptr;
  int rows = 0;  ///< in tiles, as `cols` is
  int cols = 0;

  [[nodiscard]] EVS_HD Tile& at(int model, int row, int col) const {
    return data[int64_t{model} * rows * cols + (row * cols + col)];
  }
  [[nodiscard]] double bytes_per_model() const { return 1.0 * rows * cols * sizeof(Tile); }
};
using Halves = Tiled<HalfTile>;
using Floats = Tiled<FloatTile>;
using Weights = Tiled<WeightTile>;

/// The patches of a pass, and how they are cut into batches.
struct Batches {
  Matrix patches;
  const int32_t* order = nullptr;  ///< [models][patches.rows]; null for the stored order
  int size = 0;
  int count = 0;
  int64_t* step = nullptr;
  const uint64_t* seeds = nullptr;
  const float* input_noise = nullptr;
  const float* loss_scales = nullptr;
};

/// A block sums each column over each of its tiles, and the next kernel adds up those rows in a
/// fixed order. So there are no atomics, and the sums do not depend on the rows in a block.
using PartialSums = Matrix;

/// In a linear stage, all that belongs to the residual path has no tiles.
struct StageTensors {
  int units = 0;
  Weights hidden_weights;
  Weights skip_weights;
  Weights residual_weights;
  Matrix bias;
  Matrix gain;
  Matrix shift;
  Matrix running_mean;
  Matrix running_variance;
  const StageSettings* settings = nullptr;
  Site training_noise{};
  Site validation_noise{};
  Totals cost;

  Halves hidden;
  Floats sum;  ///< FP32, since batch norm magnifies its rounding
  PartialSums tile_means;
  PartialSums tile_squares;  ///< about the tile's own mean
  Matrix mean;               ///< of the batch. Each block keeps a row of this and the next
  Matrix inverse_deviation;
  Halves output;

  // Gradients, times the loss's scale.
  Floats d_drive;  ///< at the activation's input; FP32, since batch norm subtracts most of it
  PartialSums d_shift;
  PartialSums d_gain;
  Halves d_sum;
  Halves d_hidden;
  PartialSums d_bias;
};

struct DecoderTensors {
  Weights weights;
  Matrix bias;
  const float* error_weights = nullptr;
  Totals error;
  Halves d_estimate;
  PartialSums d_bias;
};

/// Finishes the stage before, or for the first stage gathers the batch, and then computes this
/// stage as far as batch norm.
struct Forward {
  Batches batches;
  bool first = false;
  Halves input;  ///< the batch with its noise, or the output of the stage before
  StageTensors before;
  StageTensors stage;
};

/// Finishes the last stage, decodes it, and takes the error's gradient back to its batch norm.
struct Decode {
  Batches batches;
  StageTensors stage;
  DecoderTensors decoder;
};

/// Takes the gradient from a stage's batch norm back to that of the stage before.
struct Backward {
  Batches batches;
  bool first = false;
  bool closes_batch = false;  ///< it adds 1 to the step, which no backward kernel reads
  StageTensors before;
  StageTensors stage;
};

/// One block's part of a weight matrix.
struct WeightBlock {
  Matrix weights;  ///< the whole matrix, in the slab of parameters
  Weights copy;
  Weights first_moment;  ///< these two in bf16, and only with kHalfMoments
  Weights second_moment;
  Halves d_output;
  Halves input;
  int first_row = 0;  ///< in tiles, as the next is
  int first_col = 0;
};

struct VectorBlock {
  Matrix vector;
  PartialSums gradient;
  const StageSettings* gain_of = nullptr;  ///< set for a gain, which a model may hold fixed
};

/// Every gradient of a parameter, and Adam.
struct Update {
  Batches batches;
  Adam adam;
  const WeightBlock* weights = nullptr;
  int weight_blocks = 0;
  const VectorBlock* vectors = nullptr;
  int vector_blocks = 0;
};

struct Validate {
  Batches batches;
  const StageTensors* stages = nullptr;
  int stage_count = 0;
  DecoderTensors decoder;
  int blocks = 0;  ///< for each model; they take the batches' rows in turn
};

/// In tiles.
struct BlockShape {
  int rows;
  int cols;
};
constexpr BlockShape shape_of(UpdateTile tile) {
  return {tile == UpdateTile::k64x64 ? 4 : 8, tile == UpdateTile::k128x128 ? 8 : 4};
}

/// What every launch of a plan shares.
struct Launcher {
  const Context& context;
  FusionOptions fusion;
  int models;
};

void run(const Forward& op, const Launcher& launcher);
void run(const Decode& op, const Launcher& launcher);
void run(const Backward& op, const Launcher& launcher);
void run(const Update& op, const Launcher& launcher);
void run(const Validate& op, const Launcher& launcher);

void load_weights(const Update& op, const Launcher& launcher);
/// Divides by each model's scale, unless `scales` is null.
void widen(const Matrix& to, const Halves& from, const float* scales, const Launcher& launcher);
/// `scratch` has two tiles.
void try_instructions(const Matrix& products, const Matrix& a, const Matrix& b, HalfTile* scratch,
                      const Launcher& launcher);

}  // namespace evs::cuda::fused
