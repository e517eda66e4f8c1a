#include "evs/version.h"
#include "host/analysis/population.h"
#include "host/config/schema.h"
#include "host/python/bindings.h"
#include "host/python/errand.h"
#include "host/report/sheet.h"
#include "host/runs/resolve.h"

namespace evs::python {
namespace {

void raise_as(const char* type, const std::exception& error) {
  PyErr_SetObject(nb::object(nb::module_::import_("evs_cuda._errors").attr(type)).ptr(),
                  to_str(error.what()).ptr());
}

void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const TrainingFailed& error) {
    raise_as("TrainingFailed", error);
  } catch (const Stopped&) {  // only end_errands() stops work without an exception of Python's
    PyErr_SetNone(PyExc_SystemExit);
  }
}

nb::str presets_table() {
  Table table{{"preset", "description"}, {}};
  for (const Preset& preset : presets()) table.rows.push_back({preset.name, preset.description});
  return to_csv_text(table);
}

nb::list list_settings(const std::vector<std::string>& configs) {
  const Config config = resolve_config(configs);
  nb::list rows;
  for (const Setting& setting : config.schema()) {
    const auto value = setting.whole ? nb::cast(static_cast<int64_t>(config.number(setting.key)))
                                     : std::visit([](const auto& v) { return nb::cast(v); },
                                                  config.get(setting.key));
    rows.append(nb::make_tuple(setting.key, value, setting.help, allowed_values(setting)));
  }
  return rows;
}

nb::bytes sheet_png(const AnyArray& fields, int frames) {
  const std::string png =
      draw_sheet({.tiles = array_of(fields), .tile_pixels = 32, .frames = frames},
                 /*synthetic=*/false)
          .bytes;
  return nb::bytes(png.data(), png.size());
}

nb::tuple macaque_shapes() {
  nb::list edges;
  nb::list counts;
  for (int i = 0; i <= kMacaqueBins.count; ++i) edges.append(kMacaqueBins.edge(i));
  for (const auto& column : kMacaqueCells)
    counts.append(std::vector<double>(column.begin(), column.end()));
  return nb::make_tuple(edges, counts);
}

}  // namespace
}  // namespace evs::python

NB_MODULE(_native, module) {
  using namespace evs::python;
  nb::set_leak_warnings(false);  // a notebook keeps its runs until the process ends
  nb::register_exception_translator(translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_errands));
  module.attr("version") = evs::kVersion;
  nb::class_<evs::Compute>(module, "Compute").def(nb::init<std::string, int>());
  module.def("presets", presets_table);
  module.def("settings", list_settings);
  module.def("sheet_png", sheet_png);
  module.def("macaque_shapes", macaque_shapes);
  bind_run(module);
  bind_training(module);
  bind_studies(module);
}
