#include "host/fit/verdict.h"

#include <fmt/format.h>

#include "host/config/schema.h"
#include "host/models/model.h"

namespace evs {
namespace {

constexpr double kMargin = 0.05;  // an epoch's mean moves by less than this from noise alone
constexpr double kBlowUp = 100;

/// Whether it has seen at least a quarter as many patches as the model does by default.
bool is_real_attempt(const Config& config, int epochs) {
  const auto usual = [&](const char* key) { return std::get<double>(config.setting(key).initial); };
  const double longest = model_of(config).longest_epoch;
  const double full = usual("train.epochs") * (longest > 0 ? longest : usual("data.patches"));
  return 4 * epochs * config.number("train.passes") * config.number("data.patches") >= full;
}

}  // namespace

Verdict judge_training(const Config& config, const Array& history, const DataOrigin& data) {
  const ModelType& model = model_of(config);
  if (history.rows() == 0) return {};
  const auto first = history.row(0);
  const auto last = history.row(history.rows() - 1);
  const bool frozen = config.number("train.learning_rate") == 0;
  const bool attempted = !frozen && is_real_attempt(config, history.rows());
  const size_t column = std::ranges::find(model.metrics, "reconstruction") - model.metrics.begin();

  double negligible = 0;  // a loss that is all but zero may double, and mean nothing by it
  if (model.descends && column < model.metrics.size()) {
    const bool averaged =
        config.has("loss.over_pixels") && config.text("loss.over_pixels") == "mean";
    const double terms = averaged ? input_size(config) : 1;
    const double constant = data.constant_error / terms;
    if (last[column] >= 0.995 * constant) {
      // First weights give an error of about 1 a pixel, however faint the patches are.
      const bool blown_up = last[column] * terms > kBlowUp * (data.zero_error + input_size(config));
      return {
          fmt::format("its reconstruction error of {:.3g} is no better than a constant's {:.3g}",
                      last[column], constant),
          attempted || blown_up};
    }
    negligible = 0.01 * constant;
  }
  const double rise = last[0] - first[0];
  if (model.descends && rise > kMargin * std::abs(first[0]) + negligible) {
    return {fmt::format("its loss rose from {:.4g} to {:.4g}", first[0], last[0]),
            attempted || (!frozen && rise > 10 * std::abs(first[0]))};
  }
  return {frozen ? "its learning rate is 0" : ""};
}

}  // namespace evs
