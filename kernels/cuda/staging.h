#pragma once

#include <list>

#include "kernels/backend.h"
#include "kernels/cuda/context.h"

namespace evs::cuda {

/// Copies that never make the host wait for a stream. They pass through pinned buffers, which are
/// kept for reuse, since making or freeing one may wait for the whole device.
class Staging {
 public:
  explicit Staging(const Context& context) : context_(context) {}
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  void upload(void* to, const void* from, size_t bytes);
  std::unique_ptr<Download> download(const void* from, size_t bytes);

 private:
  struct Buffer {
    Owner<void*, cudaFreeHost> memory;
    size_t bytes;
    Owner<cudaEvent_t, cudaEventDestroy> copied;  ///< follows its last copy in the stream
    bool lent = false;                            ///< to a Download
  };
  class Arrival;

  Buffer& idle_buffer(size_t bytes);

  const Context& context_;
  std::list<Buffer> buffers_;
};

}  // namespace evs::cuda
