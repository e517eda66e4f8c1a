#pragma once

#include "host/data/dataset.h"
#include "host/engine/arena.h"

namespace evs {

/// A data set on a device, for all of that device's models. Copies share it.
struct ResidentData {
  ResidentData(Backend& backend, std::shared_ptr<const Dataset> data)
      : host(std::move(data)),
        training(make_resident(backend, host->training)),
        validation(make_resident(backend, host->validation)) {}

  std::shared_ptr<const Dataset> host;
  Resident training;
  Resident validation;
};

}  // namespace evs
