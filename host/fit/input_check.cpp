#include "host/fit/input_check.h"

#include <unordered_set>

#include "host/base/hash.h"
#include "host/data/ready_patches.h"

namespace evs {
namespace {

/// The rows of a model's sample have been through its transform already.
bool are_from_sample(const Array& patches, const Array& sample) {
  const auto is_sampled = [&](int row) {
    for (int i = 0; i < sample.rows(); ++i) {
      if (std::ranges::equal(patches.row(row), sample.row(i))) return true;
    }
    return false;
  };
  const auto varies = [&](int row) {
    return std::ranges::min(patches.row(row)) < std::ranges::max(patches.row(row));
  };
  const int last = patches.rows() - 1;
  return varies(0) && varies(last) && is_sampled(0) && is_sampled(last / 2) && is_sampled(last);
}

/// Whether they would match the model's own patches with that factor, and plainly do not without
/// it.
bool need_factor(const Appearance& given, const Appearance& learned, double factor) {
  const double miss = std::log(given.contrast / learned.contrast);
  return given.natural && given.count >= 32 && std::abs(miss) > 0.3 &&
         std::abs(miss + std::log(factor)) < std::abs(miss) / 3;
}

/// A patch that is shown many times, as it is for its noise, says no more than if it were shown
/// once.
Array distinct_rows(const Array& patches) {
  std::unordered_set<std::string_view> seen;
  std::vector<int> rows;
  for (int i = 0; i < patches.rows(); ++i) {
    if (seen.insert(bytes_of(patches.row(i))).second) rows.push_back(i);
  }
  return patches.select_rows(rows);
}

}  // namespace

InputCheck check_inputs(Array some, const Model& model, const Appearance& learned) {
  const DataSettings data{model.config};
  some = distinct_rows(some);
  const bool transforms = data.are_ready() && !are_from_sample(some, model.sample);
  const Appearance raw = appearance_of(some);
  if (transforms) transform_patches(some, data);
  const Appearance given = transforms ? appearance_of(some) : raw;
  std::string difference = plain_difference(given, learned);
  if (need_factor(given, learned, transforms ? 1 / data.scale : data.scale))
    difference = transforms ? "have been multiplied by its data.scale already"
                            : "have not been multiplied by its data.scale";
  if (transforms && data.whiten_patches == Switch::kYes && raw.natural && raw.count >= 32 &&
      raw.is_whitened())
    difference = "are whitened already";
  if (!difference.empty())
    difference =
        "these natural patches were not prepared as the run's own were: they " + difference + ".";
  return {transforms, difference, scale_gap(given, learned) > 10};
}

}  // namespace evs
