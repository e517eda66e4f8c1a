#include <fmt/format.h>

#include "evs/version.h"
#include "host/cli/bench/bench.h"
#include "host/io/json.h"

namespace evs {
namespace {

std::string timing_row(const Timing& t) {
  return fmt::format(
      "{:>6} {:>6} {:>7} {:>8} {:>11.1f} {:>10.4f}{} {:>12.1f} {:>9.2f} {:>8.0f} {:>8.1f} "
      "{:>6.0f}\n",
      t.models, t.batch, t.cohort, t.streams, 1e6 * t.step_seconds, t.epoch_seconds,
      t.models_timed < t.models ? '*' : ' ', 1e6 * t.products_seconds,
      t.step_seconds / t.products_seconds, t.step_flop / t.step_seconds / 1e9, t.step_bytes / 1e6,
      t.step_bytes / t.step_seconds / 1e9);
}

std::string shares_table(const std::vector<Timing>& timings) {
  if (timings.front().shares.empty()) return "";
  std::string table = "\nShare of a step\nmodels  batch";
  for (const auto& [name, share] : timings.front().shares) table += "  " + name;
  for (const Timing& t : timings) {
    table += fmt::format("\n{:>6} {:>6}", t.models, t.batch);
    for (const auto& [name, share] : t.shares)
      table += fmt::format("{:>{}.1f}%", 100 * share, name.size() + 1);
  }
  return table + "\n";
}

std::string rates_table(const Benchmark& benchmark) {
  std::string table = fmt::format("{}\n{:<42}{:>10}{:>9}\n", benchmark.device, "", "us", "GB/s");
  for (const Rate& rate : benchmark.rates) {
    table += fmt::format("{:<42}{:>10.2f}{:>9.0f}\n", rate.what, 1e6 * rate.seconds,
                         rate.bytes / rate.seconds / 1e9);
  }
  return table;
}

}  // namespace

std::string benchmark_table(const Benchmark& benchmark) {
  if (!benchmark.rates.empty()) return rates_table(benchmark);
  if (benchmark.timings.empty()) return "";
  std::string table = fmt::format(
      "{} in {}{} on {}\n"
      "models  batch  cohort  streams     us/step    s/epoch   products us  x floor  GFLOP/s  "
      "MB/step   GB/s\n",
      benchmark.model, benchmark.precision,
      benchmark.variant.empty() ? "" : " (" + benchmark.variant + ")", benchmark.device);
  for (const Timing& timing : benchmark.timings) table += timing_row(timing);
  if (table.contains('*')) table += "* The first wave's time, times the number of waves.\n";
  return table + shares_table(benchmark.timings);
}

void write_benchmark(const fs::path& path, const Benchmark& benchmark) {
  Json timings = Json::array();
  for (const Timing& t : benchmark.timings) {
    timings.push_back({{"models", t.models},
                       {"batch", t.batch},
                       {"cohort", t.cohort},
                       {"streams", t.streams},
                       {"models_timed", t.models_timed},
                       {"step_seconds", t.step_seconds},
                       {"epoch_seconds", t.epoch_seconds},
                       {"products_seconds", t.products_seconds},
                       {"step_flop", t.step_flop},
                       {"step_bytes", t.step_bytes},
                       {"shares", std::map(t.shares.begin(), t.shares.end())}});
  }
  Json rates = Json::array();
  for (const Rate& rate : benchmark.rates)
    rates.push_back({{"what", rate.what}, {"seconds", rate.seconds}, {"bytes", rate.bytes}});
  write_json(path, {{"program_version", kVersion},
                    {"device", benchmark.device},
                    {"model", benchmark.model},
                    {"precision", benchmark.precision},
                    {"variant", benchmark.variant},
                    {"timings", timings},
                    {"rates", rates}});
}

}  // namespace evs
