#pragma once

// The one table of cases that every back end must pass. `evs_cuda selftest` and the tests run it.

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace evs::selftest {

class Trial;

struct Case {
  std::string name;
  std::function<void(Trial&)> run;
  Precision needs = Precision::kFp32;

  [[nodiscard]] bool suits(const Backend& backend) const { return backend.offers(needs); }

  friend std::ostream& operator<<(std::ostream& out, const Case& test) { return out << test.name; }
};

struct Outcome {
  std::string failure;  ///< the first, or empty
  double worst = 0;     ///< the largest error, as a share of its limit
  int comparisons = 0;

  [[nodiscard]] bool passed() const { return failure.empty() && comparisons > 0; }
};

std::vector<Case> operation_cases();
std::vector<Case> evsnet_cases();
std::vector<Case> classic_cases();
std::vector<Case> fused_cases();

inline std::vector<Case> cases() {
  std::vector<Case> all = operation_cases();
  for (Case& one : evsnet_cases()) all.push_back(std::move(one));
  for (Case& one : classic_cases()) all.push_back(std::move(one));
  for (Case& one : fused_cases()) all.push_back(std::move(one));
  return all;
}

/// An exception is a failure too.
Outcome run_case(const Case& test, Backend& backend);

/// After some faults, such as an illegal address, a GPU refuses all further work.
bool still_works(Backend& backend);

}  // namespace evs::selftest
