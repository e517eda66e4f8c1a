#include "host/fit/firing_rates.h"

#include "host/base/matrix.h"
#include "host/base/random.h"

namespace evs {

FiringRates::FiringRates(const Model& model, Backend& backend, int draws) {
  std::vector<NoiseSite> sites = model_of(model.config).noise_sites(model);
  // Noise that follows the last nonlinearity leaves the mean as it is.
  std::erase_if(sites, [](const NoiseSite& site) {
    return site.deviation == 0 || (!site.layer.empty() && site.bias.empty());
  });
  if (draws == 0) sites.clear();
  const Tensors& weights = model.source ? model.source->weights : model.weights;
  for (int number = 0; number < (sites.empty() ? 1 : draws); ++number) {
    Random random({7, static_cast<uint64_t>(number / 2), Site::kAnalysis});
    const double sign = number % 2 == 0 ? 1 : -1;
    Draw& draw = draws_.emplace_back(Draw{Array({1, model.shape.size()})});
    for (const NoiseSite& site : sites) {
      Array& values =
          site.layer.empty() ? draw.on_pixels : (draw.biases[site.bias] = weights.at(site.bias));
      for (float& value : values.values)
        value += static_cast<float>(sign * site.deviation * random.normal());
    }
  }
  respond_ = model_of(model.config).make_responder(backend, model, {.replacements = &biases_});
}

Array FiringRates::respond(const Array& stimuli, const std::string& layer) {
  Array noisy(stimuli.shape);
  Array sum;
  for (const Draw& draw : draws_) {
    as_matrix(noisy) = as_matrix(stimuli).rowwise() + as_matrix(draw.on_pixels).row(0);
    biases_ = draw.biases;
    const Array responses = respond_(noisy, layer);
    if (sum.shape.empty()) sum = Array(responses.shape);
    as_matrix(sum) += as_matrix(responses).cwiseMax(0);
  }
  as_matrix(sum) /= static_cast<float>(draws_.size());
  return sum;
}

}  // namespace evs
