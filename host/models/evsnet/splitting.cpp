#include "host/models/evsnet/splitting.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "host/base/random.h"
#include "host/base/statistics.h"

namespace evs::evsnet {
namespace {

constexpr double kSilent = 0.02;  ///< of the upper quartile's usage
constexpr int kFirstEpoch = 4;
constexpr double kLastShare = 0.8;  ///< of the epochs; the copies need the rest to settle
constexpr size_t kFewestTurns = 8;  ///< at most an eighth of a stage is replaced at a time

/// Some training patches' responses, by model and then stage, as [patches, units].
std::vector<std::vector<Array>> sample_responses(const Network& net) {
  constexpr int kPatches = 1024;
  const int rows = net.batch_size();
  const int batches = std::min(ceil_div(kPatches, rows), net.batches());
  std::vector<std::vector<Array>> responses(net.models());
  for (auto& model : responses) {
    for (const Stage& stage : net.stages)
      model.emplace_back(Shape{int64_t{batches} * rows, stage.units()});
  }
  net.w.set_step(0);
  for (int64_t batch = 0; batch < batches; ++batch) {
    net.w.backend.run_all(response_step(net, net.stages.size()));
    for (int model = 0; model < net.models(); ++model) {
      for (size_t stage = 0; stage < net.stages.size(); ++stage) {
        download(net.w.backend, responses[model][stage].row(batch * rows).data(),
                 net.stages[stage].output.member(model));
      }
    }
  }
  net.w.clear_totals();  // or these costs would count towards the epoch
  return responses;
}

Values column_variances(const Array& responses) {
  const Eigen::ArrayXXd by_unit =
      Eigen::Map<const Eigen::ArrayXXf>(responses.values.data(), responses.cols(), responses.rows())
          .cast<double>();
  const Eigen::ArrayXd variances =
      (by_unit.colwise() - by_unit.rowwise().mean()).square().rowwise().mean();
  return {variances.begin(), variances.end()};
}

/// The tensors that have a column for each of the stage's units.
std::vector<std::string> outgoing_weights(const Layout& layout, size_t stage) {
  if (stage + 1 == layout.stages.size()) return {"decoder.weight"};
  const StageLayout& next = layout.stages[stage + 1];
  if (next.map == StageMap::kLinear) return {next.name + ".skip.weight"};
  return {next.name + ".hidden.weight", next.name + ".skip.weight"};
}

/// How much variance each unit passes on.
Values usage(const Tensors& state, const std::vector<std::string>& outgoing, Values variances) {
  Values squared_lengths(variances.size());
  for (const std::string& name : outgoing) {
    const std::vector<float>& weights = state.at(name).values;
    for (size_t i = 0; i < weights.size(); ++i)
      squared_lengths[i % variances.size()] += weights[i] * weights[i];
  }
  std::ranges::transform(variances, squared_lengths, variances.begin(), std::multiplies<>());
  return variances;
}

void copy_unit(Tensors& state, const StageLayout& stage, const std::vector<std::string>& outgoing,
               int from, int to) {
  const auto copy_row = [&](const std::string& name) {
    Array& tensor = state.at(name);
    std::ranges::copy(tensor.row(from), tensor.row(to).begin());
  };
  const auto share_column = [&](const std::string& name, float divisor) {
    Array& tensor = state.at(name);
    for (int row = 0; row < tensor.rows(); ++row)
      tensor.row(row)[to] = tensor.row(row)[from] /= divisor;
  };
  for (const char* name : {".norm.running_mean", ".norm.running_var"}) copy_row(stage.name + name);
  for (const std::string part : {"", kFirstMoment, kSecondMoment}) {
    const float sharers = part.empty() ? 2 : 1;
    for (const char* name : {".skip.weight", ".norm.weight", ".norm.bias"})
      copy_row(part + stage.name + name);
    if (stage.map == StageMap::kResidual) copy_row(part + stage.name + ".residual.weight");
    for (const std::string& name : outgoing) share_column(part + name, sharers);
    if (stage.normalization != Division::kLearned) continue;
    copy_row(part + stage.roots_name());
    share_column(part + stage.roots_name(), std::sqrt(sharers));
  }
}

int drawn_in_proportion(const Values& weights, Random& random) {
  Values totals(weights.size());
  std::partial_sum(weights.begin(), weights.end(), totals.begin());
  return static_cast<int>(std::ranges::lower_bound(totals, random.uniform(0, totals.back())) -
                          totals.begin());
}

/// Returns how many units it replaced.
int split_stage(Tensors& state, const Layout& layout, size_t stage, const Values& variances,
                Random& random) {
  const std::vector<std::string> outgoing = outgoing_weights(layout, stage);
  Values use = usage(state, outgoing, variances);
  const double limit = kSilent * quantile(use, 0.75);
  if (!std::isfinite(std::accumulate(use.begin(), use.end(), 0.0))) return 0;  // it has diverged
  std::vector<int> silent;
  for (int unit = 0; unit < std::ssize(use); ++unit) {
    if (use[unit] >= limit) continue;
    silent.push_back(unit);
    use[unit] = 0;
  }
  silent.resize(std::min<size_t>(silent.size(), ceil_div(use.size(), kFewestTurns)));
  for (const int unit : silent) {
    const int parent = drawn_in_proportion(use, random);
    copy_unit(state, layout.stages[stage], outgoing, parent, unit);
    use[parent] = 0;  // it is split once at a time
  }
  return static_cast<int>(silent.size());
}

}  // namespace

bool splits_before(const Settings& settings, int epoch, int epochs) {
  return settings.split_units && !settings.step.has_constant_rate() && epoch >= kFirstEpoch &&
         epoch <= kLastShare * epochs;
}

bool split_units(const Network& net, int epoch) {
  const auto responses = sample_responses(net);
  std::vector<Tensors> states = net.w.weights.fetch_later(0, net.models(), true).get();
  bool changed = false;
  for (int model = 0; model < net.models(); ++model) {
    Random random({net.w.feed.seeds[model], static_cast<uint64_t>(epoch), Site::kInitialWeights});
    int replaced = 0;
    for (size_t stage = 0; stage < net.stages.size(); ++stage) {
      replaced += split_stage(states[model], net.layout, stage,
                              column_variances(responses[model][stage]), random);
    }
    if (replaced > 0) net.w.weights.restore(model, states[model]);
    changed = changed || replaced > 0;
  }
  return changed;
}

}  // namespace evs::evsnet
