#pragma once

// A trained layer as a list of steps on whole batches, which another library can run. It is traced
// from the model's own program, so no model is written a second time.

#include <array>

#include "evs/array.h"
#include "kernels/backend.h"

namespace evs {

struct Circuit {
  /// With inputs a, b and c, and numbers p, q and r, a node's kind is one of these.
  ///   "input", "constant"    the batch; `value`, as a matrix or as one row for all samples
  ///   "matmul"               p a b, plus q c if there is a c
  ///   "columns"              q columns of a, from the p-th
  ///   "noise"                a plus Gaussian noise of standard deviation p, if noise is on
  ///   "leaky_relu"           of a, with the slope p
  ///   "normalize_rows", "pick_winners"     as in kernels/ops.h, with length p and offset q
  ///   a rule's name          as in kernels/math/rules.h
  struct Node {
    std::string kind;
    std::vector<int> inputs;  ///< earlier nodes
    std::array<float, 3> numbers{};
    Array value;
  };
  static constexpr int kInput = 0;

  /// These return the new node.
  int add(Node node);
  int constant(Array value) { return add({.kind = "constant", .value = std::move(value)}); }
  int product(int rows, Array matrix) {
    return add({"matmul", {rows, constant(std::move(matrix))}, {1}});
  }
  int rectified(int values);

  /// Adds a program that the CPU would run on a batch of one row, which lies in `input` and is
  /// that node. What does not depend on the batch is run now, and becomes constants.
  int trace(Backend& cpu, const Program& program, const Matrix& input, int node,
            const Matrix& output);

  /// Drops all that `output` does not need, which leaves it last.
  void end_at(int output);
  [[nodiscard]] bool has_noise() const {
    return std::ranges::contains(nodes, "noise", &Node::kind);
  }

  std::vector<Node> nodes{{"input"}};
};

}  // namespace evs
