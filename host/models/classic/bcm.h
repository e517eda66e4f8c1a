#pragma once

#include "host/models/classic/learner.h"

namespace evs::classic {

/// The pooling layer of complex-cells. Its input is not a patch, but simple cells' responses.
Definition bcm_definition();

}  // namespace evs::classic
