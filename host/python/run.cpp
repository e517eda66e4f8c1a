#include "host/io/json.h"
#include "host/python/bindings.h"
#include "host/python/errand.h"
#include "host/runs/encoding.h"

namespace evs::python {
namespace {

/// Encoding stays on the caller's thread, since starting another takes as long as a few patches do.
class InterruptibleCollector final : public ArrayCollector {
 public:
  void add(std::span<const float> values) override {
    if (!array.values.empty()) {
      const nb::gil_scoped_acquire held;
      check_signals();
    }
    ArrayCollector::add(values);
  }
};

nb::tuple encode_for_python(HeldRun& self, nb::handle inputs, const std::string& layer,
                            std::optional<uint64_t> seed, int stride, bool picture, bool as_is,
                            bool prepared) {
  const Input input = input_of(inputs, "the input");
  const Model& model = *self.run->model;
  const char* advice = data_kind(model.config) == DataKind::kPatches
                           ? "Prepare them as you did those that the run learned from; pass "
                             "as_is=True if that is meant"
                           : "run.patches(images) prepares them; pass as_is=True if that is meant";
  const EncodeOptions options{layer,  seed,     as_is ? Preparation::kAsIs : Preparation::kChecked,
                              advice, prepared, stride};
  InterruptibleCollector responses;
  std::vector<std::string> notes;
  {
    const WithoutGil released;
    const OpenInput opened =
        open_for_encoding(input, self.run->summary, picture ? InputIs::kPicture : InputIs::kEither,
                          options.preparation);
    const std::scoped_lock lock(self.mutex);
    if (!self.encoder) self.encoder = std::make_unique<ModelEncoder>(model, self.compute);
    notes = encode_input(*self.encoder, opened, options, responses);
  }
  nb::list said;
  for (const std::string& note : notes) said.append(to_str(note));
  return nb::make_tuple(to_numpy(std::move(responses.array)), said);
}

nb::object prepare_for_python(const HeldRun& self, nb::handle inputs, bool picture) {
  const Input input = input_of(inputs, "the input");
  const Model& model = *self.run->model;
  Array prepared;
  {
    const WithoutGil released;
    prepared = as_prepared(
        open_for_encoding(input, self.run->summary, picture ? InputIs::kPicture : InputIs::kEither,
                          Preparation::kAsIs),
        model);
  }
  return to_numpy(std::move(prepared));
}

nb::list circuit_for_python(const HeldRun& self, const std::string& layer, bool prepared) {
  nb::list nodes;
  for (auto& [kind, inputs, numbers, value] : circuit_of(*self.run->model, layer, prepared).nodes) {
    nodes.append(nb::make_tuple(kind, inputs, nb::make_tuple(numbers[0], numbers[1], numbers[2]),
                                value.shape.empty() ? nb::none() : to_numpy(std::move(value))));
  }
  return nodes;
}

/// By layer, and then any others under their files' names.
nb::dict fields_of(const HeldRun& self) {
  const Model& model = *self.run->model;
  nb::dict all;
  for (const LayerInfo& layer : layers_of(model.config)) {
    if (!layer.fields.empty()) all[to_str(layer.name)] = to_numpy(model.fields(layer.name));
  }
  for (const auto& [name, fields] : model.stored_fields) {
    if (!all.contains(to_str(name))) all[to_str(name)] = to_numpy(fields);
  }
  return all;
}

nb::list layers_for_python(const HeldRun& self) {
  nb::list layers;
  for (const LayerInfo& layer : layers_of(self.run->summary.config))
    layers.append(
        nb::make_tuple(layer.name, layer.title, layer.field_kind, self.run->model->shape.frames));
  return layers;
}

nb::tuple packed(const HeldRun& self) {
  const auto [tensors, metadata] = pack(*self.run);
  nb::dict texts;
  for (const auto& [name, text] : metadata) texts[to_str(name)] = to_str(text);
  return nb::make_tuple(to_dict(tensors), texts, self.compute.device, self.compute.threads);
}

void unpack_into(HeldRun& self, const nb::tuple& state) {
  TensorFile file;
  for (const auto& [name, array] : nb::dict(state[0]))
    file.tensors[nb::cast<std::string>(name)] = array_of(nb::cast<AnyArray>(array));
  for (const auto& [name, text] : nb::dict(state[1]))
    file.metadata[nb::cast<std::string>(name)] = nb::cast<std::string>(text);
  new (&self) HeldRun(std::make_shared<const Run>(unpack(file)),
                      {nb::cast<std::string>(state[2]), nb::cast<int>(state[3])});
}

void save_for_python(const HeldRun& self, const fs::path& out, nb::handle listener) {
  Errand(listener).run([&] { save_run(RunFolder(out), *self.run, self.compute); });
}

nb::object measure_for_python(const HeldRun& self, const std::vector<std::string>& settings,
                              const fs::path& out, const std::optional<Compute>& where,
                              nb::handle listener) {
  const Compute compute = where.value_or(self.compute);
  Errand errand(listener);
  return to_object(errand.run([&] {
    return std::make_shared<const Run>(measured_anew(*self.run, settings, out, compute, errand));
  }),
                   compute);
}

nb::object load_for_python(const fs::path& folder, const Compute& compute) {
  std::shared_ptr<const Run> run;
  {
    const WithoutGil released;
    choose_device(compute.device, compute.threads);  // refuses a wrong one now
    run = std::make_shared<const Run>(read_run(RunFolder(folder)));
  }
  return to_object(run, compute);
}

}  // namespace

void bind_run(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<HeldRun>(module, "Run")
      .def("summary",
           [](const HeldRun& self) { return dump_json(summary_to_json(self.run->summary)); })
      .def("label",
           [](const HeldRun& self) {
             return model_of(self.run->summary.config).label(self.run->summary.config);
           })
      .def("learned_from", [](const HeldRun& self) { return describe(self.run->summary.data); })
      .def("remarks", [](const HeldRun& self) { return remarks_on_result(self.run->summary); })
      .def("units", [](const HeldRun& self) { return to_str(self.run->units); })
      .def("metrics",
           [](const HeldRun& self) {
             return to_csv_text(metrics_table(self.run->summary.config, self.run->model->history));
           })
      .def("weights", [](const HeldRun& self) { return to_dict(self.run->model->weights); })
      .def("sample", [](const HeldRun& self) { return to_numpy(self.run->model->sample); })
      .def("layers", layers_for_python)
      .def("fields", fields_of)
      .def("encode", encode_for_python, "inputs"_a, "layer"_a, "seed"_a.none(), "stride"_a,
           "picture"_a, "as_is"_a, "prepared"_a)
      .def("prepare", prepare_for_python)
      .def("circuit", circuit_for_python)
      .def("save", save_for_python)
      .def("measure", measure_for_python, "settings"_a, "out"_a, "compute"_a.none(), "listener"_a)
      .def("__getstate__", packed)
      .def("__setstate__", unpack_into);
  module.def("load", load_for_python);
}

}  // namespace evs::python
