#include "kernels/cuda/quad.cuh"

namespace evs::cuda {
namespace {

template <Rule kRule>
__global__ void __launch_bounds__(kThreads) map(Map op) {
  const Place at = place_in(op.out);
  if (at.row >= op.out.rows) return;
  const Quad a = load(op.a, at.row, at.col);
  const Quad b = load(op.b, at.row, at.col);
  const Quad c = load(op.c, at.row, at.col);
  const RuleConstants k = op.constants(model_index());
  store(op.out, at.row, at.col,
        make_quad([&](int i) { return apply_rule<kRule>(a[i], b[i], c[i], k); }));
}

}  // namespace

void run(const Map& op, Context& context) {
  with_rule(op.rule, [&](auto tag) {
    launch(map<decltype(tag)::kValue>, one_thread_a_quad(op.out), context, op);
  });
}

}  // namespace evs::cuda
