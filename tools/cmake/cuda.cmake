# The CUDA back end: a module that the program loads only on a machine with a GPU.
# Sets `has_cuda`, `cuda_sources` and `cuda_build`, which --version prints.

set(has_cuda OFF)
if(EVS_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(has_cuda ON)
  else()
    unset(CMAKE_CUDA_COMPILER CACHE)  # so that a toolkit installed later is found
  endif()
endif()

if(NOT has_cuda)
  set(cuda_build "CPU only")
  message(STATUS "No CUDA toolkit in use: this build is CPU-only")
  find_program(nvcc nvcc NO_CACHE)
  if(EVS_CUDA AND nvcc)
    message(NOTICE "${nvcc} cannot compile a test program, so this build is CPU-only. If it does "
      "not know your GCC, name an older one for it alone, as in CUDAHOSTCXX=g++-14.")
  elseif(EXISTS /proc/driver/nvidia/version)
    message(NOTICE "This machine has an NVIDIA GPU. To use it, install the CUDA toolkit from "
      "https://developer.nvidia.com/cuda-downloads, put nvcc on the PATH and build again.")
  endif()
  return()
endif()

# The last entry also embeds PTX, which newer GPUs compile for themselves.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;86-real;89-real;90" CACHE STRING "GPU architectures")
enable_language(CUDA)
# nvcc's host compiler may be older than the one that links, whose C++ library must be the one found.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
find_package(CUDAToolkit 12.0 REQUIRED)

string(REPLACE "-real" "" architectures "${CMAKE_CUDA_ARCHITECTURES}")
string(REPLACE ";" ", sm_" architectures "${architectures}")
set(cuda_build "CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}: sm_${architectures}")

file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS kernels/cuda/*.cu kernels/cuda/*.cpp)
file(GLOB host_side CONFIGURE_DEPENDS kernels/cuda/*.cpp kernels/cuda/fused/*.cpp)
file(GLOB plain_kernels CONFIGURE_DEPENDS kernels/cuda/*.cu)
file(GLOB fused_kernels CONFIGURE_DEPENDS kernels/cuda/fused/*.cu)

# nvcc 13.0 stops at C++20, so the headers that kernels include must keep to that.
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(nvcc_options -lineinfo -Xptxas=--warn-on-spills,--warn-on-local-memory-usage
  $<$<BOOL:${EVS_WERROR}>:-Werror=all-warnings>)

# nvcc reads its own headers again for each file, which takes longer than most kernels do.
function(evs_kernels name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${EVS_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/layers/kernels)
  target_compile_options(${name} PRIVATE ${nvcc_options})
  target_link_libraries(evs_cuda_gpu PRIVATE ${name})
endfunction()

add_library(evs_cuda_gpu MODULE ${host_side})
target_link_libraries(evs_cuda_gpu PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cufft CUDA::nvtx3)
target_include_directories(evs_cuda_gpu PRIVATE ${PROJECT_BINARY_DIR}/layers/kernels)
target_link_options(evs_cuda_gpu PRIVATE LINKER:--no-undefined)
evs_kernels(evs_cuda_gpu_plain ${plain_kernels})
evs_kernels(evs_cuda_gpu_fused ${fused_kernels})
# Beside FP16 factors, neither numbers below 1e-38 nor the last bit of a quotient or a root are
# worth their instructions.
target_compile_options(evs_cuda_gpu_fused PRIVATE --ftz=true --prec-div=false --prec-sqrt=false)
