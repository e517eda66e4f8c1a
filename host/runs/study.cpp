#include "host/runs/study.h"

#include <fmt/format.h>

#include <set>

#include "host/analysis/measurements.h"
#include "host/io/filter_files.h"
#include "host/io/npy.h"
#include "host/report/probe_files.h"
#include "host/report/prose.h"
#include "host/runs/compare.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"

namespace evs {
namespace {

constexpr const char* kComparedFields = "compared_fields.npy";

/// The filters' own names, numbered if their figures would otherwise share a name.
std::vector<std::string> layer_names(const std::vector<FilterSet>& sets) {
  std::vector<std::string> names;
  std::set<std::string> stems;
  for (const FilterSet& set : sets) stems.insert(file_stem(names.emplace_back(set.name)));
  for (size_t i = 0; stems.size() < names.size() && i < names.size(); ++i) {
    names[i] = fmt::format("{}_{}", i + 1, names[i]);
  }
  return names;
}

std::vector<FilterSet> read_filter_sets(const std::vector<Input>& inputs, const Config& settings) {
  constexpr size_t kMostSets = 7;  // a plot has no more colours that all readers can tell apart
  if (inputs.size() > kMostSets)
    throw InputError(
        fmt::format("{} files were given, and the limit is {}", inputs.size(), kMostSets));
  std::vector<FilterSet> sets;
  for (const Input& input : inputs) {
    if (!input.array && fs::is_directory(input.name))
      throw InputError("give one run's folder, or files of filters: " + input.name +
                       " is a folder; `compare` takes both");
    std::ranges::move(read_filters(input, FilterSettings{settings}), std::back_inserter(sets));
    if (sets.size() > kMostSets)
      throw InputError(fmt::format(
          "analysis.variable names more than {} arrays, which is the limit", kMostSets));
  }
  return sets;
}

}  // namespace

Json compared_to_json(const ComparedLayer& c) {
  Json shapes = Json::array();
  for (const Point& shape : c.layer.shapes) shapes.push_back({shape.x, shape.y});
  return {{"model", c.model},
          {"layer", c.layer.name},
          {"field_kind", c.layer.field_kind},
          {"units", c.layer.units},
          {"patches", c.patches},
          {"patches_hash", c.data_hash},
          {"doubt", c.doubt},
          {"has_fields", c.layer.fields.rows() > 0},
          {"figures", measurements_to_json(c.layer.figures)},
          {"shapes", shapes}};
}

ComparedLayer compared_from_json(const Json& json, Array fields) {
  LayerDigest layer{json.at("layer"), json.at("field_kind"), json.at("units"),
                    measurements_from_json(json.at("figures")), std::move(fields)};
  for (const Json& shape : json.at("shapes")) layer.shapes.push_back({shape.at(0), shape.at(1)});
  return {.model = json.at("model"),
          .patches = json.at("patches"),
          .data_hash = json.at("patches_hash"),
          .layer = std::move(layer),
          .doubt = json.at("doubt")};
}

Study study_filters(const std::vector<Input>& inputs, const std::vector<std::string>& settings,
                    const Device& device,
                    const std::function<void(const std::vector<std::string>&)>& accepted) {
  Study study{analysis_config(settings, nullptr, /*has_filters=*/true)};
  const std::vector<FilterSet> sets = read_filter_sets(inputs, study.settings);
  const std::vector<std::string> names = layer_names(sets);
  Provenance& provenance = study.provenance = {
      .title = fmt::format("Filters: {}", fmt::join(names, ", ")),
      .data = "filters",
      .responses = "Each filter is probed as a linear cell whose response is rectified.",
      .origin = {{"layer", "file", "how it was read"}, {}},
      .settings = settings_table(study.settings)};
  std::vector<LayerInput> layers;
  for (size_t i = 0; i < names.size(); ++i) {
    const FilterSet& set = sets[i];
    layers.push_back(filter_layer(set.fields, names[i], set.colour));
    provenance.origin.rows.push_back({names[i], set.file, set.account});
    study.lines.push_back(set.account);
    if (!set.doubt.empty())
      provenance.caution += (provenance.caution.empty() ? "" : " ") + set.doubt;
  }
  for (const Input& input : inputs) study.inputs.push_back(input.identity());
  if (accepted) accepted(study.inputs);
  study.analysis =
      analyze_layers(layers, AnalysisSettings{study.settings}, *device.open(), device.threads);
  for (size_t i = 0; i < sets.size(); ++i)
    study.compared.push_back(compared_filters(sets[i], study.analysis.layers[i]));
  std::ranges::move(summary_lines(study.analysis), std::back_inserter(study.lines));
  if (!provenance.caution.empty()) study.lines.push_back("Warning: " + provenance.caution);
  return study;
}

void write_study(const fs::path& out, const Study& study) {
  write_report(out, study.analysis, study.provenance);
  const ComparedLayer& first = study.compared.front();
  const bool probed = study.provenance.data == kProbed;
  if (probed) write_npy(out / "probes" / kComparedFields, first.layer.fields);
  write_record(out, study.inputs, study.provenance.data, study.settings,
               all_measurements(study.analysis), probed ? compared_to_json(first) : Json());
}

std::vector<ComparedLayer> read_probed_layers(const fs::path& folder) try {
  const Json json = read_probe_record(folder);
  if (json.is_null()) return {};
  const fs::path file = folder / "probes" / kComparedFields;
  Array fields = json.at("has_fields") ? read_npy(file) : Array();
  if (const Shape& shape = fields.shape;
      !shape.empty() && (shape.size() != 3 || shape[1] != shape[2]))
    throw InputError(file.string() + " is damaged: it must be [units, n, n]");
  return {compared_from_json(json, std::move(fields))};
} catch (const Json::exception& error) {
  throw InputError((folder / "analysis.json").string() + " is damaged: " + error.what());
}

}  // namespace evs
