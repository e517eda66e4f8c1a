#include "kernels/cpu/bf16.h"

#include <gtest/gtest.h>

#include "host/cli/selftest/trial.h"
#include "kernels/cpu/backend.h"

namespace evs::cpu {
namespace {

using selftest::Size;

TEST(Bf16, RoundsToEvenAndKeepsNan) {
  EXPECT_EQ(Bf16(1 + 0x1p-8F).bits, 0x3F80);
  EXPECT_EQ(Bf16(1 + 0x3p-8F).bits, 0x3F82);
  EXPECT_EQ(Bf16(-1.999F).bits, 0xC000);
  EXPECT_EQ(Bf16(std::bit_cast<float>(0xFFFFFFFFU)).bits, 0x7FC0);
}

template <class Factor>
void expect_right_products(double tolerance) {
  const auto backend = make_backend(1);
  selftest::Trial t(*backend);
  for (unsigned flags = 0; flags < 8; ++flags) {
    const bool transpose_a = (flags & 1U) != 0;
    const bool transpose_b = (flags & 2U) != 0;
    const bool accumulate = (flags & 4U) != 0;
    const auto a = t.input(transpose_a ? Size{1, 9, 37} : Size{1, 37, 9});
    const auto b = t.input(transpose_b ? Size{1, 21, 9} : Size{1, 9, 21});
    const auto c = t.input({1, 37, 21});
    for (const Rows rows : {Rows{0, 0, 18}, Rows{0, 18, 37}}) {
      ASSERT_TRUE(multiply_rows_as<Factor>({c, a, b, transpose_a, transpose_b, accumulate}, rows));
    }
    using selftest::Mat;
    const Mat product =
        (transpose_a ? Mat(a[0].transpose()) : a[0]) * (transpose_b ? Mat(b[0].transpose()) : b[0]);
    t.expect("product", c, 0, product + (accumulate ? 1 : 0) * c[0], tolerance);
  }
  const selftest::Outcome outcome = t.finish();
  EXPECT_TRUE(outcome.passed()) << outcome.failure;
}

TEST(Bf16, ThePathIsRightWithFloatsInItsPlace) { expect_right_products<float>(1e-5); }

TEST(Bf16, ProductsAreRight) {
  if (!has_bf16()) GTEST_SKIP() << "this CPU has no AVX-512 BF16";
  expect_right_products<Bf16>(1e-2);
}

}  // namespace
}  // namespace evs::cpu
