#include "host/engine/noise_average.h"

namespace evs {

NoiseAverage::NoiseAverage(Workspace& w, const NoiseDraws& draws)
    : w_(w), on_inputs_(w.constant(draws.on_inputs)) {
  for (const auto& [name, rows] : draws.biases) biases_[name] = w.constant(rows);
}

Matrix NoiseAverage::room(char purpose, int rows, int cols) {
  const auto [entry, is_new] = rooms_.try_emplace({purpose, cols});
  if (is_new) entry->second = w_.matrix(std::max(w_.rows(), on_inputs_.rows), cols);
  return entry->second.row_range(0, rows);
}

Program NoiseAverage::around(Program program, const Matrix& output) {
  const int draws = on_inputs_.rows;
  Matrix noisy = w_.input.row_range(0, output.rows);
  Matrix noise = on_inputs_;
  Program all;
  // A model that begins with a product needs it once for the inputs, and once for their noise.
  if (const auto* first = std::get_if<Matmul>(&program.front());
      draws > 1 && first != nullptr && first->a.data == noisy.data && !first->accumulate) {
    Matmul of_noise = *first;
    of_noise.a = on_inputs_;
    of_noise.c = noise = room('n', draws, first->c.cols);
    noisy = first->c;
    all = {*first, of_noise};
    program.erase(program.begin());
  }
  const Matrix clean = room('c', noisy.rows, noisy.cols);
  const Matrix sum = room('s', output.rows, output.cols);
  all += {copy(clean, noisy), fill(sum, 0)};
  for (int draw = 0; draw < draws; ++draw) {
    all.emplace_back(add(noisy, clean, noise.row_range(draw, 1)));
    for (const auto& [name, rows] : biases_)
      all.emplace_back(copy(w_[name], rows.row_range(draw, 1)));
    all += program;
    all += {clamp(output, output, {.low = 0}), add(sum, sum, output)};
  }
  return all += {affine(output, sum, 1 / static_cast<float>(draws))};
}

}  // namespace evs
