#include <nanobind/stl/shared_ptr.h>

#include "host/analysis/measurements.h"
#include "host/analysis/unit_table.h"
#include "host/python/bindings.h"
#include "host/python/errand.h"
#include "host/report/prose.h"
#include "host/runs/compare.h"
#include "host/runs/probe.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"

namespace evs::python {
namespace {

using NamedObjects = std::vector<std::pair<std::string, nb::object>>;

Device device_for(const Compute& compute) {
  return choose_device(compute.device, compute.threads).devices.front();
}

Study told(Study study, Observer& observer) {
  for (const std::string& line : study.lines) observer.note(line);
  return study;
}

Study analyze_for_python(const NamedObjects& filters, const std::vector<std::string>& settings,
                         const Compute& compute, nb::handle listener) {
  std::vector<Input> inputs;
  for (const auto& [name, object] : filters) inputs.push_back(input_of(object, name, name));
  Errand errand(listener);
  return errand.run(
      [&] { return told(study_filters(inputs, settings, device_for(compute)), errand); });
}

Study probe_for_python(nb::handle function, Probe probe, const std::vector<std::string>& settings,
                       const Compute& compute, nb::handle listener) {
  Errand errand(listener);
  probe.respond = [&](const Array& stimuli) {
    Array responses;
    if (!errand.on_caller(
            [&] { responses = array_of(nb::cast<AnyArray>(function(to_numpy(stimuli)))); }))
      throw Stopped("stopped");
    return responses;
  };
  return errand.run(
      [&] { return told(study_probe(probe, settings, device_for(compute)), errand); });
}

void save_study(const Study& study, const fs::path& out, nb::handle listener) {
  if (study.analysis.layers.empty())
    throw InputError(
        "a pickled analysis lacks the curves that its report needs: save it before you pickle it");
  Errand errand(listener);
  errand.run([&] {
    const FolderLock lock = claim_folder(out, study.inputs);
    write_study(out, study);
    errand.note("Report: " + (out / "report.html").string());
  });
}

/// Only what a comparison needs. The package keeps the tables and the fields itself.
nb::tuple packed_study(const Study& study) {
  nb::list layers;
  for (const ComparedLayer& layer : study.compared)
    layers.append(nb::make_tuple(dump_json(compared_to_json(layer)), to_numpy(layer.layer.fields)));
  return nb::make_tuple(dump_json(study.inputs), layers);
}

void unpack_study(Study& study, const nb::tuple& state) {
  const auto parsed = [](nb::handle text) {
    return parse_json(nb::cast<std::string>(text), "the pickle");
  };
  Study made{analysis_config({}, nullptr, /*has_filters=*/false), parsed(state[0])};
  for (const nb::handle layer : nb::list(state[1]))
    made.compared.push_back(
        compared_from_json(parsed(layer[0]), array_of(nb::cast<AnyArray>(layer[1]))));
  new (&study) Study(std::move(made));
}

nb::list layers_of_study(const Study& study) {
  nb::list layers;
  for (const LayerAnalysis& layer : study.analysis.layers)
    layers.append(nb::make_tuple(to_str(layer.name), to_str(layer.title), layer.field_kind,
                                 layer.shape.frames, to_numpy(layer.whole())));
  return layers;
}

nb::tuple compare_for_python(const NamedObjects& objects, const std::vector<std::string>& settings,
                             const fs::path& out, const Compute& compute, nb::handle listener) {
  std::vector<Entrant> entrants;
  for (const auto& [name, object] : objects) {
    if (nb::isinstance<HeldRun>(object)) {
      entrants.push_back({.input = {name}, .run = nb::cast<const HeldRun&>(object).run});
    } else if (nb::isinstance<Study>(object)) {
      entrants.push_back({.input = {name}, .study = nb::cast<std::shared_ptr<Study>>(object)});
    } else {
      entrants.push_back({input_of(object, name, name)});
    }
  }
  Errand errand(listener);
  const std::vector<ComparedLayer> all =
      errand.run([&] { return compare_all(entrants, settings, out, compute, errand); });
  nb::list fields;
  for (const ComparedLayer& compared : all)
    fields.append(compared.layer.fields.rows() > 0 ? to_numpy(compared.layer.fields) : nb::none());
  return nb::make_tuple(to_csv_text(comparison_table(all)), fields);
}

}  // namespace

void bind_studies(nb::module_& module) {
  nb::class_<Study>(module, "Study")
      .def("title", [](const Study& self) { return to_str(self.provenance.title); })
      .def("finding", [](const Study& self) { return to_str(finding(self.analysis)); })
      .def("units",
           [](const Study& self) {
             return to_csv_text(units_table(self.analysis, self.provenance.data));
           })
      .def("measurements",
           [](const Study& self) { return to_dict(all_measurements(self.analysis)); })
      .def("layers", layers_of_study)
      .def("save", save_study)
      .def("__getstate__", packed_study)
      .def("__setstate__", unpack_study);
  nb::class_<Probe>(module, "Probe")
      .def(nb::init<>())
      .def_rw("name", &Probe::name)
      .def_rw("size", &Probe::size)
      .def_rw("background", &Probe::background)
      .def_rw("contrast", &Probe::contrast)
      .def_rw("frames", &Probe::frames)
      .def("set_colour",
           [](Probe& self, int index) { self.colour = static_cast<ColourSpace>(index); })
      .def_rw("window", &Probe::window)
      .def_rw("batch", &Probe::batch)
      .def_rw("repeats", &Probe::repeats)
      .def("set_patches",
           [](Probe& self, const AnyArray& array) { self.patches = array_of(array); })
      .def("set_fields", [](Probe& self, const AnyArray& array) { self.fields = array_of(array); });
  module.def("analyze", analyze_for_python);
  module.def("probe", probe_for_python);
  module.def("compare", compare_for_python);
}

}  // namespace evs::python
