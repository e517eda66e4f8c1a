find_package(GTest REQUIRED)

# Runs on the CPU, and on a GPU where there is one.
file(GLOB test_sources CONFIGURE_DEPENDS host/*.cpp kernels/*.cpp)
add_executable(evs_tests ${test_sources})
target_link_libraries(evs_tests PRIVATE evs GTest::gmock GTest::gtest_main)

if(has_cuda)
  add_subdirectory(simt)
endif()
