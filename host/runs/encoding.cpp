#include "host/runs/encoding.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/engine/device.h"
#include "host/fit/loaded_model.h"
#include "host/io/axes.h"
#include "host/io/npy.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

[[noreturn]] void refuse(const RunFolder& folder, const Config& config,
                         const std::string& difference) {
  const std::string advice =
      data_kind(config) == DataKind::kPatches
          ? "Prepare them as you did the file that the run learned from"
          : fmt::format("`evs_cuda patches {} --data IMAGES --out FILE.npy` prepares them",
                        shell_word(folder.path() / "config.json"));
  throw InputError(fmt::format("{} {}; add --as-is if that is meant", difference, advice));
}

/// The model's size tells which axis is which.
Axes input_axes(const Shape& shape, const Config& config) {
  const InputShape input = input_shape(config).frame();
  const bool signals = !input.is_image();
  const int64_t side = DataSettings{config}.patch_size;
  const std::string said = Reading(config).axes;
  if (shape.size() == 2 && shape[0] == input.size() && shape[1] == shape[0] &&
      (said == "cn" || said == "pn"))
    return {said, shape};
  if (shape.size() == 2 && shape[1] == input.size()) return {signals ? "nc" : "np", shape};
  if (shape.size() == 2 && shape[0] == input.size()) return {signals ? "cn" : "pn", shape};
  if (shape == Shape{side, side} && !signals) return {"hw", shape};
  if (shape.size() == 2) return {"nc", shape};  // of a size that is refused later
  if (shape.size() == 3 && shape[1] == shape[2]) return {"nhw", shape};
  if (shape.size() == 3 && shape[0] == side && shape[1] == side) return {"hwn", shape};
  if (shape.size() == 4 && shape[1] == 1 && shape[2] == shape[3]) return {"nchw", shape};
  throw InputError(
      fmt::format("it has the shape {}, but patches must be [count, n, n] or [count, n*n]",
                  format_shape(shape)));
}

}  // namespace

Array read_inputs(const fs::path& path, const Config& config) {
  const int size = input_shape(config).frame().size();
  return naming_the_file(path, [&] {
    const std::vector<Variable> all = list_variables(path);
    std::vector<Variable> found = variables_named(all, Reading(config).variable);
    if (found.empty()) found = all;
    if (found.size() > 1) {
      std::erase_if(found, [&](const Variable& v) {
        return std::fmod(v.values(), size) != 0 || v.values() == size;
      });
    }
    if (found.size() != 1 || found[0].shapes.size() != 1)
      throw InputError("it must hold just one array of inputs, but holds " + describe(all));
    const Variable& inputs = found.front();
    if (!inputs.flaw.empty()) throw InputError("it " + inputs.flaw);
    return finite_values(
        rows_of(inputs.load().front(), input_axes(inputs.shapes[0], config), inputs.order));
  });
}

Encoding encode_with_notes(const RunFolder& folder, Array patches, const std::string& layer,
                           const Compute& compute, Preparation preparation) {
  const Summary summary = read_finished_summary(folder);
  const Config& config = summary.config;
  const DeviceChoice choice = choose_device(compute.device, compute.threads);
  const auto backend = choice.devices.front().open();
  const Model stored = read_encoder(folder, config);
  const LoadedModel model(stored, *backend);
  model.require_input(patches, layer);
  Encoding encoding{
      .notes = {"Device: " + describe(choice), "Model: learned from " + describe(summary.data)}};
  if (summary.result_epochs != summary.epochs_done || summary.status == Status::kUnfinished) {
    encoding.notes.push_back(fmt::format(
        "Note: the run's extension has not finished, so this is its result after {} epochs",
        summary.result_epochs));
  }
  if (!summary.caution.empty())
    encoding.notes.push_back("Warning: this model has not learned: " + summary.caution);
  const InputCheck check = prepare_inputs(patches, stored);
  if (preparation == Preparation::kChecked && !check.difference.empty())
    refuse(folder, config, check.difference);
  if (check.far_in_scale)
    encoding.notes.emplace_back(
        "Note: the input's scale is far from that of the run's sample_patches.npy");
  encoding.responses = model.respond(patches, layer);
  return encoding;
}

Array encode(const fs::path& run, const Array& patches, const std::string& layer,
             const Compute& compute, Preparation preparation) {
  return encode_with_notes(RunFolder(run), patches, layer, compute, preparation).responses;
}

}  // namespace evs
