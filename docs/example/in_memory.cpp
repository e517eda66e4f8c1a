// Learns a sparse code for patches of bars, encodes them and measures the fields, with no file.

#include <evs/analysis.h>
#include <evs/fit.h>

#include <iostream>
#include <random>

namespace {

/// Each patch is the sum of a horizontal and a vertical bar, so there are 16 causes to find.
evs::Array crossed_bars(int count) {
  evs::Array patches({count, 8, 8});
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the same patches every time
  for (int i = 0; i < count; ++i) {
    const auto row = random() % 8;
    const auto column = random() % 8;
    for (int k = 0; k < 8; ++k) {
      patches.row(i)[8 * row + k] += 1;
      patches.row(i)[8 * k + column] += 1;
    }
  }
  return patches;
}

}  // namespace

int main() {
  const evs::Array patches = crossed_bars(4000);
  evs::Config config = evs::default_config("lca");
  config.set("units", 24);
  config.set("threshold", "non_negative");
  config.set("train.epochs", 20);

  evs::Fit fit(config, evs::Data::patches(patches));
  fit.train([](const evs::Progress& progress) {
    std::cout << "epoch " << progress.epochs_done << ": loss "
              << evs::measurement(progress.metrics[0], "loss") << '\n';
    return true;
  });

  const evs::Model model = fit.model();
  const evs::Array code = model.encode(patches, "code");
  const evs::Analysis analysis = evs::analyze(model);
  std::cout << code.rows() << " codes of " << code.cols() << " units, with a sparseness of "
            << evs::measurement(analysis.measurements, "code_sparseness") << '\n';
}
