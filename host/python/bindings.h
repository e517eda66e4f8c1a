#pragma once

// The module evs_cuda._native. evs_cuda/_native.pyi lists what it offers, and only the package
// calls it.

#include "host/fit/model_encoder.h"
#include "host/python/conversions.h"
#include "host/runs/run.h"

namespace evs::python {

/// A run, and its model on a device once that has been asked to encode.
struct HeldRun {
  HeldRun(std::shared_ptr<const Run> held, Compute where)
      : run(std::move(held)), compute(std::move(where)) {}

  std::shared_ptr<const Run> run;
  Compute compute;
  std::mutex mutex;  ///< guards the encoder, and is never waited for with the GIL
  std::unique_ptr<ModelEncoder> encoder;
};

inline nb::object to_object(std::shared_ptr<const Run> run, const Compute& compute) {
  return nb::cast(new HeldRun(std::move(run), compute), nb::rv_policy::take_ownership);
}

void bind_run(nb::module_& module);
void bind_training(nb::module_& module);
void bind_studies(nb::module_& module);

}  // namespace evs::python
