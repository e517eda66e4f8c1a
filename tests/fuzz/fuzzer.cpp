#include <unistd.h>

#include "tests/fuzz/parsers.h"

namespace {

evs::fs::path scratch() { return "scratch-" + std::to_string(getpid()); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  int number = 0;
  for (const std::string& example : evs::fuzz::examples(scratch())) {
    evs::write_file("corpus/example-" + std::to_string(number++), example);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  evs::fuzz::accepts({data, size}, scratch());
  return 0;
}
// NOLINTEND(readability-identifier-naming)
