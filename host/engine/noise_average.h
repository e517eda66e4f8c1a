#pragma once

#include "host/engine/workspace.h"

namespace evs {

/// Draws of a model's noise that are the same for every input, and so act as changes of its biases.
struct NoiseDraws {
  Array on_inputs;  ///< [draws, inputs]
  Tensors biases;   ///< [draws, units] in place of each of these tensors
};

/// Turns a program that encodes into one that gives firing rates: its rectified responses, averaged
/// over the draws.
class NoiseAverage {
 public:
  /// The workspace must outlive it, and serve nothing else.
  NoiseAverage(Workspace& w, const NoiseDraws& draws);

  /// The result leaves the rates in `output`, whose rows are those that `program` works on.
  Program around(Program program, const Matrix& output);

 private:
  /// The same memory for the same purpose and width.
  Matrix room(char purpose, int rows, int cols);

  Workspace& w_;
  Matrix on_inputs_;
  std::map<std::string, Matrix> biases_;
  std::map<std::pair<char, int>, Matrix> rooms_;
};

}  // namespace evs
