// Independent subspace analysis (Hyvärinen and Hoyer 2000) and topographic ICA (Hyvärinen, Hoyer
// and Inki 2001). Both rotate whitened data until the energies of fixed groups of components are
// sparse. They differ only in their groups.

#include <fmt/format.h>

#include <Eigen/QR>

#include "host/models/complex_cells/regrouping.h"
#include "host/models/complex_cells/simple_cells.h"
#include "host/models/parts.h"
#include "kernels/cpu/backend.h"

namespace evs::models {

struct SourceLayer : Section {
  std::string run =
      text("source", Role::kShape,
           "a run whose responses it learns from; if empty, it learns from the pixels");
  std::string layer =
      text("source_layer", Role::kShape,
           "which layer of that run; if empty, the last that has fields and pools nothing. "
           "For a stage of EVSNet, NAME.drive is what it has before its noise and activation");

  [[nodiscard]] std::string in(const Config& source) const {
    return layer.empty() ? simple_layer(source) : layer;
  }
};

struct SubspaceSettings : Section {
  int components = whole("components", 160, {1, 8192}, Role::kShape,
                         "the most principal components to keep, which is the number of simple "
                         "cells. It is lowered to the data's rank, and then to whole subspaces");
  int size = whole("subspace_size", 4, {1, 256}, Role::kShape,
                   "how many simple cells a complex cell pools");

  /// [complex cells, simple cells], for data of that rank. It has no rows if the rank is too low.
  [[nodiscard]] MatrixXd pooling(int rank) const {
    const int groups = std::min(rank, components) / size;
    return MatrixXd::NullaryExpr(
        groups, int64_t{groups} * size,
        [&](Eigen::Index group, Eigen::Index unit) { return unit / size == group ? 1.0 : 0.0; });
  }
  [[nodiscard]] int fewest() const { return size; }
};

struct TopographicSettings : Section {
  int components = whole("components", 196, {1, 8192}, Role::kShape,
                         "the most principal components to keep, which is the number of cells on "
                         "the map. It is lowered to the data's rank, and then to a square");
  int reach =
      whole("reach", 1, {1, 20}, Role::kShape,
            "how many cells to each side a complex cell pools, so that 1 gives squares of 3 by 3");

  /// The map's opposite edges meet.
  [[nodiscard]] MatrixXd pooling(int rank) const {
    const auto side = static_cast<Eigen::Index>(std::sqrt(std::min(rank, components)));
    const auto near = [&](Eigen::Index a, Eigen::Index b) {
      return std::min(std::abs(a - b), side - std::abs(a - b)) <= reach;
    };
    return MatrixXd::NullaryExpr(side * side, side * side, [&](Eigen::Index a, Eigen::Index b) {
      return near(a / side, b / side) && near(a % side, b % side) ? 1.0 : 0.0;
    });
  }
  /// On a smaller map every cell would pool all others, and no rotation would be better than
  /// another.
  [[nodiscard]] int fewest() const { return 4 * (reach + 1) * (reach + 1); }
};

class GroupLearner final : public Learner {
 public:
  GroupLearner(Workspace& w, const Members& members) : Learner(w), data_(members.data) {
    starts_alone_ = pooling_.rows < pooling_.cols && InitSetting{members.configs[0]}.run.empty();
    if (members.source == nullptr) return;
    const std::string layer = SourceLayer{members.configs[0]}.in(members.source->config);
    source_fields_ = to_matrix(members.source->fields(without_drive(layer)));
  }

  Program respond(Layers& layers) override {
    const Matrix centred = w_.like(w_.input);
    const Matrix white = w_.like(simple_);
    const Matrix control = w_.like(energy_);
    layers = {{"simple", simple_}, {"complex", complex_}, {"shuffled", control}};
    Program program{subtract(centred, w_.input, w_["mean"]),
                    product(white, centred, transposed(w_["whitening"])),
                    product(simple_, white, transposed(rotation_)),
                    multiply(squares_, simple_, simple_),
                    product(energy_, squares_, transposed(pooling_)),
                    square_root(complex_, energy_)};
    if (w_.trains()) return program;
    return program += {product(control, squares_, transposed(w_["shuffled_pooling"])),
                       square_root(control, control)};
  }

  Program measure() override { return {w_.add_to_metric("response", complex_)}; }

  /// Only the antisymmetric part of the gradient turns the rotation. What such a step adds to the
  /// rows' overlaps is of second order, and one Newton-Schulz step removes it.
  Program learn() override {
    constexpr float kFloor = 1e-4F;  // of an energy, which keeps the root's slope finite
    const Matrix slopes = w_.like(energy_);
    const Matrix own = w_.like(simple_);
    const Matrix score = w_.like(simple_);
    const Matrix square = w_.like(rotation_);
    const Matrix change = w_.like(rotation_);
    // A cell in many groups would otherwise take larger steps.
    const Array pooling = w_.weights.fetch("pooling", 0);
    const auto memberships = static_cast<float>(to_matrix(pooling).col(0).sum());
    return {divide_by_root(slopes, w_.ones(1, slopes.cols), energy_, kFloor),
            product(score, slopes, pooling_),
            divide_by_root(own, w_.ones(1, own.cols), squares_, kFloor),
            subtract(own, own, score),
            multiply_add(score, alone_, own, score),
            multiply(score, score, simple_),
            product(change, transposed(score), simple_),
            product(square, change, rotation_),
            add_product(square, transposed(change), rotation_, -1),
            mix(rotation_, 1, rotation_, -w_.per_sample(w_.rate / std::sqrt(memberships)), square),
            product(square, rotation_, transposed(rotation_)),
            product(change, square, rotation_),
            mix(rotation_, 1.5F, rotation_, -0.5F, change)};
  }

  /// From a random start, separate groups often settle on parts of several true ones, and no small
  /// rotation leads out of that. So they begin with plain ICA, whose components are then sorted.
  [[nodiscard]] int lead_in() const override { return starts_alone_ ? 4 : 0; }
  Program prepare(int epoch) override {
    if (epoch == 0 && starts_alone_) regroup();
    return {fill(alone_, epoch < 0 ? 1 : 0)};
  }

  void conclude(Averages& metrics, int /*member*/, const Tensors& /*weights*/) const override {
    metrics["loss"] = metrics["response"];
    metrics["response"] /= complex_.cols;
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    MatrixXd basis =
        to_matrix(weights.at("rotation")) * to_matrix(weights.at("colouring")).transpose();
    if (source_fields_) basis *= *source_fields_;
    std::vector<int> first_subunits(pooling_.rows);  // on a map, this is the one in the middle
    for (int cell = 0; cell < pooling_.rows; ++cell)
      first_subunits[cell] = cell * (pooling_.cols / pooling_.rows);
    const Array simple = to_array(basis);
    return {{"simple", simple}, {"complex", simple.select_rows(first_subunits)}};
  }

 private:
  void regroup() {
    constexpr int kSamples = 8192;
    const MatrixXd samples = to_matrix(spaced_rows(data_->training, kSamples));
    for (int member = 0; Tensors& weights : w_.weights.fetch_later(0, w_.members(), false).get()) {
      const Eigen::MatrixXf centred =
          (samples.rowwise() - to_matrix(weights.at("mean")).col(0).transpose()).cast<float>();
      const Eigen::MatrixXf filters =
          as_matrix(weights.at("rotation")) * as_matrix(weights.at("whitening"));
      const auto order = regrouped(centred * filters.transpose(), as_matrix(weights.at("pooling")));
      weights["rotation"] = weights.at("rotation").select_rows(order);
      if (w_.rate.of(member) > 0) w_.weights.load(member, weights);
      ++member;
    }
  }

  const Dataset* data_;  ///< null in an encoder
  std::optional<MatrixXd> source_fields_;
  Matrix rotation_ = w_["rotation"];
  Matrix pooling_ = w_["pooling"];
  Matrix simple_ = w_.batch(rotation_.rows);
  Matrix squares_ = w_.like(simple_);
  Matrix energy_ = w_.batch(pooling_.rows);
  Matrix complex_ = w_.like(energy_);
  bool starts_alone_ = false;
  Matrix alone_ =
      w_.matrix(1, simple_.cols);  ///< 1 while each unit is a group of its own, and else 0
};

template <class Groups>
class GroupModel : public ModelWith<GroupLearner> {
 public:
  GroupModel(const char* name, const char* size, bool is_map)
      : ModelWith(
            {.name = name,
             .settings = schema_of<Groups, SourceLayer, StepSettings>(),
             .defaults = on_log_patches("standardize", "centered",
                                        {{"data.patch_size", 16.0},
                                         {"data.check_scale", false},
                                         {"train.batch_size", 512.0},
                                         {"train.epochs", 60.0},
                                         {"train.learning_rate", 0.5}}),
             .layers = {{"simple", "The simple layer",
                         "the basis: the pattern that each unit stands for", "simple", "", "",
                         is_map},
                        {"complex", "The complex layer", "those of one of each cell's subunits",
                         "complex", "pooling", "shuffled", is_map},
                        {"shuffled", "Complex cells with shuffled groups"}},
             .metrics = {"response"},
             .from_data = {"mean"},
             .sizes = {"components", size, "source_layer"}}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    const Groups groups{config};
    const DataMoments& moments = data.moments();
    MatrixXd whitening =
        whitening_matrix(moments.covariance, /*symmetric=*/false, groups.components);
    require_components(groups, static_cast<int>(whitening.rows()), "the data has only");
    const Array pooling = to_array(groups.pooling(static_cast<int>(whitening.rows())));
    const int units = pooling.cols();
    whitening.conservativeResize(units, Eigen::NoChange);
    Random random = first_random(config);
    const MatrixXd rotation = random_unit_rows(random, units, units).householderQr().householderQ();
    return {{"mean", to_flat_array(moments.mean)},
            {"whitening", to_array(whitening)},
            {"colouring", to_array(moments.covariance * whitening.transpose())},
            {"rotation", to_array(rotation)},
            {"pooling", pooling},
            {"shuffled_pooling", shuffled_pooling(pooling, config)}};
  }

  void check_own(const Config& config) const override {
    const Groups groups{config};
    require_components(groups, groups.components, "components is");
    if (!takes_source(config))
      require_components(groups, input_shape(config).size(), "the data has only");
  }

  void check_source(const Config& config, const Config& source) const override {
    const std::string name = SourceLayer{config}.in(source);
    std::vector<std::string> usable;
    for (const LayerInfo& layer : layers_of(source)) {
      if (!layer.fields.empty()) usable.push_back(layer.name);
      if (layer.has_drive) usable.push_back(drive_of(layer.name));
    }
    if (std::ranges::contains(usable, name)) return;
    throw InputError(
        fmt::format("source_layer must be one of {}, not \"{}\"", fmt::join(usable, ", "), name));
  }

  [[nodiscard]] IdleSettings idle_settings(const Config& config) const override {
    if (takes_source(config)) return {};
    return {{"source_layer", "there is no source"}};
  }

  [[nodiscard]] double memory(const Config& config) const override {
    return ModelType::memory(config) + (takes_source(config) ? bytes_of_responses(config) : 0);
  }

  ResidentData inputs(Backend& backend, const Config& config, const ResidentData& data,
                      const Model* source) const override {
    if (source == nullptr) return data;
    require_like_scale(*data.host, *source);
    const Responder respond = model_of(source->config).make_responder(backend, *source, {});
    const std::string layer = SourceLayer{config}.in(source->config);
    Dataset responses{respond(data.host->training.copy(), layer),
                      respond(data.host->validation.copy(), layer)};
    responses.shape = {.channels = responses.training.cols()};
    return {backend, std::make_shared<const Dataset>(std::move(responses))};
  }

  /// It learned from its source without noise, and so its firing rates are without it too.
  Responder make_responder(Backend& backend, const Model& model,
                           const EncoderOptions& options) const override {
    if (!model.source) return ModelType::make_responder(backend, model, options);
    const int inputs = model.weights.at("whitening").cols();
    const NoiseDraws none{Array({1, inputs})};
    const Responder own = responder_of(
        make_encoder(backend, model, model.weights, inputs,
                     {.rows = options.rows, .draws = options.draws != nullptr ? &none : nullptr}));
    const Responder before =
        model_of(model.source->config)
            .make_responder(backend, *model.source, {options.rows, options.noise_seed});
    return [own, before, from = SourceLayer{model.config}.in(model.source->config)](
               const Array& patches, const std::string& layer) {
      return own(before(patches, from), layer);
    };
  }

  int trace(Circuit& circuit, int input, const Model& model,
            const std::string& layer) const override {
    if (!model.source) return ModelType::trace(circuit, input, model, layer);
    const Model& source = *model.source;
    const int responses =
        model_of(source.config)
            .trace(circuit, input, source, SourceLayer{model.config}.in(source.config));
    const auto backend = cpu::make_backend(1);
    return make_encoder(*backend, model, model.weights, model.weights.at("whitening").cols(),
                        kForTracing)
        ->trace(circuit, responses, layer);
  }

 private:
  void require_components(const Groups& groups, int count, const char* subject) const {
    if (count >= groups.fewest()) return;
    throw InputError(
        fmt::format("{} needs at least {} components for groups of this size, and {} {}",
                    definition.name, groups.fewest(), subject, count));
  }
};

class SubspaceIca final : public GroupModel<SubspaceSettings> {
 public:
  SubspaceIca() : GroupModel("subspace-ica", "subspace_size", /*is_map=*/false) {}
};

class TopographicIca final : public GroupModel<TopographicSettings> {
 public:
  TopographicIca() : GroupModel("topographic-ica", "reach", /*is_map=*/true) {}
};

template const ModelType* instance<SubspaceIca>();
template const ModelType* instance<TopographicIca>();

}  // namespace evs::models
