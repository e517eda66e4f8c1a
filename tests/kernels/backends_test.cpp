// The case table on the CPU and on a real GPU. tests/simt runs it on the emulator.

#include <gtest/gtest.h>

#include <cstdlib>

#include "host/cli/selftest/cases.h"
#include "host/engine/device.h"

namespace evs {
namespace {

class Cases : public testing::TestWithParam<selftest::Case> {
 protected:
  static void expect_passes(const Device& device) {
    const selftest::Outcome outcome = selftest::run_case(GetParam(), *device.open());
    EXPECT_TRUE(outcome.passed()) << outcome.failure;
  }
};

TEST_P(Cases, OnOneCpuThread) { expect_passes(cpu_device(1)); }

TEST_P(Cases, OnThreeCpuThreads) { expect_passes(cpu_device(3)); }

TEST(AllCases, OnGpu) {
  std::string why_none;
  const std::vector<Device> gpus = find_gpus("cuda", 1, why_none);
  if (gpus.empty()) {
    ASSERT_EQ(std::getenv("EVS_REQUIRE_GPU"), nullptr) << why_none;
    GTEST_SKIP() << why_none;
  }
  const auto backend = gpus.front().open();
  for (const selftest::Case& test : selftest::cases()) {
    if (!test.suits(*backend)) continue;
    const selftest::Outcome outcome = selftest::run_case(test, *backend);
    EXPECT_TRUE(outcome.passed()) << test.name << ": " << outcome.failure;
    ASSERT_TRUE(selftest::still_works(*backend));
  }
}

std::vector<selftest::Case> cases_for_cpu() {
  std::vector<selftest::Case> all = selftest::cases();
  std::erase_if(all, [](const auto& test) { return test.needs != Precision::kFp32; });
  return all;
}

INSTANTIATE_TEST_SUITE_P(All, Cases, testing::ValuesIn(cases_for_cpu()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace evs
