#pragma once

// What each command does, once its arguments are parsed. Each returns the exit status.

#include <string>

#include "evs/train.h"

namespace evs::cli {

struct Arguments {
  TrainOptions train;  ///< also the options that other commands share with it
  bool quiet = false;
  std::vector<std::string> inputs;
  std::string run;
  std::string input;
  std::string layer;
  std::string out;
};

int train(const Arguments& args);
int patches(const Arguments& args);
int encode(const Arguments& args);
int analyze(const Arguments& args);
int presets(const Arguments& args);
int settings(const Arguments& args);
int devices(const Arguments& args);
int selftest(const Arguments& args);

}  // namespace evs::cli
