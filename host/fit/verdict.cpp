#include "host/fit/verdict.h"

#include <fmt/format.h>

#include "host/config/schema.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

constexpr double kMargin = 0.05;  // an epoch's mean moves by less than this from noise alone
constexpr double kBlowUp = 100;

/// Whether it has seen at least a quarter as many patches as the model does by default.
bool is_real_attempt(const Config& config, int epochs) {
  const double longest = model_of(config).definition.longest_epoch;
  const double full = default_number(config, "train.epochs") *
                      (longest > 0 ? longest : default_number(config, "data.patches"));
  return 4 * epochs * EpochSettings{config}.passes * DataSettings{config}.patches >= full;
}

}  // namespace

Verdict judge_training(const Config& config, const Array& history, const DataOrigin& data) {
  const ModelType& model = model_of(config);
  if (history.rows() == 0) return {};
  const auto first = history.row(0);
  const auto last = history.row(history.rows() - 1);
  const bool frozen = StepSettings{config}.learning_rate == 0;
  const bool attempted = !frozen && is_real_attempt(config, history.rows());
  const std::vector<std::string> metrics = model.metrics(config);
  const size_t column = std::ranges::find(metrics, "reconstruction") - metrics.begin();

  double negligible = 0;  // a loss that is all but zero may double, and mean nothing by it
  if (model.definition.descends && column < metrics.size()) {
    const double weight = model.error_weight(config);
    const double constant = data.constant_error * weight;
    if (last[column] >= 0.995 * constant) {
      // First weights give an error of about 1 a pixel, however faint the patches are.
      const bool blown_up =
          last[column] / weight > kBlowUp * (data.zero_error + input_shape(config).size());
      return {
          fmt::format("its reconstruction error of {:.3g} is no better than a constant's {:.3g}",
                      last[column], constant),
          attempted || blown_up};
    }
    negligible = 0.01 * constant;
  }
  const double rise = last[0] - first[0];
  if (model.definition.descends && rise > kMargin * std::abs(first[0]) + negligible) {
    return {fmt::format("its loss rose from {:.4g} to {:.4g}", first[0], last[0]),
            attempted || (!frozen && rise > 10 * std::abs(first[0]))};
  }
  return {frozen ? "its learning rate is 0" : ""};
}

}  // namespace evs
