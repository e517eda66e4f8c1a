cmake_minimum_required(VERSION 4.4)

file(STRINGS include/evs/version.h version_line REGEX "kVersion")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(evs_cuda VERSION ${version} LANGUAGES NONE)
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
  message(FATAL_ERROR "evs_cuda needs GCC 16 or later. docs/install.md says where to get it.")
endif()
enable_language(C CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "evs_cuda needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in CXX, and configure with --fresh.")
endif()

option(EVS_CUDA "Build the CUDA module if the toolkit is found" ON)
option(EVS_PYTHON "Build the Python package, for which Python_EXECUTABLE must have nanobind" OFF)
option(EVS_TESTS "Build the tests and the CUDA emulator" OFF)
option(EVS_UNITY "Compile each folder as one file: faster at first, slower after an edit" ON)
option(EVS_WERROR "Treat warnings and register spills as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
# Host code gains nothing from -O3 but compile time; the CPU kernels ask for it themselves.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The program finds its modules through its run path. One that is rewritten at installation is
# padded with empty entries, which stand for the current folder, so the build has the final one.
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)
set(warnings -Wall -Wextra -Wshadow -Wno-missing-braces -Wno-missing-field-initializers
  $<$<BOOL:${EVS_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

include(tools/cmake/dependencies.cmake)

# Our own threads share the work; Eigen's would multiply them and change the order of sums.
add_compile_definitions(EIGEN_DONT_PARALLELIZE)

include(tools/cmake/cuda.cmake)
include(tools/cmake/resources.cmake)

include(tools/cmake/layers.cmake)

# The core works in memory. It has no files, codecs, signal handlers or printing.
evs_layer(kernels LINK evs::dnnl OpenMP::OpenMP_CXX)
# Neither flag changes a result. They let the compiler vectorise square roots and comparisons.
target_compile_options(evs_kernels PRIVATE -O3 -fno-math-errno -fno-trapping-math)
set_target_properties(evs_kernels PROPERTIES UNITY_BUILD OFF)
evs_layer(host/base LINK PkgConfig::xxhash)
evs_layer(host/config)
evs_layer(host/engine)
evs_layer(host/data)
evs_layer(host/analysis LINK Boost::headers)
evs_layer(host/models)
evs_layer(host/fit)
add_library(evs_core STATIC)
target_link_libraries(evs_core PRIVATE fmt::fmt evs::dnnl OpenMP::OpenMP_CXX PkgConfig::xxhash ${CMAKE_DL_LIBS})
evs_collect(evs_core kernels base config engine data analysis models fit)

# The library adds files, reports and the folders of runs.
set(formats nlohmann_json::nlohmann_json GIF::GIF JPEG::JPEG PNG::PNG TIFF::TIFF PkgConfig::arrays PkgConfig::pictures)
evs_layer(host/io SOURCES ${resources_source} LINK ${formats})
evs_layer(host/report LINK Boost::headers nlohmann_json::nlohmann_json PNG::PNG)
evs_layer(host/runs LINK nlohmann_json::nlohmann_json)
add_library(evs STATIC)
target_link_libraries(evs PUBLIC evs_core PRIVATE ${formats})
evs_collect(evs io report runs)

# The benchmark and the self-test, which the program and the tests share.
evs_layer(host/cli LINK nlohmann_json::nlohmann_json)
add_library(evs_internal INTERFACE)
target_include_directories(evs_internal INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(evs_internal INTERFACE evs Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json)

file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.cpp)
add_executable(evs_cuda ${cli_sources})
target_link_libraries(evs_cuda PRIVATE evs_cli evs_internal CLI11::CLI11)
target_compile_definitions(evs_cuda PRIVATE EVS_CUDA_BUILD="${cuda_build}")
set_target_properties(evs_cuda PROPERTIES UNITY_BUILD ${EVS_UNITY})

if(EVS_PYTHON)
  include(tools/cmake/python.cmake)
endif()
if(NOT SKBUILD)
  include(tools/cmake/install.cmake)
endif()

if(EVS_TESTS)
  add_subdirectory(tests)
endif()
