#pragma once

#include <bit>
#include <cstdint>

#include "kernels/cpu/thread_team.h"
#include "kernels/ops.h"

namespace evs::cpu {

/// The upper half of a float, rounded to even.
struct Bf16 {
  uint16_t bits = 0;

  Bf16() = default;
  EVS_HD explicit Bf16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t rounded = word + 0x7FFFU + ((word >> 16U) & 1U);
    const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;  // rounding could carry it to zero
    bits = is_nan ? 0x7FC0U : rounded >> 16U;
  }
};

/// Whether this CPU multiplies them in hardware.
bool has_bf16();

/// Some rows of a product, from copies of the factors as `Factor`. False if oneDNN fails. With
/// `float` it runs on any CPU, which lets every machine test all but the library's own kernel.
template <class Factor>
bool multiply_rows_as(const Matmul& op, const Rows& rows);

}  // namespace evs::cpu
