#pragma once

// A chain is a kernel in which a block carries some rows of the batch through several layers.
// The rows stay in shared memory. Each warp computes a column of tiles at a time, from weights that
// it reads straight into registers. A chain must end wherever batch norm needs all of the rows.

#include "kernels/cuda/fused/tile.cuh"
#include "kernels/cuda/noise.cuh"

namespace evs::cuda::fused {

/// A block's rows of one batch, which are kTiles tiles high.
template <int kTiles>
struct Rows {
  int first_tile;
  int batch_rows;

  [[nodiscard]] __device__ int tile(int t) const { return first_tile + t; }
  [[nodiscard]] __device__ bool has(int t, int half) const {
    return lane_row(tile(t), half) < batch_rows;
  }

  /// With zeros past the batch's last row.
  [[nodiscard]] __device__ Values trimmed(int t, const Values& values) const {
    return make_values([&](int h, int i) { return has(t, h) ? values[h][i] : 0.0F; });
  }
  /// And past the last of `width` columns.
  [[nodiscard]] __device__ Values trimmed(int t, int col, int width, const Values& values) const {
    return make_values(
        [&](int h, int i) { return has(t, h) && lane_col(col) + i < width ? values[h][i] : 0.0F; });
  }

  /// The block's tiles of one column. All reads are on their way before any is needed.
  template <class Tile>
  [[nodiscard]] __device__ auto read_column(const Tiled<Tile>& matrix, int col) const {
    return make_several<kTiles>(
        [&](int t) { return read(matrix.at(model_index(), tile(t), col)); });
  }
};

template <int kTiles>
__device__ inline Rows<kTiles> own_rows(const Batches& batches) {
  return {block_index() * kTiles, batches.size};
}

/// A layer's values for a block's rows, in shared memory.
template <int kTiles>
struct Panel {
  static constexpr int kBytes = kTiles * kWidestInTiles * sizeof(HalfTile);
  HalfTile* tiles;

  __device__ static Panel number(int index) {
    return {static_cast<HalfTile*>(dynamic_shared_memory()) + index * kTiles * kWidestInTiles};
  }
  [[nodiscard]] __device__ HalfTile& at(int t, int col) const { return tiles[col * kTiles + t]; }
};

/// These two take a layer's tiles, as put(t, col, values). Training needs them again later.
template <int kTiles>
__device__ inline auto into(const Panel<kTiles>& panel) {
  return [panel](int t, int col, const Values& v) { write(panel.at(t, col), to_halves(v)); };
}
template <int kTiles>
__device__ inline auto into(const Panel<kTiles>& panel, const Halves& saved,
                            const Rows<kTiles>& rows) {
  return [panel, saved, rows](int t, int col, const Values& values) {
    const Fragment fragment = to_halves(values);
    write(panel.at(t, col), fragment);
    write(saved.at(model_index(), rows.tile(t), col), fragment);
  };
}

/// Calls body(col) for each of this warp's columns of tiles.
template <class Body>
__device__ __forceinline__ void for_own_columns(int tiles, const Body& body) {
#ifdef __CUDACC__
#pragma unroll 1
#endif
  for (int col = shared_warp_index(); col < tiles; col += kWarps) body(col);
}

/// Returns a function that gives work()'s result. Blocks of one tile are few, so nothing else hides
/// their waits, and they have registers to spare: they do the work now. Others do it when asked.
template <int kTiles, class Work>
__device__ __forceinline__ auto early(const Work& work) {
  if constexpr (kTiles == 1) {
    return [result = work()] { return result; };
  } else {
    return work;
  }
}

template <int kTiles>
using Sums = Several<Accumulator, kTiles>;

enum class Direction : uint8_t { kForward, kBackward };

/// Multiplies a panel by the transposed weights, or backward by the weights, for one of the warp's
/// columns after another. It begins to fetch a column's weights as soon as it can.
template <int kTiles, Direction kDirection = Direction::kForward>
class Product {
 public:
  __device__ explicit Product(const Weights& weights)
      : weights_(weights), col_(shared_warp_index()) {
    fetch_first();
  }

  __device__ void add_next_column(Sums<kTiles>& sums, const Panel<kTiles>& panel) {
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (int first = 0; first < depth(); first += kAhead) {
      unrolled<kAhead / kGroup>([&](int group) {
        if (first + group * kGroup < depth()) add_group(sums, panel, first, group * kGroup);
      });
    }
    col_ += kWarps;
    fetch_first();
  }

 private:
  static constexpr bool kForward = kDirection == Direction::kForward;
  /// Tiles of weights that are on their way: as many as the registers allow.
  static constexpr int kAheadInTallBlock = kForward || kTiles == 2 ? 4 : 2;
  static constexpr int kAhead = kTiles == 1 ? kWidestInTiles : kAheadInTallBlock;
  /// Columns of the panel that are loaded together, so that at least two loads overlap.
  static constexpr int kGroup = kTiles == 1 ? 4 : 1;

  /// The loads may pass the depth, but never the panel's end.
  __device__ void add_group(Sums<kTiles>& sums, const Panel<kTiles>& panel, int first, int slot) {
    const auto a = make_several<kGroup * kTiles>(
        [&](int i) { return load_shared(panel.at(i % kTiles, first + slot + i / kTiles)); });
    unrolled<kGroup>([&](int i) {
      const int k = first + slot + i;
      if (k >= depth()) return;
      Fragment& weights = ahead_[slot + i];
      const Fragment b = kForward ? weights : transposed(weights);
      // A fetch follows the last use of its registers. A move from others would wait for it.
      const bool more = kAhead < kWidestInTiles && k + kAhead < depth();
      if (more && !kForward) weights = fetch_next();
      unrolled<kTiles>([&](int t) { multiply_add(sums[t], a[i * kTiles + t], b); });
      if (more && kForward) weights = fetch_next();
    });
  }

  [[nodiscard]] __device__ int depth() const { return kForward ? weights_.cols : weights_.rows; }
  __device__ Fragment fetch_next() {
    const Fragment fragment = read(*next_);
    next_ += kForward ? 1 : weights_.cols;
    return fragment;
  }
  __device__ void fetch_first() {
    if (col_ >= (kForward ? weights_.rows : weights_.cols)) return;
    next_ = &weights_.at(model_index(), kForward ? col_ : 0, kForward ? 0 : col_);
    unrolled<kAhead>([&](int k) {
      if (k < depth()) ahead_[k] = fetch_next();
    });
  }

  Weights weights_;
  int col_;
  const WeightTile* next_ = nullptr;
  Several<Fragment, kAhead> ahead_;
};

/// A layer's noise, at the addresses that every other kernel uses. Blocks of one tile draw it all
/// at once, which with dependent launch is while the previous kernel still runs.
template <int kTiles>
class TileNoise {
 public:
  __device__ TileNoise(const Batches& batches, int64_t step, Site site, int width,
                       const Rows<kTiles>& rows)
      : source_({batches.seeds[model_index()], static_cast<uint64_t>(step), site}, width),
        first_tile_(rows.first_tile) {
    if constexpr (kTiles == 1) {
      drawn_ = make_several<2>([&](int turn) {
        const int col = shared_warp_index() + turn * kWarps;
        return col < tiles_in(width) ? draw(0, col) : Values{};
      });
    }
  }

  [[nodiscard]] __device__ Values at(int t, int col) const {
    if constexpr (kTiles > 1) return draw(t, col);
    return make_values(
        [&](int h, int i) { return col < kWarps ? drawn_[0][h][i] : drawn_[1][h][i]; });
  }

 private:
  static_assert(kWidestInTiles <= 2 * kWarps);

  [[nodiscard]] __device__ Values draw(int t, int col) const {
    return make_several<2>(
        [&](int h) { return source_.at(lane_row(first_tile_ + t, h), lane_col(col)); });
  }

  NoiseSource source_;
  int first_tile_;
  Several<Values, 2> drawn_;
};

/// It is read before a kernel's wait, so it must not come from a stale line of the first cache.
__device__ inline int64_t current_step(const Batches& batches) { return __ldcg(batches.step); }

/// Launches the instance of a chain for the chosen rows. Each has two panels.
template <class Op>
void launch_chain(void (*of_16)(Op), void (*of_32)(Op), void (*of_64)(Op), const Op& op,
                  const Launcher& launcher) {
  const int rows = launcher.fusion.rows;
  const Grid grid{ceil_div(op.batches.size, rows), launcher.models,
                  2 * tiles_in(rows) * Panel<1>::kBytes, launcher.fusion.dependent_launch};
  if (rows == 16) return launch(of_16, grid, launcher.context, op);
  launch(rows == 32 ? of_32 : of_64, grid, launcher.context, op);
}

/// Blocks that must fit on a multiprocessor together, which bounds their registers.
template <int kTiles>
constexpr int kResidentBlocks = kTiles == 1 ? 1 : 2;

}  // namespace evs::cuda::fused
