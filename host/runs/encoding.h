#pragma once

// What `encode` is given: patches, signals or a picture, in a file or in memory.

#include "host/fit/model_encoder.h"
#include "host/io/input.h"
#include "host/runs/summary.h"

namespace evs {

enum class InputIs : uint8_t {
  kEither,  ///< an array is patches if its shape allows that, and its values do not forbid it
  kPicture,
};

struct OpenInput {
  RowSource rows;
  std::optional<Planes> picture;  ///< if it is one: prepared as the run's own images were
  std::vector<std::string> notes;
};

/// Throws InputError, naming the input. A run on ready patches has no way to prepare a picture,
/// and takes one only as it is.
OpenInput open_for_encoding(const Input& input, const Summary& run, InputIs kind,
                            Preparation preparation);

/// Returns the notes of the input and of the encoder.
std::vector<std::string> encode_input(ModelEncoder& encoder, const OpenInput& input,
                                      const EncodeOptions& options, ArraySink& out);

/// The input as the model gets it: patches after any transform, or the whole prepared picture.
Array as_prepared(const OpenInput& input, const Model& model);

/// What a user of this run's responses should know.
std::vector<std::string> remarks_on_result(const Summary& summary);

}  // namespace evs
