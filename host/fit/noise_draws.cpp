#include "host/fit/noise_draws.h"

#include "host/base/matrix.h"
#include "host/base/random.h"

namespace evs {

NoiseDraws draw_noise(const Model& model, int count) {
  std::vector<NoiseSite> sites = model_of(model.config).noise_sites(model);
  // Noise that follows the last nonlinearity leaves the mean as it is.
  std::erase_if(sites, [&](const NoiseSite& site) {
    return count == 0 || site.deviation == 0 || (!site.layer.empty() && site.bias.empty());
  });
  NoiseDraws draws{Array({sites.empty() ? 1 : count, model.shape.size()})};
  for (uint64_t place = 0; const NoiseSite& site : sites) {
    if (!site.layer.empty()) {
      const Tensors& weights = model.source ? model.source->weights : model.weights;
      const Array bias = weights.contains(site.bias) ? weights.at(site.bias) : Array({site.units});
      draws.biases[site.bias] = to_array(to_matrix(bias).transpose().replicate(count, 1));
    }
    Array& rows = site.layer.empty() ? draws.on_inputs : draws.biases[site.bias];
    for (int draw = 0; draw < count; ++draw) {
      Random random({7 + (place << 32U), static_cast<uint64_t>(draw / 2), Site::kAnalysis});
      const double deviation = draw % 2 == 0 ? site.deviation : -site.deviation;
      for (float& value : rows.row(draw)) value += static_cast<float>(deviation * random.normal());
    }
    ++place;
  }
  return draws;
}

}  // namespace evs
