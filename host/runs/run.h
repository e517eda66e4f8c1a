#pragma once

#include "evs/train.h"
#include "host/runs/summary.h"

namespace evs {

/// A run with a result, in memory. It holds all from which its folder can be written.
struct Run {
  Summary summary;
  std::shared_ptr<const Model> model;  ///< null if it diverged
  std::shared_ptr<const Run> source;
  Tensors start;  ///< the weights that `init` named
  std::optional<Checkpoint> checkpoint;
  Snapshots snapshots;
  std::string units;  ///< units.csv, or nothing if it has not been measured
};

/// Only the summary, the model and the source. Throws InputError if there is no result.
Run read_result(const RunFolder& folder);
/// With as much of the rest as is sound.
Run read_run(const RunFolder& folder);

/// All that it takes to encode and to probe, as a source's copy has it.
void write_result(const RunFolder& folder, const Run& run);
/// The folder that training would have left, with the report. Throws InputError if that would
/// replace anything.
void save_run(const RunFolder& folder, const Run& run, const Compute& compute);

/// The run measured again with these analysis.KEY=VALUE settings. The report goes to `out`, as
/// with `analyze --out`, unless that is empty.
Run measured_anew(Run run, const std::vector<std::string>& settings, const fs::path& out,
                  const Compute& compute, Observer& observer);

/// What tells it from any other.
inline std::string fingerprint_of(const Run& run) {
  return "a run with the checksum " + checksum_of(run.model->weights);
}

/// A run as named arrays and texts, and back, so that it can be sent to another process.
TensorFile pack(const Run& run);
Run unpack(const TensorFile& packed);

}  // namespace evs
