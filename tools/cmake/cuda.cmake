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
  if(EXISTS /proc/driver/nvidia/version)
    message(NOTICE "This machine has an NVIDIA GPU. To use it, install the CUDA toolkit from "
      "https://developer.nvidia.com/cuda-downloads, put nvcc on the PATH and build again.")
  endif()
  return()
endif()

# The last entry also embeds PTX, which newer GPUs compile for themselves.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;86-real;89-real;90" CACHE STRING "GPU architectures")
enable_language(CUDA)
# Debian 12's CMake, if told that 3.25 is required, fails on toolkits that no longer have nvToolsExt.
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit 12.0 REQUIRED)

string(REPLACE "-real" "" architectures "${CMAKE_CUDA_ARCHITECTURES}")
string(REPLACE ";" ", sm_" architectures "${architectures}")
set(cuda_build "CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}: sm_${architectures}")

file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS kernels/cuda/*.cu kernels/cuda/*.cpp)
file(GLOB host_side CONFIGURE_DEPENDS kernels/cuda/*.cpp kernels/cuda/fused/*.cpp)
file(GLOB plain_kernels CONFIGURE_DEPENDS kernels/cuda/*.cu)
file(GLOB fused_kernels CONFIGURE_DEPENDS kernels/cuda/fused/*.cu)
# nvcc reads its own headers again for each file and architecture, which takes longer than most
# kernels do. CMake 3.25 joins only C and C++ files by itself.
if(EVS_UNITY)
  foreach(group IN ITEMS plain_kernels fused_kernels)
    list(TRANSFORM ${group} REPLACE "(.+)" "#include \"\\1\"\n")
    string(JOIN "" lines ${${group}})
    set(${group} ${PROJECT_BINARY_DIR}/${group}.cu)
    file(CONFIGURE OUTPUT ${${group}} CONTENT "${lines}" @ONLY)
  endforeach()
endif()
add_library(evs_cuda_gpu MODULE ${fused_kernels} ${plain_kernels} ${host_side})
target_link_libraries(evs_cuda_gpu PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cufft CUDA::nvtx3)
target_include_directories(evs_cuda_gpu PRIVATE ${PROJECT_BINARY_DIR}/layers/kernels)
target_link_options(evs_cuda_gpu PRIVATE LINKER:--no-undefined)

# CMake 3.25 passes nvcc no flag for C++20, so it is given by hand.
set_target_properties(evs_cuda_gpu PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED OFF)
set(nvcc_options -std=c++20 -lineinfo -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
if(EVS_WERROR)
  list(APPEND nvcc_options -Werror=all-warnings)
endif()
target_compile_options(evs_cuda_gpu PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")

# Beside FP16 factors, neither numbers below 1e-38 nor the last bit of a quotient or a root are
# worth their instructions.
set_source_files_properties(${fused_kernels} PROPERTIES
  COMPILE_OPTIONS "--ftz=true;--prec-div=false;--prec-sqrt=false")
