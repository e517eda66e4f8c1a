// The CPU's own exponential and logarithm, against the C library's in double precision.

#include <gtest/gtest.h>

#include "kernels/math/exponential.h"
#include "kernels/math/logarithm.h"

namespace evs {
namespace {

TEST(Math, ExponentialIsAccurate) {
  for (int i = -8700; i <= 8700; ++i) {
    const float x = static_cast<float>(i) / 100;
    ASSERT_NEAR(exponential(x) / std::exp(double{x}), 1, 3e-7) << x;
  }
}

TEST(Math, LogOnePlusIsAccurateFromTinyToHuge) {
  EXPECT_EQ(log_one_plus(0), 0);
  for (int i = -30000; i <= 30000; ++i) {
    const float x = std::pow(10.0F, static_cast<float>(i) / 1000);
    ASSERT_NEAR(log_one_plus(x) / std::log1p(double{x}), 1, 3e-7) << x;
  }
}

TEST(Math, NeitherHidesNaN) {
  EXPECT_TRUE(std::isnan(exponential(NAN)));
  EXPECT_TRUE(std::isnan(log_one_plus(NAN)));
}

}  // namespace
}  // namespace evs
