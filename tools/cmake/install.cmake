# cmake --install, find_package(evs), and the packages that cpack makes.

include(CMakePackageConfigHelpers)

set(modules lib/evs_cuda)
set_property(TARGET evs_cuda APPEND PROPERTY INSTALL_RPATH $ORIGIN/../${modules})
target_compile_features(evs_core INTERFACE cxx_std_23)
target_link_options(evs_core INTERFACE $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${modules}>)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS evs_cuda DESTINATION bin)
set_target_properties(evs_core PROPERTIES EXPORT_NAME core)
install(TARGETS evs evs_core EXPORT evs_targets DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/evs DESTINATION include)
install(EXPORT evs_targets NAMESPACE evs:: DESTINATION lib/cmake/evs)
write_basic_package_version_file(evsConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES tools/cmake/evsConfig.cmake tools/cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/evsConfigVersion.cmake DESTINATION lib/cmake/evs)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/evs_cuda)
install(DIRECTORY docs DESTINATION share/doc/evs_cuda)
if(has_cuda)
  install(TARGETS evs_cuda_gpu DESTINATION ${modules} COMPONENT gpu)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The evs_cuda project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Learns the early visual system from natural images")
set(CPACK_PACKAGE_DESCRIPTION "Trains, measures and compares models of the retina and V1.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# The GPU module is a package of its own, so that the program never depends on CUDA's libraries.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME evs-cuda)
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_GPU_PACKAGE_NAME evs-cuda-gpu)
set(CPACK_DEBIAN_GPU_PACKAGE_DEPENDS "evs-cuda (= ${PROJECT_VERSION})")
include(CPack)
