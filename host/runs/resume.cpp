#include "host/runs/resume.h"

#include <fmt/format.h>

#include "evs/run.h"
#include "host/config/schema.h"
#include "host/data/ready_patches.h"
#include "host/fit/settle.h"
#include "host/models/model_type.h"
#include "host/models/precision.h"
#include "host/runs/resolve.h"

namespace evs {
namespace {

[[noreturn]] void refuse_change(const Config& stored, const Config& wanted,
                                const std::string& key) {
  throw InputError(fmt::format("--resume keeps the run's own settings: its {} is {}, not {}", key,
                               to_text(stored.get(key)), to_text(wanted.get(key))));
}

/// At a constant rate, a run may end at any epoch that it has not yet passed.
void require_new_length(const Summary& stored, const Config& wanted) {
  if (!StepSettings{stored.config}.has_constant_rate()) {
    throw InputError(
        fmt::format("the run's learning rate falls over its {} epochs, so it cannot be extended or "
                    "shortened; only one with train.schedule=constant can",
                    EpochSettings{stored.config}.epochs));
  }
  if (EpochSettings{wanted}.epochs < stored.epochs_done)
    throw InputError(fmt::format(
        "the run has done {} epochs, and --resume cannot shorten it to fewer", stored.epochs_done));
}

/// Whether the run's first command would have given this value, and then had it replaced by the
/// stored one. Giving that command again, with --resume, must work.
bool was_settled(const Summary& summary, const Config& wanted, const std::string& key) {
  const Config& stored = summary.config;
  if (key == "source" || key == "init")
    return !wanted.text(key).empty() &&
           fs::weakly_canonical(fs::absolute(wanted.text(key))) == stored.text(key);
  if (key == "train.passes") return wanted.number(key) == 0;
  if (key == "data.whiten_patches" || key == "extended") return wanted.text(key) == "auto";
  const bool ready = data_kind(stored) == DataKind::kPatches;
  const bool from_source = !source_named_by(stored).empty() && is_inherited(key);
  // Version 0.1.0 dropped such settings even if they were given.
  if (!wanted.given(key) || summary.former)
    return from_source || (ready && is_decided_by_file(key));
  if (key == "data.filter") return ready && wanted.text(key) == "whiten";
  const DataSettings had{stored};
  return ready && is_count(key) && had.all_rows &&
         DataSettings{wanted}.patches >= had.patches + had.validation_patches;
}

}  // namespace

Data find_stored_data(const std::vector<std::string>& paths, const std::vector<std::string>& stored,
                      Defaults defaults) {
  if (!paths.empty()) return open_data(paths, defaults);
  try {
    return open_data(stored, defaults);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}; if the data has moved, give its new place with --data", error.what()));
  }
}

Config resumed_config(const Summary& summary, const Request& request, const Data& source) {
  const Config& stored = summary.config;
  Config wanted = overridden(stored, request);
  if (&wanted.schema() != &stored.schema()) refuse_change(stored, wanted, "stages");
  if (!summary.data.synthetic() && summary.data.paths.empty() &&
      source.contents(wanted).kind == DataKind::kSynthetic)
    throw InputError(
        "the run learned from arrays in memory, so they must be given again as its data");
  wanted.replace("data.source", name_of(source.contents(wanted).kind));
  const Config asked = wanted;
  for (const Setting& setting : stored.schema()) {
    if (was_settled(summary, asked, setting.key))
      wanted.replace(setting.key, stored.get(setting.key));
  }
  if (stored.has(kPrecisionKey)) settle_precision(wanted, stored.text(kPrecisionKey));
  for (const Setting& setting : stored.schema()) {
    const std::string& key = setting.key;
    if (wanted.get(key) == stored.get(key) || may_change_on_resuming(setting)) continue;
    if (key != "train.epochs") refuse_change(stored, wanted, key);
    require_new_length(summary, wanted);
  }
  return wanted;
}

}  // namespace evs
