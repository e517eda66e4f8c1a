#include "host/models/competition_check.h"

#include "host/engine/arena.h"
#include "host/models/first_state.h"
#include "host/models/precision.h"

namespace evs {
namespace {

Competition made_up_competition(Arena& arena, const CompetitionTrial& trial) {
  constexpr int kInputs = 64;
  Random random({0, 3, Site::kTest});
  const auto batch = [&] { return arena.matrix(trial.rows, trial.units); };
  Competition c{.code = batch(),
                .rest = batch(),
                .drive = batch(),
                .lateral = arena.matrix(trial.units, trial.units),
                .rule = trial.rule,
                .steps = trial.steps,
                .time_step = trial.steps > 2 ? 0.1F : 0.5F};
  std::vector<float> thresholds;
  for (int model = 0; model < trial.models; ++model) {
    const MatrixXd atoms = random_unit_rows(random, trial.units, kInputs);
    const MatrixXd drive =
        10 * trial.scale * random_unit_rows(random, trial.rows, kInputs) * atoms.transpose();
    const MatrixXd lateral =
        MatrixXd::Identity(trial.units, trial.units) - atoms * atoms.transpose();
    upload(arena.backend(), c.drive.member(model), to_array(drive).values.data());
    upload(arena.backend(), c.lateral.member(model), to_array(lateral).values.data());
    thresholds.push_back(trial.scale * 0.1F * static_cast<float>(model + 1));
  }
  c.threshold.per_model = arena.copy_of(thresholds);
  return c;
}

}  // namespace

double competition_error(Backend& backend, const CompetitionTrial& trial) {
  Arena arena(backend, trial.models);
  const Competition c = made_up_competition(arena, trial);
  const auto code_by = [&](const Program& program) {
    backend.run(Map{c.code, Rule::kFill, c.code, c.code, c.code, {NAN}});
    backend.run_all(program);
    return arena.read(c.code.data, c.code.models * c.code.stride);
  };
  const std::vector<float> expected = code_by(plain_steps(c));
  const std::vector<float> got = code_by({backend.fuse_competition(c)});
  if (got != code_by({backend.fuse_competition(c)})) return NAN;

  const std::vector<float> thresholds = arena.read(c.threshold.per_model, trial.models);
  float error = 0;
  float size = trial.scale;
  for (int i = 0; i < std::ssize(got); ++i) {
    float difference = std::abs(got[i] - expected[i]);
    // A potential that lies at a hard threshold may fall on either side of it.
    if (c.rule == Rule::kHardThreshold && (got[i] == 0) != (expected[i] == 0))
      difference -= thresholds[i / c.code.stride];
    if (!std::isfinite(difference)) return NAN;
    error = std::max(error, std::abs(difference));
    size = std::max(size, std::abs(expected[i]));
  }
  return error / size;
}

void require_sound_competition(Backend& backend, const Competition& like) {
  const CompetitionTrial trial{
      .rows = std::min(like.code.rows, 100), .units = like.code.cols, .rule = like.rule};
  const double error = competition_error(backend, trial);
  if (!(error <= kCompetitionLimit))
    throw failed_kernel_check("the code after two steps", error, kCompetitionLimit);
}

}  // namespace evs
