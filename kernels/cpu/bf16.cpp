#include "kernels/cpu/bf16.h"

#include <array>
#include <dnnl.hpp>
#include <map>

namespace evs::cpu {
namespace {

using dnnl::memory;

/// Stored rows and columns of a factor, and whether the product reads it transposed.
struct Block {
  const float* data;
  int rows;
  int cols;
  int pitch;
  bool transposed;
};

template <class Factor>
EVS_HD void convert_block(Factor* to, const Block& from) {
  const int cols = from.cols;
  for (int64_t row = 0; row < from.rows; ++row) {
    const float* source = from.data + row * from.pitch;
    Factor* target = to + row * cols;
#pragma omp simd
    for (int col = 0; col < cols; ++col) target[col] = Factor(source[col]);
  }
}

EVS_VECTORIZED void convert(Bf16* to, const Block& from) { convert_block(to, from); }
void convert(float* to, const Block& from) { convert_block(to, from); }

template <class Factor>
memory::desc dense(const Block& block) {
  const auto type = std::is_same_v<Factor, Bf16> ? memory::data_type::bf16 : memory::data_type::f32;
  if (block.transposed) return {{block.cols, block.rows}, type, memory::format_tag::ba};
  return {{block.rows, block.cols}, type, memory::format_tag::ab};
}

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

/// A prepared product of one shape, with room for its factors.
struct Prepared {
  Prepared(const memory::desc& a_desc, const memory::desc& b_desc, const memory::desc& c_desc,
           bool accumulate)
      : a(a_desc, engine()), b(b_desc, engine()), c(c_desc, engine(), nullptr) {
    dnnl::post_ops after;
    if (accumulate) after.append_sum();
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(after);
#if DNNL_VERSION_MAJOR < 3
    product = dnnl::matmul({dnnl::matmul::desc(a_desc, b_desc, c_desc), attributes, engine()});
#else
    product = dnnl::matmul({engine(), a_desc, b_desc, c_desc, attributes});
#endif
  }

  memory a;
  memory b;
  memory c;
  dnnl::matmul product;
  dnnl::stream stream{engine()};
};

}  // namespace

bool has_bf16() { return __builtin_cpu_supports("avx512bf16"); }

template <class Factor>
bool multiply_rows_as(const Matmul& op, const Rows& rows) try {
  const int count = rows.end - rows.first;
  const Block a =
      op.transpose_a ? Block{op.a.row(rows.model) + rows.first, op.a.rows, count, op.a.pitch, true}
                     : Block{op.a.row(rows.model, rows.first), count, op.a.cols, op.a.pitch, false};
  const Block b{op.b.row(rows.model), op.b.rows, op.b.cols, op.b.pitch, op.transpose_b};
  const memory::desc c({count, op.c.cols}, memory::data_type::f32, memory::dims{op.c.pitch, 1});

  thread_local std::map<std::array<int, 7>, Prepared> cache;
  Prepared& p = cache
                    .try_emplace({count, op.c.cols, op.depth(), op.c.pitch, op.transpose_a,
                                  op.transpose_b, op.accumulate},
                                 dense<Factor>(a), dense<Factor>(b), c, op.accumulate)
                    .first->second;
  convert(static_cast<Factor*>(p.a.get_data_handle()), a);
  convert(static_cast<Factor*>(p.b.get_data_handle()), b);
  p.c.set_data_handle(op.c.row(rows.model, rows.first));
  p.product.execute(p.stream, {{DNNL_ARG_SRC, p.a}, {DNNL_ARG_WEIGHTS, p.b}, {DNNL_ARG_DST, p.c}});
  p.stream.wait();
  return true;
} catch (const dnnl::error&) {
  return false;
}

template bool multiply_rows_as<Bf16>(const Matmul&, const Rows&);
template bool multiply_rows_as<float>(const Matmul&, const Rows&);

}  // namespace evs::cpu
