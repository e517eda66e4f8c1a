#include "host/cli/commands.h"

#include <fmt/format.h>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/base/memory.h"
#include "host/cli/console.h"
#include "host/cli/selftest/cases.h"
#include "host/config/schema.h"
#include "host/engine/device.h"
#include "host/io/npy.h"
#include "host/runs/encoding.h"
#include "host/runs/init_run.h"
#include "host/runs/resolve.h"
#include "host/runs/stored_model.h"
#include "host/runs/sweep/sweep_folder.h"
#include "host/runs/train_run.h"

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

/// Writes the values as they come.
class NpySink final : public ArraySink {
 public:
  explicit NpySink(const fs::path& path) : folder_(fs::absolute(path).parent_path()), file_(path) {}

  void begin(const Shape& shape) override {
    const double bytes = value_count(shape) * sizeof(float);
    if (const auto room = static_cast<double>(fs::space(folder_).available); bytes > room) {
      throw InputError(fmt::format("responses of {} would take {}, and the disk has {} free{}",
                                   format_shape(shape), format_bytes(bytes), format_bytes(room),
                                   shape.size() == 3 ? "; a larger --stride gives fewer" : ""));
    }
    shape_ = shape;
    file_.add(npy_header(shape));
  }
  void add(std::span<const float> values) override { file_.add(bytes_of(values)); }
  void finish() { file_.finish(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  fs::path folder_;
  FileWriter file_;
  Shape shape_;
};

EncodeOptions encode_options(const Arguments& args, const Config& config) {
  EncodeOptions options = args.encode;
  if (args.noise) options.noise_seed = args.noise_seed;
  if (args.as_is) options.preparation = Preparation::kAsIs;
  options.advice =
      data_kind(config) == DataKind::kPatches
          ? "Prepare them as you did the file that the run learned from"
          : fmt::format("`evs_cuda patches {} --data IMAGES --out FILE.npy` prepares them",
                        shell_word(fs::path(args.run) / "config.json"));
  options.advice += "; add --as-is if that is meant";
  return options;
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
  evs::gather(args.run, console, args.sweep.plots);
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
  prepare_output(args, ".npy", args.train.data);
  const Dataset data = samples_for(args.train, {});
  const SharedArray frames = training_frames(data);
  write_npy(args.out, frames);

  Console console(args.quiet);
  for (const std::string& line : remarks(data.origin)) console.note(line);
  console.note(fmt::format("Wrote {} patches from {} to {}", format_shape(frames.shape),
                           describe(data.origin), args.out));
  return 0;
}

int encode(const Arguments& args) {
  const RunFolder folder(args.run);
  const Summary summary = read_finished_summary(folder);
  const EncodeOptions options = encode_options(args, summary.config);
  const OpenInput input =
      open_for_encoding({args.input}, summary, args.picture ? InputIs::kPicture : InputIs::kEither,
                        options.preparation);
  prepare_output(args, ".npy", {args.input});
  const Model model = read_encoder(folder, summary);
  ModelEncoder encoder(model, args.train.compute);
  NpySink out(args.out);
  const std::vector<std::string> notes = encode_input(encoder, input, options, out);
  out.finish();

  Console console(args.quiet);
  console.note("Device: " + describe(encoder.device()));
  console.note("Model: learned from " + describe(summary.data));
  for (const auto& lines : {remarks_on_result(summary), notes}) {
    for (const std::string& line : lines) console.note(line);
  }
  console.note(fmt::format("Wrote {} responses to {}", format_shape(out.shape()), args.out));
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
  const Config config = resolve_one(request_of(args.train, {}));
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
  std::erase_if(cases, [&](auto& test) { return !test.name.contains(args.only); });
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
