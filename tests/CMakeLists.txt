find_package(GTest REQUIRED)

# Runs on the CPU, and on a GPU where there is one.
file(GLOB test_sources CONFIGURE_DEPENDS host/*.cpp kernels/*.cpp)
add_executable(evs_tests ${test_sources})
target_link_libraries(evs_tests PRIVATE evs GTest::gmock GTest::gtest_main)

if(has_cuda)
  add_subdirectory(simt)
endif()

# The example is built here too, so that it is linted. A test builds it against an installed copy.
add_executable(evs_example ../docs/example/example.cpp)
target_link_libraries(evs_example PRIVATE evs)

# Likewise only to be compiled and linted: tools/fuzz links it with libFuzzer.
add_library(evs_fuzzer OBJECT fuzz/fuzzer.cpp)
target_link_libraries(evs_fuzzer PRIVATE evs)
