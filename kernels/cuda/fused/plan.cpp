#include "kernels/cuda/fused/plan.h"

#include <map>

#include "kernels/cuda/fused/tensors.h"

namespace evs::cuda::fused {
namespace {

/// Small blocks spread a few models over a whole GPU. Large ones read the weights fewer times.
int rows_for(int models, int batch_size) {
  constexpr int kBlocksToFillGpu = 128;
  return models * tiles_in(batch_size) <= kBlocksToFillGpu ? kTile : kMostRowsInBlock;
}

FusionOptions with_choices_made(FusionOptions fusion, const Autoencoder& net,
                                const Context& context) {
  if (fusion.rows == 0) fusion.rows = rows_for(net.models(), net.batch_size());
  fusion.dependent_launch = fusion.dependent_launch && context.offers_dependent_launch();
  return fusion;
}

template <class... Tensors>
double bytes_of(const Tensors&... tensors) {
  return (... + tensors.bytes_per_model());
}

double weight_bytes(const StageTensors& stage) {
  return bytes_of(stage.hidden_weights, stage.skip_weights, stage.residual_weights);
}

class Plan final : public FusedAutoencoder {
 public:
  Plan(Backend& backend, const Context& context, const Autoencoder& net,
       const FusionOptions& fusion)
      : backend_(backend),
        launcher_{context, with_choices_made(fusion, net, context), net.models()},
        training_{net.training_patches, net.order,      net.batch_size(),
                  net.batches(),        net.step,       net.seeds,
                  net.input_noise,      net.loss_scales},
        input_(halves_for(net.input)),
        scratch_(allocate<HalfTile>(2)) {
    for (const Stage& stage : net.stages) add_stage(stage);
    add_decoder(net);
    update_ = {.batches = training_,
               .adam = net.adam,
               .weights = copy_of(weight_blocks_),
               .weight_blocks = static_cast<int>(weight_blocks_.size()),
               .vectors = copy_of(vector_blocks_),
               .vector_blocks = static_cast<int>(vector_blocks_.size())};
    validate_ = {training_, copy_of(stages_), static_cast<int>(stages_.size()), decoder_,
                 net.error.cols / kTotalsForBlock};
    validate_.batches.patches = net.validation_patches;
    validate_.batches.order = nullptr;
    validate_.batches.count = ceil_div(net.validation_patches.rows, net.batch_size());
  }

  [[nodiscard]] FusionOptions options() const override { return launcher_.fusion; }

  [[nodiscard]] Op load_weights() const override {
    return Prepared{"load_weights", 0, [this] { fused::load_weights(update_, launcher_); }};
  }

  [[nodiscard]] Program training_loss() const override {
    Program program;
    for (size_t i = 0; i < stages_.size(); ++i) program.push_back(forward(i));
    program.push_back(decode());
    return program;
  }

  [[nodiscard]] Program training_step() const override {
    Program program = training_loss();
    for (size_t i = stages_.size(); i-- > 0;) program.push_back(backward(i));
    program.push_back(prepare("update", update_, update_bytes_));
    return program;
  }

  [[nodiscard]] Op validation() const override { return prepare("validate", validate_, 0); }

  [[nodiscard]] Op reveal(const Matrix& matrix) const override {
    return Prepared{"reveal", 0, [this, matrix, from = stand_ins_.at(matrix.data)] {
                      widen(matrix, from.halves, from.scales, launcher_);
                    }};
  }

  [[nodiscard]] Op try_instructions(const Matrix& products, const Matrix& a,
                                    const Matrix& b) const override {
    return Prepared{"try_instructions", 0, [this, products, a, b] {
                      fused::try_instructions(products, a, b, scratch_, launcher_);
                    }};
  }

 private:
  struct StandIn {
    Halves halves;
    const float* scales;
  };

  template <class Kernel>
  [[nodiscard]] Op prepare(const char* name, const Kernel& kernel, double bytes_per_model) const {
    return Prepared{name, launcher_.models * bytes_per_model,
                    [this, kernel] { run(kernel, launcher_); }};
  }

  [[nodiscard]] StageTensors before(size_t i) const {
    return i == 0 ? StageTensors{} : stages_[i - 1];
  }
  [[nodiscard]] Halves input_of(size_t i) const { return i == 0 ? input_ : stages_[i - 1].output; }

  [[nodiscard]] Op forward(size_t i) const {
    const StageTensors& stage = stages_[i];
    // The input is read as floats, and written as halves.
    return prepare(
        "forward", Forward{training_, i == 0, input_of(i), before(i), stage},
        3 * bytes_of(input_of(i)) + weight_bytes(stage) + bytes_of(stage.hidden, stage.sum));
  }

  [[nodiscard]] Op decode() const {
    const StageTensors& stage = stages_.back();
    return prepare("decode", Decode{training_, stage, decoder_},
                   bytes_of(stage.sum, stage.output, stage.d_drive, decoder_.weights) +
                       3 * bytes_of(decoder_.d_estimate));
  }

  [[nodiscard]] Op backward(size_t i) const {
    const StageTensors& stage = stages_[i];
    const StageTensors below = before(i);
    return prepare("backward", Backward{training_, i == 0, i + 1 == stages_.size(), below, stage},
                   bytes_of(stage.d_drive, stage.sum, stage.hidden, stage.d_sum, stage.d_hidden,
                            below.output, below.sum, below.d_drive) +
                       (i == 0 ? bytes_of(stage.residual_weights) : weight_bytes(stage)));
  }

  void add_stage(const Stage& stage) {
    const int units = stage.units();
    const Halves input = input_of(stages_.size());
    StageTensors s{.units = units,
                   .bias = stage.bias,
                   .gain = stage.gain,
                   .shift = stage.shift,
                   .running_mean = stage.running_mean,
                   .running_variance = stage.running_variance,
                   .settings = stage.settings,
                   .training_noise = stage.training_noise,
                   .validation_noise = stage.validation_noise,
                   .cost = stage.cost,
                   .sum = for_batch<FloatTile>(units),
                   .tile_means = row_for_each_tile(units),
                   .tile_squares = row_for_each_tile(units),
                   .mean = row_for_each_tile(units),
                   .inverse_deviation = row_for_each_tile(units),
                   .output = halves_for(stage.output),
                   .d_drive = for_batch<FloatTile>(units),
                   .d_shift = add_vector(stage.shift),
                   .d_gain = add_vector(stage.gain, stage.settings),
                   .d_sum = halves_for(stage.sum(stage.d_stacked), training_.loss_scales)};
    if (stage.is_residual()) {
      s.hidden = halves_for(stage.hidden(stage.stacked));
      s.d_hidden = halves_for(stage.hidden(stage.d_stacked), training_.loss_scales);
      s.d_bias = add_vector(stage.bias);
      s.hidden_weights = add_weights(stage.hidden_weights(), s.d_hidden, input);
    }
    s.skip_weights = add_weights(stage.skip_weights(), s.d_sum, input);
    if (stage.is_residual())
      s.residual_weights = add_weights(stage.residual_weights, s.d_sum, s.hidden);
    stages_.push_back(s);
  }

  void add_decoder(const Autoencoder& net) {
    decoder_ = {.bias = net.decoder_bias,
                .error_weights = net.error_weights,
                .error = net.error,
                .d_estimate = halves_for(net.estimate, net.loss_scales),
                .d_bias = add_vector(net.decoder_bias)};
    decoder_.weights = add_weights(net.decoder, decoder_.d_estimate, stages_.back().output);
  }

  /// Gives the matrix to the update, and returns its FP16 copy.
  Weights add_weights(const Matrix& weights, const Halves& d_output, const Halves& input) {
    const auto make = [&] {
      return tiled<WeightTile>(tiles_in(weights.rows), tiles_in(weights.cols));
    };
    const bool half_moments = launcher_.fusion.storage == AdamStorage::kHalfMoments;
    WeightBlock block{.weights = weights,
                      .copy = make(),
                      .first_moment = half_moments ? make() : Weights{},
                      .second_moment = half_moments ? make() : Weights{},
                      .d_output = d_output,
                      .input = input};
    const BlockShape shape = shape_of(launcher_.fusion.update_tile);
    for (block.first_row = 0; block.first_row < block.copy.rows; block.first_row += shape.rows) {
      for (block.first_col = 0; block.first_col < block.copy.cols; block.first_col += shape.cols)
        weight_blocks_.push_back(block);
    }
    const double state_bytes = (half_moments ? 16.0 : 24.0) * weights.rows * weights.cols;
    update_bytes_ += state_bytes + bytes_of(block.copy, d_output, input);
    return block.copy;
  }

  /// Gives the vector to the update, and returns the room for its gradient.
  PartialSums add_vector(const Matrix& vector, const StageSettings* gain_of = nullptr) {
    return vector_blocks_.emplace_back(VectorBlock{vector, row_for_each_tile(vector.cols), gain_of})
        .gradient;
  }

  Halves halves_for(const Matrix& plain, const float* scales = nullptr) {
    return (stand_ins_[plain.data] = {for_batch<HalfTile>(plain.cols), scales}).halves;
  }

  /// Whole blocks, so that a chain need not ask which of its tiles exist.
  [[nodiscard]] int batch_tiles() const {
    return tiles_in(round_up(training_.size, launcher_.fusion.rows));
  }

  template <class Tile>
  Tiled<Tile> for_batch(int cols) {
    return tiled<Tile>(batch_tiles(), tiles_in(cols));
  }

  Matrix row_for_each_tile(int cols) {
    const int pitch = round_up(cols, kTile);
    const int64_t stride = int64_t{batch_tiles()} * pitch;
    return {allocate<float>(launcher_.models * stride),
            launcher_.models,
            batch_tiles(),
            pitch,
            pitch,
            stride};
  }

  template <class Tile>
  Tiled<Tile> tiled(int rows, int cols) {
    return {allocate<Tile>(int64_t{launcher_.models} * rows * cols), rows, cols};
  }

  template <class T>
  const T* copy_of(const std::vector<T>& values) {
    T* data = allocate<T>(std::ssize(values));
    backend_.upload_later(data, values.data(), values.size() * sizeof(T));
    backend_.wait();  // kernels read these tables before their waits
    return data;
  }

  template <class T>
  T* allocate(int64_t count) {
    return static_cast<T*>(memory_.emplace_back(backend_.allocate(count * sizeof(T))).get());
  }

  Backend& backend_;
  Launcher launcher_;
  std::vector<std::shared_ptr<void>> memory_;
  std::map<const float*, StandIn> stand_ins_;  ///< by the plain matrix that each stands for
  Batches training_;
  Halves input_;
  HalfTile* scratch_;
  std::vector<StageTensors> stages_;
  DecoderTensors decoder_;
  std::vector<WeightBlock> weight_blocks_;
  std::vector<VectorBlock> vector_blocks_;
  double update_bytes_ = 0;
  Update update_;
  Validate validate_;
};

}  // namespace

std::unique_ptr<FusedAutoencoder> make_plan(Backend& backend, const Context& context,
                                            const Autoencoder& net, const FusionOptions& fusion) {
  return std::make_unique<Plan>(backend, context, net, fusion);
}

}  // namespace evs::cuda::fused
