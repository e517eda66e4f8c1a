#pragma once

// An autoencoder's passes as a few kernels with FP16 factors. Sums, weights and Adam stay in FP32,
// in the network's own slabs, so the plain operations can take over at any step.

#include <algorithm>

#include "kernels/autoencoder.h"

namespace evs {

/// The most pixels in a patch, and units in a stage, that a block keeps in shared memory.
constexpr int kWidestFused = 256;

/// The outputs by inputs of a weight matrix that one block updates.
enum class UpdateTile : uint8_t { k64x64, k128x64, k128x128 };

/// How the update reads and writes Adam's state of the weight matrices.
enum class AdamStorage : uint8_t {
  kPlain,
  kStreaming,  ///< tells the caches that it will not be needed again soon
  /// The moments in bf16. They start at zero and never reach the network's slabs, so this serves
  /// benchmarks, and no run that must be resumed.
  kHalfMoments,
};

/// Choices that change the fused kernels' speed. Only kHalfMoments changes what is learned.
struct FusionOptions {
  int rows = 0;  ///< of the batch in a block: 16, 32 or 64, or 0 to choose by the cohort's size
  bool dependent_launch = false;  ///< kernels start before their predecessors end, where they can
  UpdateTile update_tile = UpdateTile::k128x64;
  AdamStorage storage = AdamStorage::kPlain;
};

inline bool can_fuse(const Autoencoder& net) {
  const auto fits = [](const Stage& stage) {
    return stage.units() <= kWidestFused && !stage.normalization;
  };
  return net.input.cols <= kWidestFused && std::ranges::all_of(net.stages, fits);
}

/// Each warp of a fused kernel adds to a total of its own.
constexpr int kTotalsForBlock = 8;

/// The columns that all of a network's totals need, if it is to be fused.
inline int columns_of_fused_totals(int stages, int batch_size) {
  constexpr int kMostBlocksInMatrix = 16;
  const int blocks = std::max(kMostBlocksInMatrix * (3 * stages + 1), ceil_div(batch_size, 16));
  return kTotalsForBlock * blocks;
}

class FusedAutoencoder {
 public:
  virtual ~FusedAutoencoder() = default;

  /// With every choice made.
  [[nodiscard]] virtual FusionOptions options() const = 0;

  /// Makes the FP16 copy of the weights. Run it whenever anything else has changed them.
  [[nodiscard]] virtual Op load_weights() const = 0;
  /// As in kernels/autoencoder.h, except that training_loss leaves *step as it is.
  [[nodiscard]] virtual Program training_step() const = 0;
  [[nodiscard]] virtual Program training_loss() const = 0;
  /// Every batch of the validation patches.
  [[nodiscard]] virtual Op validation() const = 0;

  /// Overwrites one of the network's activations or gradients with what the kernels computed in
  /// its place: the input, the estimate, or a stage's output or either half of d_stacked, or the
  /// hidden half of stacked.
  [[nodiscard]] virtual Op reveal(const Matrix& matrix) const = 0;
  /// Puts a b', a' b and a b below each other in `products`, each by other instructions. The
  /// factors are 16 by 16.
  [[nodiscard]] virtual Op try_instructions(const Matrix& products, const Matrix& a,
                                            const Matrix& b) const = 0;
};

}  // namespace evs
