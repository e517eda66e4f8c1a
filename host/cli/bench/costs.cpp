#include "host/cli/bench/costs.h"

namespace evs {
namespace {

template <class... Matrices>
double size_of(const Matrices&... m) {
  return (... + (static_cast<double>(m.models) * m.rows * m.cols * sizeof(float)));
}

double moved(const Matmul& o) { return size_of(o.a, o.b, o.c) + (o.accumulate ? size_of(o.c) : 0); }
double moved(const GatherBatch& o) { return 3 * size_of(o.clean); }
double moved(const BiasRelu& o) { return 2 * size_of(o.values); }
double moved(const StageForward& o) {
  return size_of(o.hidden, o.residual, o.sum, o.sum, o.output);
}
double moved(const StageBackward& o) { return 4 * size_of(o.output); }
double moved(const ReluBackward& o) { return 3 * size_of(o.values); }
double moved(const SquaredError& o) { return 3 * size_of(o.target); }
double moved(const Adam& o) { return 7 * size_of(o.parameters); }
double moved(const Map& o) { return 3 * size_of(o.out); }
double moved(const InvertChannel& o) { return size_of(o.inverses); }
double moved(const Prepared& o) { return o.bytes; }
double moved(const auto& /*small_or_rare*/) { return 0; }

}  // namespace

Program products_of(const Program& program) {
  Program products;
  for (const Op& op : program) {
    if (std::holds_alternative<Matmul>(op)) products.push_back(op);
    const auto* stage = std::get_if<StageForward>(&op);
    if (const auto product = stage != nullptr ? residual_product(*stage) : std::nullopt)
      products.emplace_back(*product);
  }
  return products;
}

double flop_of(const Program& program) {
  double flop = 0;
  for (const Op& op : products_of(program)) {
    const auto& product = std::get<Matmul>(op);
    flop += 2.0 * product.c.models * product.c.rows * product.c.cols * product.depth();
  }
  return flop;
}

double bytes_moved_by(const Program& program) {
  double bytes = 0;
  for (const Op& op : program) bytes += std::visit([](const auto& o) { return moved(o); }, op);
  return bytes;
}

}  // namespace evs
