#include "host/runs/run.h"

#include <fmt/format.h>

#include "host/engine/device.h"
#include "host/io/json.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

template <class Value>
void put_under(std::map<std::string, Value>& all, const std::string& prefix,
               const std::map<std::string, Value>& some) {
  for (const auto& [name, value] : some) all[prefix + name] = value;
}

template <class Value>
std::map<std::string, Value> found_under(const std::map<std::string, Value>& all,
                                         const std::string& prefix) {
  std::map<std::string, Value> some;
  for (const auto& [name, value] : all) {
    if (name.starts_with(prefix)) some[name.substr(prefix.size())] = value;
  }
  return some;
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): a source has no source of its own
Run read_result(const RunFolder& folder) {
  Run run{read_finished_summary(folder)};
  run.model = std::make_shared<const Model>(read_model(folder, run.summary));
  if (run.model->source)
    run.source = std::make_shared<const Run>(Run{read_summary(folder.source()), run.model->source});
  return run;
}

Run read_run(const RunFolder& folder) {
  Run run = read_result(folder);
  try {
    if (fs::exists(folder.path() / "units.csv")) run.units = read_file(folder.path() / "units.csv");
    run.start = folder.read_start();
    run.snapshots = folder.read_snapshots();
    run.checkpoint = folder.read_checkpoint(run.summary.config);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the result needs none of these
  }
  return run;
}

void write_result(const RunFolder& folder, const Run& run) {
  const Config& config = run.summary.config;
  make_writable_folder(folder.path());
  folder.write_config(config);
  folder.write_weights(config, run.model->weights);
  folder.write_sample(run.model->sample);
  folder.write_fields(run.model->stored_fields);
  write_summary(folder, run.summary);  // last, since it marks the copy as whole
}

void save_run(const RunFolder& folder, const Run& run, const Compute& compute) {
  const Config& config = run.summary.config;
  const Device device = choose_device(compute.device, compute.threads).devices.front();
  if (folder.holds_run())
    throw InputError(folder.path().string() + " already holds a run: choose another folder");
  folder.require_unused();
  make_writable_folder(folder.path());
  const FolderLock lock = FolderLock::take(folder.path());
  folder.require_unused();  // now that nobody else can start one
  // First, since it takes longest, and may be interrupted before it writes anything.
  Run measured = run;
  measure_in_memory(measured, config, {*device.open(), device.threads}, folder.path());
  if (run.source) write_result(folder.source(), *run.source);
  if (!run.start.empty()) folder.write_start(config, run.start);
  folder.write_metrics(config, run.model->history);
  if (run.checkpoint) folder.write_checkpoint(config, *run.checkpoint);
  for (const auto& [epoch, fields] : run.snapshots) folder.write_snapshot(epoch, fields);
  write_result(folder, measured);
}

Run measured_anew(Run run, const std::vector<std::string>& settings, const fs::path& out,
                  const Compute& compute, Observer& observer) {
  const Config config = analysis_config(settings, &run.summary.config, /*has_filters=*/false);
  const Device device = choose_device(compute.device, compute.threads).devices.front();
  const std::vector inputs{fingerprint_of(run)};
  const auto lock = out.empty() ? nullptr : std::make_unique<FolderLock>(claim_folder(out, inputs));
  for (const std::string& line :
       measure_in_memory(run, config, {*device.open(), device.threads}, out))
    observer.note(line);
  if (lock)
    write_record(out, inputs, name_of(run.summary.data.kind), config, run.summary.measurements);
  return run;
}

TensorFile pack(const Run& run) {
  TensorFile packed{{{"sample", run.model->sample}, {"history", run.model->history}},
                    {{"summary", dump_json(summary_to_json(run.summary))},
                     {"units", run.units},
                     {"information", dump_json(measurements_to_json(run.model->information))}}};
  Tensors& tensors = packed.tensors;
  put_under(tensors, "weights/", run.model->weights);
  put_under(tensors, "start/", run.start);
  for (const auto& [name, fields] : run.model->stored_fields) tensors["fields/" + name] = fields;
  for (const auto& [epoch, layers] : run.snapshots) {
    for (const auto& [name, fields] : layers)
      tensors[fmt::format("snapshots/{}/{}", epoch, name)] = fields;
  }
  if (run.checkpoint) {
    put_under(tensors, "checkpoint/", run.checkpoint->state);
    tensors["checkpoint_history"] = run.checkpoint->history;
  }
  if (run.source) {
    const TensorFile source = pack(*run.source);
    put_under(tensors, "source/", source.tensors);
    put_under(packed.metadata, "source/", source.metadata);
  }
  return packed;
}

Run unpack(const TensorFile& packed) {
  const auto& [tensors, texts] = packed;
  const std::string name = "the packed run";
  Run run{.summary = summary_from_json(parse_json(texts.at("summary"), name), name),
          .start = found_under(tensors, "start/"),
          .units = texts.at("units")};
  if (texts.contains("source/summary"))
    run.source = std::make_shared<const Run>(
        unpack({found_under(tensors, "source/"), found_under(texts, "source/")}));
  Model model{.config = run.summary.config,
              .shape = input_shape(run.summary.config),
              .weights = found_under(tensors, "weights/"),
              .sample = tensors.at("sample"),
              .source = run.source ? run.source->model : nullptr,
              .history = tensors.at("history"),
              .caution = run.summary.caution,
              .contrast = run.summary.data.contrast,
              .image_level = run.summary.data.level,
              .information = measurements_from_json(parse_json(texts.at("information"), name))};
  for (const auto& [layer, fields] : found_under(tensors, "fields/"))
    model.stored_fields.push_back({layer, fields});
  for (const auto& [key, fields] : found_under(tensors, "snapshots/"))
    run.snapshots[std::stoi(key)].push_back({key.substr(key.find('/') + 1), fields});
  if (tensors.contains("checkpoint_history"))
    run.checkpoint =
        Checkpoint{found_under(tensors, "checkpoint/"), tensors.at("checkpoint_history")};
  run.model = std::make_shared<const Model>(std::move(model));
  return run;
}
// NOLINTEND(misc-no-recursion)

}  // namespace evs
