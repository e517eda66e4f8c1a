#pragma once

#include "host/data/dataset.h"
#include "host/engine/arena.h"
#include "host/models/model.h"

namespace evs {

/// A data set on a device, for all of that device's models. The data set must outlive it.
class ResidentData {
 public:
  ResidentData(Backend& backend, const Dataset& data)
      : host_(data),
        training_(make_resident(backend, data.training)),
        validation_(make_resident(backend, data.validation)) {}

  [[nodiscard]] DeviceData view() const { return {training_.matrix, validation_.matrix, &host_}; }

 private:
  const Dataset& host_;
  Resident training_;
  Resident validation_;
};

}  // namespace evs
