#pragma once

#include "host/models/model_type.h"

namespace evs::evsnet {

std::unique_ptr<Learner> make_learner(Workspace& workspace, const Members& members);
std::vector<NoiseSite> noise_sites(const Model& model);

}  // namespace evs::evsnet
