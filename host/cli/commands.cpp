#include "host/cli/commands.h"

#include <fmt/format.h>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/cli/console.h"
#include "host/config/resolve.h"
#include "host/config/schema.h"
#include "host/device/device.h"
#include "host/io/npy.h"
#include "host/run/summary.h"
#include "host/selftest/cases.h"

namespace evs::cli {
namespace {

/// Checked before the work, and so that a slip cannot replace an input or a file of another kind.
void prepare_npy_output(const fs::path& out, const std::vector<std::string>& inputs) {
  if (extension_of(out) != ".npy")
    throw InputError("--out must name a .npy file, not " + out.string());
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(out, input, missing))
      throw InputError("--out would replace the input " + input);
  }
  make_writable_folder(fs::absolute(out).parent_path());
  if (fs::is_directory(out))
    throw InputError(out.string() + " is a folder, and --out must name a file");
}

DeviceChoice chosen_devices(const Arguments& args) {
  return choose_devices(args.train.compute.device, args.train.compute.threads);
}

}  // namespace

int train(const Arguments& args) {
  Console console(args.quiet);
  evs::train(args.train, console);
  return 0;
}

int patches(const Arguments& args) {
  Config config = resolve_config(args.train.configs, args.train.settings);
  const DataSource source = find_data(args.train.data);
  adapt_to_source(config, source);
  prepare_npy_output(args.out, args.train.data);
  const Dataset data = load_dataset(config, source, cpu_device(args.train.compute.threads).threads);
  write_npy(args.out, data.training);

  Console console(args.quiet);
  for (const std::string& note : data.origin.notes) console.note("Note: " + note);
  console.note(fmt::format("Wrote {} patches from {} to {}", format_shape(data.training.shape),
                           describe(data.origin), args.out));
  return 0;
}

int encode(const Arguments& args) {
  const Summary summary = read_finished_summary(RunFolder(args.run));
  const Array patches = read_squares(args.input, "patches");
  prepare_npy_output(args.out, {args.input});
  const Array responses = evs::encode(args.run, patches, args.layer, args.train.compute);
  write_npy(args.out, responses);

  Console console(args.quiet);
  DeviceChoice choice = chosen_devices(args);
  choice.devices.resize(1);
  console.note("Device: " + describe(choice));
  console.note(fmt::format("Wrote {} responses to {}, by a model that learned from {}",
                           format_shape(responses.shape), args.out, describe(summary.data)));
  return 0;
}

int analyze(const Arguments& args) {
  Console console(args.quiet);
  evs::analyze({args.inputs, args.train.settings, args.out, args.train.compute}, console);
  return 0;
}

int presets(const Arguments& /*args*/) {
  for (const Preset& preset : evs::presets())
    fmt::print("{:<22}{}\n", preset.name, preset.description);
  return 0;
}

int settings(const Arguments& args) {
  const Config config = resolve_config(args.train.configs, args.train.settings);
  for (const Setting& setting : config.schema()) {
    fmt::print("{} = {}\n    {} ({})\n", setting.key, to_text(config.get(setting.key)),
               setting.help, allowed_values(setting));
  }
  return 0;
}

int devices(const Arguments& args) {
  const int threads = args.train.compute.threads;
  fmt::print("{:<10}{}\n", "cpu", cpu_device(threads).description);
  std::string why_none;
  const std::vector<Device> gpus = find_gpus("cuda", threads, why_none);
  for (const Device& gpu : gpus) fmt::print("{:<10}{}\n", gpu.name, gpu.description);
  if (gpus.empty()) fmt::print("No GPU can be used: {}.\n", why_none);
  return 0;
}

int selftest(const Arguments& args) {
  Console console(args.quiet);
  DeviceChoice choice = chosen_devices(args);
  choice.devices.resize(1);
  console.note("Device: " + describe(choice));
  const auto backend = choice.devices.front().open();
  int passed = 0;
  int failed = 0;
  for (const selftest::Case& test : selftest::cases()) {
    const selftest::Outcome outcome = selftest::run_case(test, *backend);
    ++(outcome.passed() ? passed : failed);
    if (!outcome.passed()) {
      fmt::print("FAILED  {:<48}{}\n", test.name, outcome.failure);
    } else if (!args.quiet) {
      fmt::print("ok      {:<48}error {:.0f}% of its limit\n", test.name, 100 * outcome.worst);
    }
  }
  fmt::print("selftest: {} passed, {} failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}

}  // namespace evs::cli
