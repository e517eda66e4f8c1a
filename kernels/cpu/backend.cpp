#include "kernels/cpu/backend.h"

#include <cstring>
#include <new>
#include <utility>

#include "kernels/cpu/bf16.h"
#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

constexpr std::align_val_t kAlignment{256};

void copy_rows(const Copy& copy) {
  for (size_t row = 0; row < copy.rows; ++row) {
    std::memcpy(static_cast<char*>(copy.to) + row * copy.to_pitch,
                static_cast<const char*>(copy.from) + row * copy.from_pitch, copy.row_bytes);
  }
}

class CpuGraph final : public Graph {
 public:
  CpuGraph(Backend& backend, Program program) : backend_(backend), program_(std::move(program)) {}
  void replay() override { backend_.run_all(program_); }

 private:
  Backend& backend_;
  Program program_;
};

class CpuDownload final : public Download {
 public:
  CpuDownload(const std::byte* from, size_t bytes) : bytes_(from, from + bytes) {}
  const void* wait() override { return bytes_.data(); }

 private:
  std::vector<std::byte> bytes_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : team_(threads) {}

  std::shared_ptr<void> allocate(size_t bytes) override {
    void* data = ::operator new(bytes, kAlignment);
    zero(data, bytes);
    return {data, [](void* p) { ::operator delete(p, kAlignment); }};
  }
  void zero(void* data, size_t bytes) override { std::memset(data, 0, bytes); }
  void upload(const Copy& copy) override { copy_rows(copy); }
  void download(const Copy& copy) override { copy_rows(copy); }
  void upload_later(void* to, const void* from, size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  std::unique_ptr<Download> download_later(const void* from, size_t bytes) override {
    return std::make_unique<CpuDownload>(static_cast<const std::byte*>(from), bytes);
  }
  [[nodiscard]] bool reads_host_memory() const override { return true; }

  [[nodiscard]] bool offers(Precision precision) const override {
    return precision == Precision::kFp32 || (precision == Precision::kBf16 && has_bf16());
  }

  void run(const Op& op) override {
    std::visit([this](const auto& o) { cpu::run(o, team_); }, op);
  }
  std::unique_ptr<Graph> record(const Program& program) override {
    return std::make_unique<CpuGraph>(*this, program);
  }
  void wait() override {}

 private:
  ThreadTeam team_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int threads) { return std::make_unique<CpuBackend>(threads); }

}  // namespace evs::cpu
