#include "host/run/encoding.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/data/ready_patches.h"
#include "host/device/device.h"
#include "host/run/stored_model.h"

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

}  // namespace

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
  if (patches.rows() > 0) {
    const Array sample = folder.read_sample();
    const int64_t count = patches.rows();
    patches.shape = sample.shape;
    patches.shape[0] = count;
    // From images, `patches` writes them with every step done.
    if (config.text("data.source") == "patches" && !are_from_sample(patches, sample))
      transform_patches(patches, config);
    const Appearance given = appearance_of(patches);
    const Appearance learned = appearance_of(sample);
    const std::string difference = plain_difference(given, learned);
    if (preparation == Preparation::kChecked && !difference.empty())
      refuse(folder, config, difference);
    if (scale_gap(given, learned) > 10)
      encoding.notes.emplace_back(
          "Note: the input's scale is far from that of the run's sample_patches.npy");
  }
  encoding.responses = model.respond(patches, layer);
  return encoding;
}

}  // namespace evs
