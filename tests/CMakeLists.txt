find_package(GTest REQUIRED)

# Runs on the CPU, and on a GPU where there is one.
file(GLOB test_sources CONFIGURE_DEPENDS host/*.cpp kernels/*.cpp)
add_executable(evs_tests ${test_sources})
target_link_libraries(evs_tests PRIVATE evs GTest::gmock GTest::gtest_main)
add_test(NAME unit COMMAND evs_tests --gtest_brief=1)

if(NOT has_cuda)
  add_test(NAME emulator COMMAND sh -c "echo 'The emulator needs the CUDA toolkit.'; exit 77")
  set_tests_properties(emulator PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_subdirectory(simt)
