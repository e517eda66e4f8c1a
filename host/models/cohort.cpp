#include "host/models/model.h"

namespace evs {
namespace {

template <class T>
std::future<T> ready(T value) {
  std::promise<T> promise;
  promise.set_value(std::move(value));
  return promise.get_future();
}

}  // namespace

std::future<std::vector<Metrics>> Cohort::begin_epoch(int epoch, bool validate) {
  return ready(advance(epoch, validate));
}

std::future<std::vector<CheckedState>> Cohort::begin_checkpoint(int members) {
  std::vector<CheckedState> states(members);
  for (int member = 0; member < members; ++member) states[member].tensors = state(member);
  return ready(std::move(states));
}

}  // namespace evs
