cmake_minimum_required(VERSION 3.25)

file(STRINGS include/evs/version.h version_line REGEX "kVersion")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(evs_cuda VERSION ${version} LANGUAGES C CXX)

option(EVS_CUDA "Build the CUDA module if the toolkit is found" ON)
option(EVS_TESTS "Build the tests and the CUDA emulator" OFF)
option(EVS_WERROR "Treat warnings and register spills as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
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

set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${EVS_WERROR}>:-Werror>)
list(APPEND warnings $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)  # GCC 12 sees overlaps in std::string
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
include_directories(${PROJECT_SOURCE_DIR} include)

include(tools/cmake/dependencies.cmake)
find_package(CLI11 REQUIRED)

# Our own threads share the work; Eigen's would multiply them and change the order of sums.
add_compile_definitions(EIGEN_DONT_PARALLELIZE)

include(tools/cmake/cuda.cmake)
include(tools/cmake/resources.cmake)

file(GLOB cpu_sources CONFIGURE_DEPENDS kernels/cpu/*.cpp)
# Neither flag changes a result. They let the compiler vectorise square roots and comparisons.
set_source_files_properties(${cpu_sources} PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS host/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "/host/cli/[^/]*$")
add_library(evs STATIC kernels/autoencoder.cpp ${cpu_sources} ${host_sources} ${resources_source})
target_link_libraries(evs
  PUBLIC Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  PRIVATE Boost::headers evs::dnnl ${CMAKE_DL_LIBS} GIF::GIF JPEG::JPEG PNG::PNG TIFF::TIFF
          PkgConfig::arrays PkgConfig::pictures PkgConfig::xxhash)

file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.cpp)
add_executable(evs_cuda ${cli_sources})
target_link_libraries(evs_cuda PRIVATE evs CLI11::CLI11)
target_compile_definitions(evs_cuda PRIVATE EVS_CUDA_BUILD="${cuda_build}")

include(tools/cmake/install.cmake)

if(EVS_TESTS)
  add_subdirectory(tests)
endif()
