// Trains a small ICA on the built-in images, and reads back its filters.

#include <evs/train.h>

#include <iostream>

int main() {
  evs::Observer silent;
  evs::train(
      {.configs = {"ica"}, .settings = {"data.patch_size=6", "train.epochs=2"}, .out = "run"},
      silent);
  const evs::Array filters = evs::read_fields("run", "code");
  std::cout << filters.rows() << " filters of " << filters.cols() << " pixels\n";
}
