#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <map>
#include <regex>

#include "evs/error.h"
#include "evs/version.h"
#include "host/cli/commands.h"
#include "kernels/cpu/cores.h"

namespace evs::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version",
                          std::string("evs_cuda ") + kVersion + " (" EVS_CUDA_BUILD ")");
    app_.require_subcommand(0, 1);
    add_train();
    add_sweeps();
    add_patches();
    add_encode();
    add_analyze();
    add_compare();
    add_bench();
    add_listings();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      throw InputError(std::string(error.what()) + "; see --help");
    }
    if (app_.get_subcommands().empty()) {
      std::fputs(app_.help().c_str(), stderr);
      return kBadInput;
    }
    if (!seed_.empty()) args_.train.settings.push_back("seed=" + seed_);
    if (!epochs_.empty()) args_.train.settings.push_back("train.epochs=" + epochs_);
    if (!shard_.empty()) read_shard();
    return actions_.at(app_.get_subcommands().front())(args_);
  }

 private:
  using Action = int (*)(const Arguments&);

  void read_shard() {
    std::smatch parts;
    if (!std::regex_match(shard_, parts, std::regex(R"((\d{1,6})/(\d{1,6}))"))) {
      throw InputError("--shard must be I/N, as 0/4 is, not \"" + shard_ + '"');
    }
    args_.sweep.shard = std::stoi(parts[1]);
    args_.sweep.shards = std::stoi(parts[2]);
  }

  CLI::App& command(const char* name, Action action, const char* purpose,
                    const std::string& example) {
    CLI::App* added = app_.add_subcommand(name, purpose);
    added->footer("Example:\n  evs_cuda " + example);
    added->option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    actions_[added] = action;
    return *added;
  }

  static CLI::Option* list(CLI::App& app, const char* name, std::vector<std::string>& values,
                           const char* help) {
    return app.add_option(name, values, help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void add_set(CLI::App& app) {
    list(app, "--set", args_.train.settings, "Change a setting; `evs_cuda settings` lists them")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }

  void add_configs(CLI::App& app) {
    list(app, "CONFIG", args_.train.configs,
         "Presets, JSON files or thesis-style names; later ones win");
    add_set(app);
  }

  CLI::Option* add_data(CLI::App& app) {
    return list(app, "--data", args_.train.data,
                "Folders, pictures, or files of arrays (.mat, .npy, .npz, .h5); it takes all words "
                "up to the next option")
        ->type_name("PATH");
  }

  void add_threads(CLI::App& app) {
    add_count(app, "--threads", args_.train.compute.threads, 1024,
              "CPU threads (default: all cores)");
    app.add_flag("--quiet", args_.quiet, "Print nothing but errors");
  }

  void add_force(CLI::App& app) {
    app.add_flag("--force", args_.force, "Replace the file in --out, unless it belongs to a run");
  }

  void add_device(CLI::App& app) {
    app.add_option("--device", args_.train.compute.device, "auto (default), cpu or cuda[:N]")
        ->type_name("NAME");
    add_threads(app);
  }

  void add_training(CLI::App& app) {
    add_configs(app);
    add_data(app);
    app.add_option("--seed", seed_, "Drives the first weights, the noise and the order")
        ->type_name("N");
    app.add_option("--epochs", epochs_, "Passes over the training patches")->type_name("N");
    add_device(app);
  }

  void add_train() {
    CLI::App& app = command(
        "train", train, "Learn a retina and a V1 from images; without --data, from synthetic ones",
        "train thesis --data vanhateren --set retina.noise=2 --out run");
    add_training(app);
    app.add_option("--out", args_.train.out, "The run's folder (default: run)")->type_name("DIR");
    app.add_flag("--resume", args_.train.resume,
                 "Continue the run in --out, with its own settings");
    add_checkpoint_seconds(
        app, args_.train.checkpoint_seconds,
        "Time between checkpoints (default: 10 on a GPU; a CPU goes by train.checkpoint_every)");
  }

  static void add_checkpoint_seconds(CLI::App& app, double& seconds, const char* help) {
    app.add_option("--checkpoint-seconds", seconds, help)
        ->check(CLI::Range(1e-6, 1e9).description(""))
        ->type_name("S");
  }

  static CLI::Option* add_count(CLI::App& app, const char* name, int& value, int most,
                                const char* help) {
    return app.add_option(name, value, help)
        ->check(CLI::Range(1, most).description(""))
        ->type_name("N");
  }

  void add_plots(CLI::App& app) {
    app.add_option("--plot", args_.sweep.plots,
                   "The measurements that the page plots, such as v1_score")
        ->type_name("MEASUREMENT")
        ->delimiter(',');
  }

  void add_grid(CLI::App& app) {
    add_training(app);
    add_plots(app);
    app.add_option("--out", args_.out, "The sweep's folder (default: sweep)")->type_name("DIR");
    app.add_flag("--resume", args_.train.resume,
                 "Skip what is finished and continue the rest; with no CONFIG, of the stored grid");
    add_count(app, "--cohort", args_.sweep.cohort, 1024, "Most models that share a GPU stream");
    add_count(app, "--streams", args_.sweep.streams, 256, "Most streams on each GPU");
    add_checkpoint_seconds(app, args_.sweep.checkpoint_seconds,
                           "Time between a run's checkpoints (default: 60)");
  }

  void add_sweeps() {
    CLI::App& app =
        command("sweep", sweep, "Train every run of a grid",
                "sweep sweep-default --set grid.seed=0,1,2 --data vanhateren --out sweep");
    add_grid(app);
    app.add_flag("--dry-run", args_.dry_run, "List the runs, and estimate their time and memory");
    app.add_option("--shard", shard_, "Train share I of N, counted from 0")->type_name("I/N");

    CLI::App& job = command("slurm", slurm, "Write a Slurm job array that trains a grid in shards",
                            "slurm sweep-thesis thesis --data vanhateren --shards 4 --device cuda");
    add_grid(job);
    add_count(job, "--shards", args_.sweep.shards, 100'000, "Tasks in the array")->required();

    CLI::App& results = command(
        "gather", gather, "Write a sweep's results from its runs as they stand", "gather sweep");
    results.add_option("SWEEP", args_.run, "A sweep's folder")->required();
    add_plots(results);
    results.add_flag("--quiet", args_.quiet, "Print nothing but errors");
  }

  void add_bench() {
    CLI::App& app =
        command("bench", bench, "Time training, with each operation's share and the floor",
                "bench --models 1,36 --batch 256 --out bench.json");
    add_configs(app);
    add_data(app);
    const auto add_counts = [&](const char* name, std::vector<int>& values, const char* help) {
      app.add_option(name, values, help)
          ->delimiter(',')
          ->allow_extra_args(false)
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
          ->check(CLI::Range(1, 65536).description(""))
          ->type_name("N,...");
    };
    add_counts("--models", args_.bench.models, "Sizes of the grid (default: 1,4,36,171)");
    add_counts("--batch", args_.bench.batches, "Batch sizes (default: 128,256,1024)");
    add_count(app, "--cohort", args_.bench.concurrency.cohort, 1024,
              "Most models that share a GPU stream");
    add_count(app, "--streams", args_.bench.concurrency.streams, 256, "Most streams on the GPU");
    add_count(app, "--steps", args_.bench.steps, 1000,
              "Only run this many steps, with no graph, for a profiler");
    app.add_option("--only", args_.bench.only,
                   "Time just the operations of this name, such as update")
        ->type_name("NAME");
    app.add_flag("--rates", args_.bench.rates,
                 "Time no model, but the GPU's copies, one block's reads and empty kernels");
    add_fusion_options(app);
    app.add_option("--out", args_.out, "Also write the figures here")->type_name("FILE.json");
    add_force(app);
    add_device(app);
  }

  void add_fusion_options(CLI::App& app) {
    const std::map<std::string, UpdateTile> tiles{{"64x64", UpdateTile::k64x64},
                                                  {"128x64", UpdateTile::k128x64},
                                                  {"128x128", UpdateTile::k128x128}};
    app.add_option_function<int>(
           "--rows", [this](int rows) { fusion_options().rows = rows; },
           "In FP16, the rows of a batch that one block takes")
        ->check(CLI::IsMember({16, 32, 64}));
    app.add_option_function<std::string>(
           "--update-tile",
           [this, tiles](const std::string& name) {
             fusion_options().update_tile = tiles.at(name);
           },
           "In FP16, the part of a weight matrix that one block updates")
        ->check(CLI::IsMember(tiles));
    const auto add_storage = [&](const char* name, AdamStorage storage, const char* help) {
      return app.add_flag_callback(
          name, [this, storage] { fusion_options().storage = storage; }, help);
    };
    add_storage("--streaming", AdamStorage::kStreaming,
                "In FP16, let Adam's state leave the caches first")
        ->excludes(add_storage("--half-moments", AdamStorage::kHalfMoments,
                               "In FP16, keep Adam's moments in 16 bits"));
  }

  FusionOptions& fusion_options() {
    std::optional<FusionOptions>& chosen = args_.bench.fusion;
    return chosen ? *chosen : chosen.emplace();
  }

  void add_patches() {
    CLI::App& app = command("patches", patches, "Write the patches that training would use",
                            "patches --data vanhateren --set data.patches=10000 --out patches.npy");
    add_configs(app);
    add_data(app)->required();
    app.add_option("--out", args_.out, "Where to write [count, n, n]")
        ->type_name("FILE.npy")
        ->required();
    add_force(app);
    add_threads(app);
  }

  void add_encode() {
    CLI::App& app = command("encode", encode,
                            "Write a trained layer's responses to patches or to a whole picture",
                            "encode run --input patches.npy --layer v1 --out responses.npy");
    app.add_option("RUN", args_.run, "A finished run's folder")->required();
    app.add_option("--input", args_.input, "Patches, as `patches` writes them, or a picture")
        ->type_name("FILE")
        ->required();
    app.add_option("--layer", args_.encode.layer,
                   "Such as retina, v1, code or reconstruction (default: the last that has fields)")
        ->type_name("NAME");
    app.add_option("--out", args_.out,
                   "Where to write [count, units]; for a picture, [rows, columns, units] or its "
                   "reconstruction")
        ->type_name("FILE.npy")
        ->required();
    CLI::Option* noise =
        app.add_flag("--noise", args_.noise, "Add the noise that the model learned with");
    app.add_option("--seed", args_.noise_seed, "Drives that noise (default: 0)")
        ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
        ->type_name("N")
        ->needs(noise);
    app.add_flag("--picture", args_.picture,
                 "Take an array as one picture, even if it could be patches");
    add_count(app, "--stride", args_.encode.stride, 65536,
              "Pixels between the patches of a picture (default: 1)");
    app.add_flag("--as-is", args_.as_is,
                 "Accept natural patches that were not prepared as the run's own were");
    add_force(app);
    add_device(app);
  }

  void add_analyze() {
    CLI::App& app =
        command("analyze", analyze, "Measure a run, or your own filters, and write a report",
                "analyze layer1.npy layer2.npy --out analysis");
    list(app, "INPUT", args_.inputs,
         "A run's folder, or files of filters (.npy, .npz, .mat, .h5, .safetensors). If they are "
         "misread, --set analysis.variable=NAME, analysis.layout=rows|columns|single or "
         "analysis.pixel_order=rows|columns")
        ->required();
    app.add_option("--out", args_.out, "Where to write (default: the run's folder, or analysis)")
        ->type_name("DIR");
    add_set(app);
    add_device(app);
  }

  void add_compare() {
    CLI::App& app = command("compare", compare, "Set runs of any models side by side on one page",
                            "compare evsnet lca ica");
    list(app, "INPUT", args_.inputs,
         "Folders of finished runs or of models probed in Python, or files of filters as for "
         "analyze")
        ->required();
    app.add_option("--out", args_.out, "Where to write (default: comparison)")->type_name("DIR");
    add_set(app);
    add_device(app);
  }

  void add_listings() {
    command("presets", presets, "List the built-in configurations", "presets");
    add_configs(command("settings", settings, "List every setting, with its value and meaning",
                        "settings thesis"));
    command("devices", devices, "List the devices that can be used", "devices");
    CLI::App& test =
        command("selftest", selftest,
                "Compare every operation on a device with a double-precision reference",
                "selftest --device cuda");
    test.add_option("--only", args_.only, "Run just the cases whose names contain this")
        ->type_name("TEXT");
    add_device(test);
  }

  CLI::App app_{"Learns the early visual system from natural images.", "evs_cuda"};
  std::map<const CLI::App*, Action> actions_;
  Arguments args_;
  std::string seed_;  // as text: the settings check them
  std::string epochs_;
  std::string shard_;
};

int fail(int status, std::string message) {
  // Names from users may hold line breaks or escape codes, and an error is one plain line.
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
  std::fputs(("evs_cuda: " + message + "\n").c_str(), stderr);
  return status;
}

/// A sweep keeps a lock file open for each run in training, and a GPU stream for each cohort.
void raise_limits() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*replace=*/0);
}

/// A listing that was cut short by a full disk must not pass for a whole one.
int checking_output(int status) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return fail(std::max(status, kFailure), "cannot write to standard output");
}

}  // namespace
}  // namespace evs::cli

int main(int argc, char** argv) {
  using evs::cli::fail;
  evs::cpu::use_all_places();
  evs::cli::raise_limits();
  try {
    return evs::cli::checking_output(evs::cli::CommandLine().run(argc, argv));
  } catch (const evs::InputError& error) {
    return fail(evs::cli::kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(evs::cli::kFailure, "out of memory");
  } catch (const std::exception& error) {
    return fail(evs::cli::kFailure, error.what());
  }
}
