# The shipped CUDA sources, compiled by the host compiler against the emulator. Never installed.

find_package(Boost REQUIRED CONFIG COMPONENTS context)

set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
set(emulator_sources ${cuda_sources} cublas.cpp cufft.cpp devices.cpp instructions.cpp memory.cpp
  runtime.cpp scheduler.cpp)

add_library(emulator_flags INTERFACE)
target_include_directories(emulator_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(emulator_flags SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
foreach(folder IN LISTS CUDAToolkit_INCLUDE_DIRS)
  if(EXISTS ${folder}/cccl)  # where Thrust lives from CUDA 13
    target_include_directories(emulator_flags SYSTEM INTERFACE ${folder}/cccl)
  endif()
endforeach()
target_compile_definitions(emulator_flags INTERFACE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP NVTX_DISABLE)
# It stands in for what nvcc gives every file.
file(GLOB_RECURSE kernel_files ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
set_source_files_properties(${kernel_files} emulator_test.cpp instructions.cpp noise_test.cpp
  PROPERTIES COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/simt.h")
# Kernels read floats as float4, as CUDA allows.
target_compile_options(emulator_flags INTERFACE -fno-strict-aliasing)
target_link_libraries(emulator_flags INTERFACE Boost::context)

# For `--device emulated`.
add_library(evs_cuda_emulated MODULE ${emulator_sources})
target_link_libraries(evs_cuda_emulated PRIVATE emulator_flags)
target_compile_options(evs_cuda_emulated PRIVATE -O3)
target_link_options(evs_cuda_emulated PRIVATE LINKER:--no-undefined)

file(GLOB emulator_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(evs_emulator_tests ${emulator_sources} ${emulator_tests})
target_link_libraries(evs_emulator_tests PRIVATE emulator_flags evs_cli evs_internal GTest::gmock GTest::gtest_main)
# Thrust binds references to null on purpose. Reading through one is still caught, by ASan.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=null -fno-sanitize-recover=all)
# To catch a use after return, ASan would keep a second stack for each of thousands of fibres.
target_compile_options(evs_emulator_tests PRIVATE ${sanitizers} --param=asan-use-after-return=0 -O1 -g1)
target_link_options(evs_emulator_tests PRIVATE ${sanitizers})
