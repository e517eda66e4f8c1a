#pragma once

// EVSNet (Lanning 2023): a noisy autoencoder whose two stages learn a retina and a V1.

#include "host/models/model.h"

namespace evs::evsnet {

ModelType model_type();

std::unique_ptr<Cohort> make_cohort(Backend& backend, std::span<const Config> configs,
                                    const DeviceData& data);
std::unique_ptr<Encoder> make_encoder(Backend& backend, const Config& config,
                                      const Tensors& weights);

}  // namespace evs::evsnet
