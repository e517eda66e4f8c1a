// Each fused kernel against the plain operations, which the other cases hold to the reference.

#include <fmt/format.h>

#include <array>

#include "host/cli/selftest/trial.h"
#include "host/models/competition_check.h"
#include "host/models/evsnet/kernel_check.h"

namespace evs::selftest {
namespace {

using evsnet::Comparison;
using evsnet::KernelCheck;

struct Network {
  int models;
  int batch;
  int pixels;
  std::vector<int> widths;
  std::vector<size_t> linear;  ///< the places of the stages that have no residual path

  [[nodiscard]] std::string name() const {
    return fmt::format("{}x{}x{}_{}{}", models, batch, pixels, fmt::join(widths, "_"),
                       linear.empty() ? "" : "_linear");
  }

  [[nodiscard]] KernelCheck check(Trial& t, const FusionOptions& fusion) const {
    std::vector<evsnet::StageShape> stages;
    stages.reserve(widths.size());
    for (size_t i = 0; i < widths.size(); ++i) {
      stages.push_back({fmt::format("stage{}", i), widths[i]});
      if (std::ranges::contains(linear, i)) stages.back().map = evsnet::StageMap::kLinear;
    }
    return {t.backend(), evsnet::Layout(pixels, stages), batch, models, fusion};
  }
};

void expect_all(Trial& t, const std::vector<Comparison>& all) {
  for (const auto& [what, error, limit] : all) t.expect_within(what, error, limit);
}

void kernels(Trial& t, const Network& network, const FusionOptions& fusion) {
  expect_all(t, network.check(t, fusion).compare_kernels());
}

/// It also shows that the update writes the same FP16 weights as a fresh copy has, padding too.
void replay(Trial& t, const Network& network, const FusionOptions& fusion) {
  expect_all(t, {network.check(t, fusion).compare_replay(3)});
}

void choices_change_no_bit(Trial& t, const Network& network) {
  const std::vector<Tensors> expected = network.check(t, {.rows = 16}).replay(2);
  for (const FusionOptions& fusion :
       {FusionOptions{
            .rows = 32, .update_tile = UpdateTile::k64x64, .storage = AdamStorage::kStreaming},
        FusionOptions{.rows = 64, .dependent_launch = true, .update_tile = UpdateTile::k128x128}}) {
    const bool same = network.check(t, fusion).replay(2) == expected;
    t.expect_within(fmt::format("the state with {} rows", fusion.rows), same ? 0 : 1, 0);
  }
}

void padding_stays_zero(Trial& t, const Network& network) {
  KernelCheck kernel_check = network.check(t, {});
  const Tensors state = kernel_check.replay(20).front();
  const Weights& weights = kernel_check.workspace().weights;
  const auto slab = [&] {
    return t.arena().read(weights.parameters.data, weights.parameters.cols);
  };
  const std::vector<float> trained = slab();
  weights.restore(0, state);  // this writes zeros between the tensors
  t.expect_within("the padding", slab() == trained ? 0 : 1, 0);
}

/// With both starting at zero, the weights differ only by the rounding of the stored moments.
void half_moments(Trial& t, const Network& network, UpdateTile tile) {
  const auto move_of_decoder = [&](AdamStorage storage) {
    KernelCheck kernel_check = network.check(t, {.update_tile = tile, .storage = storage});
    Tensors& first = kernel_check.first_states().front();
    for (auto& [name, tensor] : first) {
      if (name.starts_with("adam.") && tensor.shape.size() == 2)
        std::ranges::fill(tensor.values, 0.0F);
    }
    return Mat(reference::to_mat(kernel_check.replay(2).front().at("decoder.weight")) -
               reference::to_mat(first.at("decoder.weight")));
  };
  const Mat expected = move_of_decoder(AdamStorage::kPlain);
  const Mat got = move_of_decoder(AdamStorage::kHalfMoments);
  t.expect("the weights' move", got, expected, 4e-3);
  t.expect_within("the moments' rounding", got == expected ? 1 : 0, 0);
}

void competition(Trial& t, const CompetitionTrial& trial) {
  t.expect_within("the code", competition_error(t.backend(), trial), kCompetitionLimit);
}

}  // namespace

std::vector<Case> fused_cases() {
  std::vector<Case> all;
  const auto add = [&](const std::string& name, const auto& test, const auto&... arguments) {
    all.push_back({"fp16_" + name, [=](Trial& t) { test(t, arguments...); }, Precision::kFp16});
  };
  const auto add_kernels = [&](const Network& network, const FusionOptions& fusion) {
    add(fmt::format("kernels_{}_rows{}", network.name(), fusion.rows), kernels, network, fusion);
  };
  const Network small{2, 19, 25, {7, 37}};
  const Network single{1, 19, 25, {7, 37}};
  const Network ragged{2, 82, 121, {37, 100}};
  const Network wide{1, 37, 144, {130, 150}};  // a warp has two columns of tiles in every layer
  add("instructions", [=](Trial& t) { expect_all(t, small.check(t, {}).compare_instructions()); });
  add_kernels({1, 8, 1, {1, 1}}, {.rows = 16});
  add_kernels({3, 12, 25, {7, 10}}, {.rows = 64});
  add_kernels(ragged, {.rows = 16});
  add_kernels(ragged,
              {.rows = 32, .update_tile = UpdateTile::k64x64, .storage = AdamStorage::kStreaming});
  add_kernels(ragged, {.rows = 64});
  add_kernels(wide, {.rows = 16});
  add_kernels(wide, {.rows = 32, .update_tile = UpdateTile::k128x128});
  add_kernels({1, 256, 256, {100, 256}}, {.rows = 64});
  add_kernels({1, 20, 256, {256, 256}}, {.rows = 16});
  // The update takes these batches in parts.
  add_kernels({1, 531, 9, {20, 5}}, {.rows = 64});
  add_kernels({1, 150, 9, {20, 5}}, {.rows = 32, .update_tile = UpdateTile::k128x128});
  add_kernels({2, 33, 36, {19}}, {.rows = 16});
  add_kernels({2, 33, 36, {19, 40, 5, 17}}, {.rows = 32});
  add_kernels({2, 89, 25, {1, 1}}, {.rows = 16});
  add_kernels({2, 33, 36, {19, 140, 17}, {0, 2}}, {.rows = 16});
  add_kernels({2, 70, 25, {19, 21, 9, 33, 18, 12}, {1, 3, 4}}, {.rows = 64});
  add("replay_dependent_linear", replay, Network{1, 33, 9, {5, 18}, {0, 1}},
      FusionOptions{.dependent_launch = true});
  add("replay", replay, small, FusionOptions{});
  add("replay_narrow", replay, Network{2, 9, 169, {1, 1}}, FusionOptions{});
  add("replay_dependent_rows16", replay, small,
      FusionOptions{.rows = 16, .dependent_launch = true});
  add("replay_dependent_rows64", replay, small,
      FusionOptions{.rows = 64, .dependent_launch = true});
  add("replay_dependent_one_stage", replay, Network{1, 33, 9, {5}},
      FusionOptions{.dependent_launch = true});
  add("choices_change_no_bit", choices_change_no_bit, Network{2, 82, 25, {37, 70}});
  add("padding_stays_zero", padding_stays_zero, single);
  add("half_moments", half_moments, single, UpdateTile::k128x64);
  add("half_moments_64x64", half_moments, single, UpdateTile::k64x64);
  add("half_moments_128x128", half_moments, single, UpdateTile::k128x128);
  add("update_64x64", kernels, wide, FusionOptions{.update_tile = UpdateTile::k64x64});
  add("update_streaming", kernels, wide, FusionOptions{.storage = AdamStorage::kStreaming});
  add("update_streaming_128x128", kernels, wide,
      FusionOptions{.update_tile = UpdateTile::k128x128, .storage = AdamStorage::kStreaming});
  for (const int units : {1, 37, 100, 150, 200, 256})
    add(fmt::format("competition_{}", units), competition, CompetitionTrial{2, 19, units});
  add("competition_one_step", competition, CompetitionTrial{1, 3, 20, Rule::kSoftThreshold, 1});
  add("competition_hard", competition, CompetitionTrial{2, 19, 150, Rule::kHardThreshold});
  add("competition_settled", competition, CompetitionTrial{1, 16, 200, Rule::kRectify, 100});
  add("competition_faint", competition, CompetitionTrial{1, 19, 37, Rule::kRectify, 5, 1e-9F});
  add("competition_loud", competition, CompetitionTrial{1, 19, 37, Rule::kRectify, 5, 1e9F});
  return all;
}

}  // namespace evs::selftest
