#include "host/cli/commands.h"

#include <fmt/format.h>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/cli/console.h"
#include "host/cli/selftest/cases.h"
#include "host/config/schema.h"
#include "host/engine/device.h"
#include "host/io/npy.h"
#include "host/runs/encoding.h"
#include "host/runs/resolve.h"
#include "host/runs/source_run.h"
#include "host/runs/sweep/sweep_folder.h"

namespace evs::cli {
namespace {

/// Follows links, since the file would be written where they lead.
void require_outside_runs(const fs::path& out) {
  const fs::path file = fs::weakly_canonical(fs::absolute(out).parent_path()) / out.filename();
  for (fs::path folder = file.parent_path();; folder = folder.parent_path()) {
    const bool is_record =
        folder == file.parent_path() && fs::exists(file) && extension_of(file) == ".json";
    const bool in_sweep = is_record && SweepFolder(folder).holds_sweep() &&
                          (file.stem() == "sweep" || file.stem() == "config");
    if (RunFolder(folder).is_ours() || in_sweep) {
      throw InputError(fmt::format(
          "{} lies in the {} in {}, which only training may change: choose another --out",
          out.string(), in_sweep ? "sweep" : "run", folder.string()));
    }
    if (folder == folder.root_path()) return;
  }
}

/// Checked before the work, and so that a slip cannot replace an input or any other file.
void prepare_output(const Arguments& args, const std::string& extension,
                    const std::vector<std::string>& inputs) {
  const fs::path out = args.out;
  if (extension_of(out) != extension)
    throw InputError("--out must name a " + extension + " file, not " + out.string());
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(out, input, missing))
      throw InputError("--out would replace the input " + input);
  }
  require_outside_runs(out);
  make_writable_folder(fs::absolute(out).parent_path());
  if (fs::is_directory(out))
    throw InputError(out.string() + " is a folder, and --out must name a file");
  if (!args.force && fs::exists(out))
    throw InputError(out.string() +
                     " exists already: add --force to replace it, or choose another --out");
}

DeviceChoice chosen_device(const Arguments& args) {
  return choose_device(args.train.compute.device, args.train.compute.threads);
}

SweepOptions sweep_options(const Arguments& args) {
  SweepOptions options = args.sweep;
  options.train = args.train;
  options.train.out = args.out.empty() ? args.sweep.train.out : fs::path(args.out);
  return options;
}

/// The line is flushed, so that it survives a crash or a hang in the next case.
bool report_case(const selftest::Case& test, Backend& backend, bool quiet) {
  const selftest::Outcome outcome = selftest::run_case(test, backend);
  if (!outcome.passed()) {
    fmt::print("FAILED  {:<48}{}\n", test.name, outcome.failure);
  } else if (!quiet) {
    fmt::print("ok      {:<48}error {:.0f}% of its limit\n", test.name, 100 * outcome.worst);
  }
  std::fflush(stdout);
  return outcome.passed();
}

}  // namespace

int train(const Arguments& args) {
  Console console(args.quiet);
  evs::train(args.train, console);
  return 0;
}

int sweep(const Arguments& args) {
  if (args.dry_run) {
    for (const std::string& line : describe_sweep(sweep_options(args))) fmt::print("{}\n", line);
    return 0;
  }
  Console console(args.quiet);
  evs::sweep(sweep_options(args), console);
  return 0;
}

int slurm(const Arguments& args) {
  SweepOptions options = sweep_options(args);
  options.program = fs::read_symlink("/proc/self/exe");
  const fs::path script = write_slurm_job(options);
  Console(args.quiet).note("To submit it: sbatch " + shell_word(script));
  return 0;
}

int gather(const Arguments& args) {
  Console console(args.quiet);
  evs::gather(args.run, console);
  return 0;
}

int bench(const Arguments& args) {
  if (!args.out.empty()) prepare_output(args, ".json", args.train.configs);
  Console console(args.quiet);
  const Benchmark results = run_benchmark(args.bench, args.train, console);
  fmt::print("{}", benchmark_table(results));
  if (!args.out.empty()) write_benchmark(args.out, results);
  return 0;
}

int patches(const Arguments& args) {
  Config config = resolve_config(args.train.configs, args.train.settings);
  const Data source = open_data(args.train.data);
  settle({&config, 1}, source, find_source_run);
  prepare_output(args, ".npy", args.train.data);
  Dataset data = load_dataset(config, source, cpu_device(args.train.compute.threads).threads);
  data.training.shape = data.shape.frame().rows(int64_t{data.training.rows()} * data.shape.frames);
  write_npy(args.out, data.training);

  Console console(args.quiet);
  for (const std::string& line : remarks(data.origin)) console.note(line);
  console.note(fmt::format("Wrote {} patches from {} to {}", format_shape(data.training.shape),
                           describe(data.origin), args.out));
  return 0;
}

int encode(const Arguments& args) {
  const RunFolder folder(args.run);
  Array patches = read_inputs(args.input, read_finished_summary(folder).config);
  prepare_output(args, ".npy", {args.input});
  const Encoding encoding =
      encode_with_notes(folder, std::move(patches), args.layer, args.train.compute,
                        args.as_is ? Preparation::kAsIs : Preparation::kChecked);
  write_npy(args.out, encoding.responses);
  Console console(args.quiet);
  for (const std::string& note : encoding.notes) console.note(note);
  console.note(
      fmt::format("Wrote {} responses to {}", format_shape(encoding.responses.shape), args.out));
  return 0;
}

int analyze(const Arguments& args) {
  Console console(args.quiet);
  evs::analyze({args.inputs, args.train.settings, args.out, args.train.compute}, console);
  return 0;
}

int compare(const Arguments& args) {
  Console console(args.quiet);
  evs::compare({args.inputs, args.train.settings, args.out, args.train.compute}, console);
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
  const DeviceChoice choice = chosen_device(args);
  console.note("Device: " + describe(choice));
  const auto backend = choice.devices.front().open();
  std::vector<selftest::Case> cases = selftest::cases();
  std::erase_if(cases, [&](auto& test) { return test.name.find(args.only) == std::string::npos; });
  if (cases.empty()) throw InputError("no case has a name that contains " + args.only);
  const size_t skipped = std::erase_if(cases, [&](auto& test) { return !test.suits(*backend); });
  size_t passed = 0;
  size_t failed = 0;
  for (const selftest::Case& test : cases) {
    const bool good = report_case(test, *backend, args.quiet);
    ++(good ? passed : failed);
    if (good || selftest::still_works(*backend)) continue;
    fmt::print("That fault left the device unusable, so {} more cases were not run.\n",
               cases.size() - passed - failed);
    break;
  }
  fmt::print("selftest: {} passed, {} failed{}\n", passed, failed,
             skipped > 0 ? fmt::format(", {} skipped that need FP16 on a GPU", skipped) : "");
  return failed == 0 ? 0 : 1;
}

}  // namespace evs::cli
