#include "tests/fuzz/parsers.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "host/base/random.h"

namespace evs::fuzz {
namespace {

std::string mutated(std::string text, Random& random) {
  const std::array<std::string, 10> pieces{"-",  "99999999999", "1e999", ",",  "0",
                                           "\"", "nan",         "(",     "[]", "\xFF"};
  for (int edits = 1 + random.below(3); edits > 0; --edits) {
    const size_t at = 1 + random.below(static_cast<int>(text.size()));
    const std::string& piece = pieces[random.below(pieces.size())];
    // Most edits keep the length, or a file's header would be refused for that alone.
    const std::array<size_t, 4> removed{piece.size(), piece.size(), 0, text.size()};
    text.replace(at, removed[random.below(4)], piece);
  }
  return text;
}

TEST(Parsers, RefuseOrSurviveMutatedInput) {
  const fs::path scratch = testing::TempDir() + "evs-parsers-" + std::to_string(getpid());
  Random random({3, 0, Site::kTest});
  for (const std::string& example : examples(scratch)) {
    ASSERT_TRUE(accepts(example, scratch));
    int refused = 0;
    for (int i = 0; i < 1000; ++i) refused += accepts(mutated(example, random), scratch) ? 0 : 1;
    EXPECT_GT(refused, 500);
  }
  fs::remove(scratch);
}

}  // namespace
}  // namespace evs::fuzz
