#include "host/runs/open_run.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/data/ready_patches.h"
#include "host/models/model.h"
#include "host/models/precision.h"
#include "host/runs/resolve.h"
#include "host/runs/source_run.h"

namespace evs {
namespace {

/// These change how a run is computed or watched, not what it learns.
bool may_change(const std::string& key) {
  return is_incidental(key) || key == "train.stage_product" || key == "train.dependent_launch" ||
         key == kPrecisionKey;
}

/// At a constant rate, a run may end at any epoch that it has not yet passed.
void require_new_length(const Summary& stored, const Config& wanted) {
  if (!model_of(wanted).extendable(stored.config)) {
    throw InputError(
        fmt::format("the run's learning rate falls over its {} epochs, so it cannot be extended or "
                    "shortened; only one with train.schedule=constant can",
                    stored.config.integer("train.epochs")));
  }
  if (wanted.integer("train.epochs") < stored.epochs_done)
    throw InputError(fmt::format(
        "the run has done {} epochs, and --resume cannot shorten it to fewer", stored.epochs_done));
}

/// Whether the run's first command would have given this value, and then had it replaced by the
/// stored one. Giving that command again, with --resume, must work.
bool was_settled(const Summary& summary, const Config& wanted, const std::string& key) {
  const Config& stored = summary.config;
  if (key == "source")
    return !wanted.text(key).empty() && fs::weakly_canonical(wanted.text(key)) == stored.text(key);
  if (key == "train.passes") return wanted.number(key) == 0;
  if (key == "data.whiten_patches" || key == "extended") return wanted.text(key) == "auto";
  const bool ready = stored.text("data.source") == "patches";
  const bool from_source =
      stored.has("source") && !stored.text("source").empty() && is_inherited(key);
  // Version 0.1.0 dropped such settings even if they were given.
  if (!wanted.given(key) || summary.former)
    return from_source || (ready && is_decided_by_file(key));
  if (key == "data.filter") return ready && wanted.text(key) == "whiten";
  return ready && is_count(key) && stored.flag("data.all_rows") &&
         wanted.number("data.patches") >=
             stored.number("data.patches") + stored.number("data.validation_patches");
}

void add_if_changed(std::vector<std::string>& history, const std::string& entry) {
  if (history.empty() || history.back() != entry) history.push_back(entry);
}

}  // namespace

std::shared_ptr<OpenRun> open_stored(const RunFolder& folder) {
  read_summary(folder);  // says what is wrong before a lock file is made
  FolderLock lock = FolderLock::take(folder.path());
  return std::make_shared<OpenRun>(OpenRun{folder, std::move(lock), read_summary(folder)});
}

std::shared_ptr<OpenRun> open_new(const RunFolder& folder, const Config& config,
                                  const Dataset& data) {
  make_writable_folder(folder.path());
  FolderLock lock = FolderLock::take(folder.path());
  folder.require_unused();  // again, now that nobody else can start one
  return std::make_shared<OpenRun>(OpenRun{folder, std::move(lock), {config, data.origin}});
}

std::shared_ptr<OpenRun> open_stored_or_new(const RunFolder& folder, const Config& config,
                                            const Dataset& data) {
  make_writable_folder(folder.path());
  FolderLock lock = FolderLock::take(folder.path());
  if (!folder.holds_run()) folder.require_unused();
  return std::make_shared<OpenRun>(
      OpenRun{folder, std::move(lock),
              folder.holds_run() ? read_summary(folder) : Summary{config, data.origin}});
}

DataSource find_stored_data(const std::vector<std::string>& paths,
                            const std::vector<std::string>& stored, Defaults defaults) {
  if (!paths.empty()) return DataSource(paths, defaults);
  try {
    return DataSource(stored, defaults);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}; if the data has moved, give its new place with --data", error.what()));
  }
}

Config resumed_config(const Summary& summary, const Request& request, const DataSource& source) {
  const Config& stored = summary.config;
  Config wanted = overridden(stored, request);
  wanted.set("data.source", kind_for(wanted, source));
  const Config asked = wanted;
  for (const Setting& setting : stored.schema()) {
    if (was_settled(summary, asked, setting.key)) wanted.set(setting.key, stored.get(setting.key));
  }
  if (stored.has(kPrecisionKey)) settle_precision(wanted, stored.text(kPrecisionKey));
  for (const Setting& setting : stored.schema()) {
    const std::string& key = setting.key;
    if (wanted.get(key) == stored.get(key) || may_change(key)) continue;
    if (key != "train.epochs") {
      throw InputError(fmt::format("--resume keeps the run's own settings: its {} is {}, not {}",
                                   key, to_text(stored.get(key)), to_text(wanted.get(key))));
    }
    require_new_length(summary, wanted);
  }
  return wanted;
}

void begin_training(OpenRun& run, const Config& config, const Dataset& data,
                    const std::string& device, Precision precision) {
  Summary& summary = run.summary;
  if (summary.data.hash != data.origin.hash) {
    throw InputError(
        fmt::format("the run in {} learned from other data: these patches differ from its own",
                    run.folder.path().string()));
  }
  run.checkpoint = run.folder.read_checkpoint(config);
  if (summary.result_epochs > 0 && !run.checkpoint) {
    throw InputError(
        fmt::format("the run in {} has no checkpoint.safetensors, so it cannot be continued",
                    run.folder.path().string()));
  }
  summary.config = config;
  summary.data = data.origin;  // the images may have moved
  summary.status = "unfinished";
  summary.failure.clear();
  summary.epochs_done = run.first_epoch();
  if (summary.epochs_done == 0) summary.precisions.clear();  // nothing is left of their work
  add_if_changed(summary.devices, device);
  add_if_changed(summary.precisions, precision_name(precision));
  write_summary(run.folder, summary);
  run.folder.write_config(config);
  run.folder.write_sample(data.validation, config.integer("data.frames"));
}

}  // namespace evs
