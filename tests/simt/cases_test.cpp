#include <gtest/gtest.h>

#include "host/cli/selftest/cases.h"
#include "tests/simt/control.h"
#include "tests/simt/emulated.h"

namespace evs {
namespace {

class Cases : public testing::TestWithParam<selftest::Case> {
 protected:
  static void expect_passes(bool reverse, int device) {
    simt::set_reverse_order(reverse);
    const int64_t conflicts = simt::counts().bank_conflicts;
    const selftest::Outcome outcome =
        selftest::run_case(GetParam(), *evs_gpu_module()->open(device));
    EXPECT_TRUE(outcome.passed()) << outcome.failure;
    EXPECT_EQ(simt::counts().bank_conflicts, conflicts);
  }
};

TEST_P(Cases, InForwardOrder) { expect_passes(false, 0); }

TEST_P(Cases, InReverseOrderOnTheSecondDevice) { expect_passes(true, 1); }

INSTANTIATE_TEST_SUITE_P(Emulated, Cases, testing::ValuesIn(selftest::cases()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace evs
