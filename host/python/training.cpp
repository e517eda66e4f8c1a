#include <fmt/format.h>

#include "host/python/bindings.h"
#include "host/python/errand.h"
#include "host/runs/train_run.h"

namespace evs::python {
namespace {

/// What train(), patches() and sweep() are asked to do.
struct Order {
  TrainOptions options;
  Held held;
};

void set_data(Order& order, const nb::list& data) {
  std::vector<Input> inputs;
  for (const nb::handle item : data)
    inputs.push_back(
        input_of(item, data.size() == 1 ? "the array" : fmt::format("array {}", inputs.size())));
  if (std::ranges::any_of(inputs, [](const Input& input) { return input.array.has_value(); })) {
    order.held.data = open_inputs(inputs);
    return;
  }
  for (const Input& input : inputs) order.options.data.push_back(input.name);
}

void begin_order(Order* order, const nb::list& data, const fs::path& out, bool resume,
                 const Compute& compute) {
  Order made{{.out = out, .resume = resume, .compute = compute}};
  set_data(made, data);
  new (order) Order(std::move(made));
}

void configure(Order& order, std::vector<std::string> configs, std::vector<std::string> settings) {
  order.options.configs = std::move(configs);
  order.options.settings = std::move(settings);
}

nb::object train_for_python(Order& order, bool measure, nb::handle listener) {
  order.held.measuring = measure ? Measuring::kAtOnce : Measuring::kLater;
  Errand errand(listener);
  const auto work = [&] {
    const std::shared_ptr<Run> run = train_run(order.options, order.held, errand);
    return run ? run : std::make_shared<Run>(read_run(RunFolder(order.options.out)));
  };
  return to_object(errand.run(work), order.options.compute);
}

nb::object patches_for_python(const Order& order, nb::handle listener) {
  Errand errand(listener);
  return to_numpy(errand.run([&] {
    const Dataset data = samples_for(order.options, order.held);
    for (const std::string& line : remarks(data.origin)) errand.note(line);
    return training_frames(data).copy();
  }));
}

nb::tuple sweep_for_python(const Order& order, int cohort, int streams, nb::handle listener) {
  const SweepOptions options{.train = order.options, .cohort = cohort, .streams = streams};
  Errand errand(listener);
  const SweepResults found = errand.run([&] { return sweep_runs(options, order.held, errand); });
  nb::dict runs;
  for (const auto& [name, run] : found.runs) {
    if (run->model) runs[to_str(name)] = to_object(run, order.options.compute);
  }
  return nb::make_tuple(to_csv_text(found.results), to_csv_text(found.groups), runs,
                        to_str(found.failure));
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<Order>(module, "Order")
      .def("__init__", begin_order)
      .def("name_of", [](Order& order, const HeldRun& other,
                         const fs::path& folder) { return order.held.runs.add(other.run, folder); })
      .def("configure", configure)
      .def("train", train_for_python)
      .def("patches", patches_for_python)
      .def("sweep", sweep_for_python);
}

}  // namespace evs::python
