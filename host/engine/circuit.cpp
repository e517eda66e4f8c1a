#include "host/engine/circuit.h"

#include <map>
#include <ranges>
#include <stdexcept>

#include "host/engine/arena.h"

namespace evs {
namespace {

constexpr std::array kRuleNames{"linear",        "product",        "quotient",       "clamp",
                                "sigmoid",       "softplus",       "above",          "nonzero",
                                "magnitude",     "soft_threshold", "hard_threshold", "rectify",
                                "cauchy_shrink", "log_penalty",    "power_gain",     "fill",
                                "over_root",     "over_root_slope"};
static_assert(kRuleNames.size() == kRules);

const char* name_of(Rule rule) { return kRuleNames[static_cast<size_t>(rule)]; }

/// Follows which node each part of memory holds, as the operations overwrite it.
class Tracer {
 public:
  Tracer(Circuit& circuit, Backend& cpu) : circuit_(circuit), cpu_(cpu) {}

  void write(const Matrix& to, int node) {
    written_.emplace_back(to, node);
    std::erase_if(constants_,
                  [&](const auto& entry) { return std::get<0>(entry.first) == to.data; });
  }

  int read(const Matrix& m, bool transposed = false) {
    if (const auto [whole, node] = last_write(m); node != kConstant) {
      if (transposed) throw std::logic_error("a response must keep its samples in rows");
      if (whole.cols == m.cols) return node;
      return circuit_.add({"columns",
                           {node},
                           {static_cast<float>(m.data - whole.data), static_cast<float>(m.cols)}});
    }
    const auto [entry, is_new] = constants_.try_emplace({m.data, m.rows, m.cols, transposed});
    if (is_new) entry->second = circuit_.constant(values_of(m, transposed));
    return entry->second;
  }

  [[nodiscard]] bool varies(const Matrix& m) const { return last_write(m).second != kConstant; }

  void follow(const Matmul& op) {
    if (!varies(op.a) && !varies(op.b) && !(op.accumulate && varies(op.c))) return fold(op, op.c);
    std::vector inputs{read(op.a, op.transpose_a), read(op.b, op.transpose_b)};
    if (op.accumulate) inputs.push_back(read(op.c));
    write(op.c, circuit_.add({"matmul", inputs, {op.scale.of(0), op.keep.of(0)}}));
  }

  void follow(const Map& op) {
    if (op.rule == Rule::kFill || !(varies(op.a) || varies(op.b) || varies(op.c)))
      return fold(op, op.out);
    const auto [p, q, r] = op.constants(0);
    write(op.out, map(op.rule, {read(op.a), read(op.b), read(op.c)}, {p, q, r}));
  }

  void follow(const GatherBatch& op) {
    write(op.noisy, noisy(read(op.patches), op.noise_levels[0]));
  }

  void follow(const BiasRelu& op) {
    write(op.values, map(Rule::kRectify, {read(op.values), read(op.bias)}, {0, INFINITY}));
  }

  void follow(const StageForward& op) {
    if (const auto product = residual_product(op)) follow(*product);
    const StageSettings& settings = op.settings[0];
    Array scales = values_of(op.running_variance);
    for (float& scale : scales.values) scale = inverse_deviation(scale);
    const int centred = map(Rule::kLinear, {read(op.sum), read(op.running_mean)}, {1, -1});
    write(op.sum, map(Rule::kProduct, {centred, circuit_.constant(scales)}, {1}));
    const int drive = noisy(
        map(Rule::kProduct, {read(op.sum), read(op.gain), read(op.shift)}, {1, 1}), settings.noise);
    write(op.output, activated(drive, settings));
  }

  void follow(const NormalizeRows& op) {
    write(op.values,
          circuit_.add({NormalizeRows::kName, {read(op.values)}, {op.length, op.offset}}));
  }
  void follow(const PickWinners& op) {
    write(op.values, circuit_.add({PickWinners::kName, {read(op.values)}}));
  }
  void follow(const NextStep& /*op*/) {}

  template <class Other>
  void follow(const Other& op) {
    throw std::logic_error(std::string("a circuit has no node for ") + evs::name_of(op));
  }

 private:
  static constexpr int kConstant = -1;

  [[nodiscard]] std::pair<Matrix, int> last_write(const Matrix& m) const {
    for (const auto& [whole, node] : std::views::reverse(written_)) {
      if (std::less_equal()(whole.data, m.data) &&
          std::less_equal()(m.data + m.cols, whole.data + whole.cols))
        return {whole, node};
    }
    return {m, kConstant};
  }

  void fold(const Op& op, const Matrix& out) {
    cpu_.run(op);
    write(out, kConstant);
  }

  static Array values_of(const Matrix& m, bool transposed = false) {
    Array values(transposed ? Shape{m.cols, m.rows} : Shape{m.rows, m.cols});
    for (int64_t row = 0; row < m.rows; ++row) {
      for (int64_t col = 0; col < m.cols; ++col)
        values.values[transposed ? col * m.rows + row : row * m.cols + col] =
            m.data[row * m.pitch + col];
    }
    return values;
  }

  int map(Rule rule, std::vector<int> inputs, const std::array<float, 3>& numbers) {
    inputs.resize(3, inputs.front());
    return circuit_.add({name_of(rule), inputs, numbers});
  }

  int activated(int drive, const StageSettings& settings) {
    if (settings.activation == Activation::kLeakyRelu)
      return circuit_.add({"leaky_relu", {drive}, {settings.slope}});
    // These two rules add their inputs.
    if (settings.activation == Activation::kSigmoid)
      return map(Rule::kSigmoid, {drive, drive}, {0.5F, 1});
    return map(Rule::kSoftplus, {drive, circuit_.constant(Array({1, 1}))}, {1});
  }

  int noisy(int node, float deviation) {
    return deviation > 0 ? circuit_.add({"noise", {node}, {deviation}}) : node;
  }

  Circuit& circuit_;
  Backend& cpu_;
  std::vector<std::pair<Matrix, int>> written_;
  std::map<std::tuple<const float*, int, int, bool>, int> constants_;
};

}  // namespace

int Circuit::add(Node node) {
  nodes.push_back(std::move(node));
  return static_cast<int>(nodes.size()) - 1;
}

int Circuit::rectified(int values) {
  return add({name_of(Rule::kClamp), {values, values, values}, {0, INFINITY}});
}

int Circuit::trace(Backend& cpu, const Program& program, const Matrix& input, int node,
                   const Matrix& output) {
  Tracer tracer(*this, cpu);
  tracer.write(input, node);
  for (const Op& op : program) std::visit([&](const auto& one) { tracer.follow(one); }, op);
  if (tracer.varies(output)) return tracer.read(output);
  // Dynamics that are cut too short never reach the layer, but it still needs a row for each
  // sample.
  return add(
      {"matmul", {node, constant(Array({input.cols, output.cols})), tracer.read(output)}, {1, 1}});
}

void Circuit::end_at(int output) {
  std::vector<bool> needed(output + 1);
  needed[kInput] = needed[output] = true;
  for (int i = output; i >= 0; --i) {
    for (const int input : nodes[i].inputs) needed[input] = needed[input] || needed[i];
  }
  std::vector<Node> all = std::exchange(nodes, {});
  std::vector<int> places(output + 1);
  for (int i = 0; i <= output; ++i) {
    if (!needed[i]) continue;
    for (int& input : all[i].inputs) input = places[input];
    places[i] = add(std::move(all[i]));
  }
}

}  // namespace evs
