find_package(GTest REQUIRED)

# Runs on the CPU, and on a GPU where there is one.
file(GLOB test_sources CONFIGURE_DEPENDS host/*.cpp kernels/*.cpp)
add_executable(evs_tests ${test_sources})
target_link_libraries(evs_tests PRIVATE evs_cli evs_internal GTest::gmock GTest::gtest_main)
set_target_properties(evs_tests PROPERTIES UNITY_BUILD ${EVS_UNITY} UNITY_BUILD_BATCH_SIZE 0)

if(has_cuda)
  add_subdirectory(simt)
endif()

# The examples are built here too, so that they are linted. A test builds them against an installed
# copy.
add_library(evs_examples OBJECT ../docs/example/in_folders.cpp ../docs/example/in_memory.cpp)
target_link_libraries(evs_examples PRIVATE evs)

# Likewise only to be compiled and linted: tools/fuzz links it with libFuzzer.
add_library(evs_fuzzer OBJECT fuzz/fuzzer.cpp)
target_link_libraries(evs_fuzzer PRIVATE evs_internal)
