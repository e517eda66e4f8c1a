#pragma once

// The only inline PTX. Under g++ the emulator implements the same functions. All 32 lanes of a
// warp must call the first three together, and the last.

#include "kernels/cuda/launch.cuh"

namespace evs::cuda {

/// A lane's share of four 8 x 8 matrices of halves. Of each, lane l holds the elements 2 (l % 4)
/// and the next of row l / 4. As a 16 x 16 tile, they are top left, bottom left, top right and
/// bottom right.
struct alignas(16) Fragment {
  uint32_t words[4];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

/// The same share of a tile of floats, with two elements in place of each word.
struct Accumulator {
  float sums[8] = {};  // NOLINT(modernize-avoid-c-arrays)
};

#ifndef __CUDACC__

/// c += a b'
void multiply_add(Accumulator& c, const Fragment& a, const Fragment& b);
/// Lanes 8 m to 8 m + 7 give the rows of matrix m, which are 16 bytes of shared memory each.
Fragment load_matrices(const void* row, bool transpose_each);
Fragment transpose_each_matrix(const Fragment& fragment);
/// 16 bytes. They have arrived once this thread has called wait_for_copies().
void copy_async(void* to_shared, const void* from_global);
void wait_for_copies();
/// Waits until the stream's previous kernel has ended, and only then lets the next one start. So
/// before this call a kernel may read what older kernels wrote, and may write nothing.
void wait_for_previous_kernel();
void* dynamic_shared_memory();

#else

#if __CUDA_ARCH__ >= 800
#define EVS_FROM_SM80(...) asm volatile(__VA_ARGS__)
#else
#define EVS_FROM_SM80(...) __trap()  // older GPUs are never given these kernels
#endif

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

__device__ inline void multiply_add(Accumulator& c, const Fragment& a, const Fragment& b) {
  for (int half = 0; half < 2; ++half) {
    [[maybe_unused]] float* sums = c.sums + 4 * half;
    EVS_FROM_SM80(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" : "+f"(sums[0]),
        "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) : "r"(a.words[0]), "r"(a.words[1]),
        "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[half]), "r"(b.words[half + 2]));
  }
}

__device__ inline Fragment load_matrices(const void* row, bool transpose_each) {
  Fragment f;
  if (transpose_each) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
  return f;
}

__device__ inline Fragment transpose_each_matrix(const Fragment& fragment) {
  Fragment f;
  for (int m = 0; m < 4; ++m) {
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;"
                 : "=r"(f.words[m])
                 : "r"(fragment.words[m]));
  }
  return f;
}

__device__ inline void copy_async(void* to_shared, const void* from_global) {
  EVS_FROM_SM80("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to_shared)),
                "l"(__cvta_generic_to_global(from_global)) : "memory");
}

__device__ inline void wait_for_copies() { EVS_FROM_SM80("cp.async.wait_all;" :: : "memory"); }

__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

__device__ inline void* dynamic_shared_memory() {
  extern __shared__ Fragment memory[];
  // The shuffle keeps the address in a register. Otherwise sm_90 code works it out again, from a
  // slow special register, before every load.
  return __cvta_shared_to_generic(__shfl_sync(kAllLanes, shared_address(memory), 0));
}

#undef EVS_FROM_SM80
#endif

}  // namespace evs::cuda
