# The Python package. pip builds it through scikit-build-core, which sets SKBUILD. Otherwise it is
# laid out in build/python, from where it can be imported as it stands.

find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
evs_need(Python_FOUND python3-dev)
evs_refuse_missing()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB python_sources CONFIGURE_DEPENDS host/python/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE ${python_sources})
target_link_libraries(_native PRIVATE evs_internal)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(_native PROPERTIES UNITY_BUILD ${EVS_UNITY})

if(NOT SKBUILD)
  set(package ${PROJECT_BINARY_DIR}/python/evs_cuda)
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/../..)
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS host/python/evs_cuda/*.py)
  foreach(module IN LISTS modules)
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
  return()
endif()

# The package brings its own C++ library, since the one that Python has loaded may be older.
foreach(target IN ITEMS _native evs_cuda evs_cuda_gpu)
  if(TARGET ${target})
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
  endif()
endforeach()
install(TARGETS _native evs_cuda DESTINATION evs_cuda)
install(PROGRAMS host/python/command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME evs_cuda)
if(has_cuda)
  # NVIDIA's wheels for CUDA 13, and those for CUDA 12, come before the system's libraries.
  set_property(TARGET evs_cuda_gpu PROPERTY INSTALL_RPATH $ORIGIN/../nvidia/cu13/lib
    $ORIGIN/../nvidia/cublas/lib $ORIGIN/../nvidia/cufft/lib /usr/local/cuda/lib64)
  install(TARGETS evs_cuda_gpu DESTINATION evs_cuda)
endif()
