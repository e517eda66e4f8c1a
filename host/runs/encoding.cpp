#include "host/runs/encoding.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/base/text.h"
#include "host/config/schema.h"
#include "host/data/ready_patches.h"
#include "host/engine/device.h"
#include "host/io/axes.h"
#include "host/io/npy.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

/// The rows of sample_patches.npy have been through the run's transform already.
bool are_from_sample(const Array& patches, const Array& sample) {
  const auto is_sampled = [&](int row) {
    for (int i = 0; i < sample.rows(); ++i) {
      if (std::ranges::equal(patches.row(row), sample.row(i))) return true;
    }
    return false;
  };
  const auto varies = [&](int row) {
    return std::ranges::min(patches.row(row)) < std::ranges::max(patches.row(row));
  };
  const int last = patches.rows() - 1;
  return varies(0) && varies(last) && is_sampled(0) && is_sampled(last / 2) && is_sampled(last);
}

[[noreturn]] void refuse(const RunFolder& folder, const Config& config,
                         const std::string& difference) {
  const std::string advice =
      config.text("data.source") == "patches"
          ? "Prepare them as you did the file that the run learned from"
          : fmt::format("`evs_cuda patches {} --data IMAGES --out FILE.npy` prepares them",
                        shell_word(folder.path() / "config.json"));
  throw InputError(
      fmt::format("these natural patches were not prepared as the run's own were: they {}. {}; add "
                  "--as-is if that is meant",
                  difference, advice));
}

/// Whether they would match the run's own patches with that factor, and plainly do not without it.
bool need_factor(const Appearance& given, const Appearance& learned, double factor) {
  const double miss = std::log(given.contrast / learned.contrast);
  return given.natural && given.count >= 32 && std::abs(miss) > 0.3 &&
         std::abs(miss + std::log(factor)) < std::abs(miss) / 3;
}

/// Takes the patches through the steps that the run's own went through after they left their file.
/// From images, `patches` writes them with every step done.
void prepare(Array& patches, const RunFolder& folder, const Config& config, Preparation preparation,
             std::vector<std::string>& notes) {
  const Array sample = folder.read_sample();
  const int64_t count = patches.rows();
  patches.shape = sample.shape;
  patches.shape[0] = count;
  const bool transforms =
      config.text("data.source") == "patches" && !are_from_sample(patches, sample);
  const Appearance raw = appearance_of(patches);
  if (transforms) transform_patches(patches, config);
  const Appearance given = transforms ? appearance_of(patches) : raw;
  const Appearance learned = appearance_of(sample);
  const double scale = config.number("data.scale");

  std::string difference = plain_difference(given, learned);
  if (need_factor(given, learned, transforms ? 1 / scale : scale))
    difference = transforms ? "have been multiplied by its data.scale already"
                            : "have not been multiplied by its data.scale";
  if (transforms && config.text("data.whiten_patches") == "yes" && raw.natural && raw.count >= 32 &&
      raw.is_whitened())
    difference = "are whitened already";
  if (preparation == Preparation::kChecked && !difference.empty())
    refuse(folder, config, difference);
  if (scale_gap(given, learned) > 10)
    notes.emplace_back("Note: the input's scale is far from that of the run's sample_patches.npy");
}

/// The model's size tells which axis is which.
Axes input_axes(const Shape& shape, const Config& config) {
  const bool signals = config.integer("data.channels") > 0;
  const int64_t side = config.integer("data.patch_size");
  const std::string said = lower_case(config.text("data.axes"));
  if (shape.size() == 2 && shape[0] == input_size(config) && shape[1] == shape[0] &&
      (said == "cn" || said == "pn"))
    return {said, shape};
  if (shape.size() == 2 && shape[1] == input_size(config)) return {signals ? "nc" : "np", shape};
  if (shape.size() == 2 && shape[0] == input_size(config)) return {signals ? "cn" : "pn", shape};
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
  return naming_the_file(path, [&] {
    const std::vector<Variable> all = list_variables(path);
    std::vector<Variable> found = variables_named(all, config.text("data.variable"));
    if (found.empty()) found = all;
    if (found.size() > 1) {
      std::erase_if(found, [&](const Variable& v) {
        return std::fmod(v.values(), input_size(config)) != 0 || v.values() == input_size(config);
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
  const StoredModel model(folder, config, *backend);
  model.require_input(patches, layer);
  Encoding encoding{
      .notes = {"Device: " + describe(choice), "Model: learned from " + describe(summary.data)}};
  if (summary.result_epochs != summary.epochs_done || summary.status == "unfinished") {
    encoding.notes.push_back(fmt::format(
        "Note: the run's extension has not finished, so this is its result after {} epochs",
        summary.result_epochs));
  }
  if (!summary.caution.empty())
    encoding.notes.push_back("Warning: this model has not learned: " + summary.caution);
  if (patches.rows() > 0) prepare(patches, folder, config, preparation, encoding.notes);
  encoding.responses = model.respond(patches, layer);
  return encoding;
}

}  // namespace evs
