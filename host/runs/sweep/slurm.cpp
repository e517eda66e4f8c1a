#include <fmt/format.h>

#include "evs/error.h"
#include "evs/sweep.h"
#include "host/engine/device.h"
#include "host/io/resources.h"
#include "host/runs/sweep/overview.h"
#include "host/runs/sweep/plan.h"

namespace evs {
namespace {

std::string task_options(const SweepOptions& options) {
  std::string text =
      fmt::format("--device {} --checkpoint-seconds {}", shell_word(options.train.compute.device),
                  options.checkpoint_seconds);
  if (options.cohort > 0) text += fmt::format(" --cohort {}", options.cohort);
  if (options.streams > 0) text += fmt::format(" --streams {}", options.streams);
  for (const std::string& name : options.plots) text += " --plot " + shell_word(name);
  return text;
}

}  // namespace

fs::path write_slurm_job(const SweepOptions& options) {
  // The tasks' devices cannot be seen from the machine that submits them.
  const auto& [device, threads] = options.train.compute;
  if (device != "auto" && device != "cpu" && device != "cuda") {
    throw InputError(fmt::format("a job's --device must be auto, cpu or cuda, not \"{}\"", device));
  }
  const SweepOptions whole{.train = options.train};
  const SweepPlan plan =
      plan_sweep(read_sweep_request(whole), whole, device == "cuda" ? "tf32" : "fp32");
  require_measurements(options.plots, plan.grid);
  Observer silent;
  register_sweep(plan, options.shards, cpu_device(0).threads, silent);
  const int shards = std::min(options.shards, static_cast<int>(plan.folder.read_grid().size()));
  fs::path script = plan.folder.path() / "job.sbatch";
  write_file(script,
             fmt::format(fmt::runtime(resources().at("host/runs/sweep/job.sbatch")),
                         fmt::arg("last_shard", shards - 1), fmt::arg("shards", shards),
                         fmt::arg("threads", threads > 0 ? threads : 4),
                         fmt::arg("gpu_request", device == "cuda" ? "\n#SBATCH --gres=gpu:1" : ""),
                         fmt::arg("program", shell_word(options.program)),
                         fmt::arg("out", shell_word(fs::canonical(plan.folder.path()))),
                         fmt::arg("options", task_options(options))));
  return script;
}

}  // namespace evs
