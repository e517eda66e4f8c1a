#include "host/engine/weights.h"

#include "evs/error.h"
#include "host/base/text.h"

namespace evs {

Slot SlabLayout::reserve(int rows, int cols, int pitch) {
  return {std::exchange(size, size + static_cast<int>(stride_for(rows, pitch))), rows, cols, pitch};
}

Slot SlabLayout::add(const std::string& name, const Slot& slot) {
  return (tensors[name] = {slot, {slot.rows, slot.cols}}).slot;
}

Slot SlabLayout::add_matrix(const std::string& name, int rows, int cols) {
  return add(name, reserve(rows, cols, pitch_for(cols)));
}

Slot SlabLayout::add_vector(const std::string& name, int length) {
  return (tensors[name] = {reserve(1, length, pitch_for(length)), {length}}).slot;
}

Storage storage_for(const Tensors& tensors, const std::vector<std::string>& for_adam) {
  Storage storage;
  for (const auto& [name, tensor] : tensors) {
    SlabLayout& slab = std::ranges::contains(for_adam, name) ? storage.parameters : storage.state;
    const int rows = tensor.shape.size() == 1 ? 1 : tensor.rows();
    const int cols = tensor.shape.size() == 1 ? tensor.rows() : tensor.cols();
    slab.tensors[name] = {slab.reserve(rows, cols, staggered_pitch(rows, cols)), tensor.shape};
  }
  return storage;
}

Weights::Weights(Arena& arena, Storage storage, bool training)
    : backend_(arena.backend()), storage_(std::move(storage)) {
  if (storage_.state.size > 0) state = arena.matrix(1, storage_.state.size);
  if (storage_.parameters.size == 0) return;
  parameters = arena.matrix(1, storage_.parameters.size);
  if (!training) return;
  for (Matrix* slab : {&first_moment, &second_moment, &gradients})
    *slab = arena.matrix(1, parameters.cols);
}

std::vector<Weights::Slab> Weights::slabs(bool with_moments) const {
  std::vector<Slab> all{{&storage_.parameters, "", parameters},
                        {&storage_.state, "", state},
                        {&storage_.parameters, kFirstMoment, first_moment},
                        {&storage_.parameters, kSecondMoment, second_moment}};
  all.resize(with_moments ? 4 : 2);
  std::erase_if(all, [](const Slab& slab) { return slab.values.data == nullptr; });
  return all;
}

Matrix Weights::operator[](const std::string& name) const {
  for (const Slab& slab : slabs(false)) {
    if (slab.layout->tensors.contains(name))
      return slab.layout->tensors.at(name).slot.in(slab.values);
  }
  throw InputError("the stored weights lack a tensor of this model: " + name);
}

Matrix Weights::gradient(const std::string& name) const {
  return storage_.parameters.tensors.at(name).slot.in(gradients);
}

void Weights::put(const Slab& slab, int member, const Tensors& tensors) const {
  std::vector<float> host(slab.layout->size);
  for (const auto& [name, place] : slab.layout->tensors) {
    const auto found = tensors.find(slab.prefix + name);
    if (found == tensors.end() || found->second.shape != place.shape || !found->second.is_whole()) {
      throw InputError(
          fmt::format("the stored weights do not fit the settings: they need {}{} of shape {}",
                      slab.prefix, name, format_shape(place.shape)));
    }
    const Matrix to = place.slot.in({host.data()});
    for (int row = 0; row < to.rows; ++row)
      std::copy_n(found->second.values.data() + int64_t{row} * to.cols, to.cols, to.row(0, row));
  }
  upload(backend_, slab.values.member(member), host.data());
}

void Weights::load(int member, const Tensors& weights) const {
  for (const Slab& slab : slabs(false)) put(slab, member, weights);
}

void Weights::restore(int member, const Tensors& checkpoint) const {
  for (const Slab& slab : slabs(true)) put(slab, member, checkpoint);
}

Array Weights::fetch(const std::string& name, int member) const {
  const Matrix tensor = (*this)[name].member(member);
  Array values({tensor.rows, tensor.cols});
  download(backend_, values.values.data(), tensor);
  return values;
}

std::future<std::vector<Tensors>> Weights::fetch_later(int first, int count,
                                                       bool with_moments) const {
  std::vector<std::pair<Slab, std::unique_ptr<Download>>> copies;
  for (const Slab& slab : slabs(with_moments))
    copies.emplace_back(slab, download_later(backend_, slab.values.member(first), count));
  return std::async(std::launch::deferred, [count, copies = std::move(copies)] {
    std::vector<Tensors> all(count);
    for (const auto& [slab, copy] : copies) {
      const auto* values = static_cast<const float*>(copy->wait());
      for (Tensors& tensors : all) {
        for (const auto& [name, place] : slab.layout->tensors) {
          float* to = (tensors[slab.prefix + name] = Array(place.shape)).values.data();
          for (int row = 0; row < place.slot.rows; ++row)
            to = std::copy_n(values + place.slot.row_range(row, 1).offset, place.slot.cols, to);
        }
        values += slab.values.stride;
      }
    }
    return all;
  });
}

}  // namespace evs
