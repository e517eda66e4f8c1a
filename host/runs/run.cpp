#include "evs/run.h"

#include "evs/error.h"
#include "host/runs/encoding.h"
#include "host/runs/stored_model.h"

namespace evs {

Array read_fields(const fs::path& run, const std::string& layer) {
  const RunFolder folder(run);
  const std::string& name = layer_named(read_finished_summary(folder).config, layer).fields;
  if (name.empty()) throw InputError("the layer " + layer + " has no fields");
  return folder.read_fields(name);
}

Array encode(const fs::path& run, const Array& patches, const std::string& layer,
             const Compute& compute, Preparation preparation) {
  return encode_with_notes(RunFolder(run), patches, layer, compute, preparation).responses;
}

}  // namespace evs
