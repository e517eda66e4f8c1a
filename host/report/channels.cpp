#include "host/report/channels.h"

#include <fmt/format.h>

#include "host/analysis/unit_table.h"
#include "host/report/figures.h"
#include "host/report/page.h"

namespace evs {

void write_channels_report(const fs::path& folder, const std::string& layer, const Array& filters,
                           const LayerActivity& activity, const Provenance& provenance) {
  constexpr int kMostCurves = 7;
  const Table units = activity_table(layer, activity);
  Plot weights{"The first filters", {"channel"}, {"weight"}};
  Plot responses{"Their responses",
                 {"response", activity.bins.low, activity.bins.high},
                 {"share of samples", 0}};
  const Values channels = Bins{-0.5, filters.cols() - 0.5, filters.cols()}.centres();
  for (int i = 0; i < std::min(filters.rows(), kMostCurves); ++i) {
    const std::string name = fmt::format("unit {}", i);
    weights.series.push_back({name,
                              filters.cols() > 16 ? Mark::kLine : Mark::kPoints,
                              {path_of(channels, to_values(filters.row(i)))}});
    responses.series.push_back(
        {name, Mark::kLine, {path_of(activity.bins.centres(), activity.units.at(i).histogram)}});
  }
  write_file(folder / "units.csv", to_csv(units));

  Page page(folder, false);
  page.section("Units", "The data is not images, so the filters have no shape to fit or to probe.");
  page.add_plot("filters", weights, "fields/filters.npy has all of them.");
  page.add_plot("responses", responses, "To validation samples.");
  page.add_table(units);
  page.section("Training");
  page.add_plot("loss", training_plot(provenance.metrics, provenance.history, "loss"),
                "The mean over each epoch.");
  page.section("Data and settings");
  page.add_table(provenance.origin);
  page.add_table(provenance.settings);
  page.write(provenance.title,
             !provenance.caution.empty()
                 ? provenance.caution
                 : fmt::format("Filters were learned for {} units on {} channels.", filters.rows(),
                               filters.cols()));
}

}  // namespace evs
