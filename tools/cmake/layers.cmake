# Each folder of host/ is a layer, and is compiled by itself. It sees its own headers and those of
# the layers that were added before it, and no others, so an include against the order does not
# compile. A folder of links in the build tree gives each layer its include path.

set(layer_headers "")

function(evs_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;LINK")
  get_filename_component(name ${folder} NAME)
  get_filename_component(parent ${folder} DIRECTORY)
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  list(APPEND layer_headers ${view})
  set(layer_headers ${layer_headers} PARENT_SCOPE)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/kernels/cuda/[^/]*$|/kernels/cuda/fused/|/host/cli/[^/]*$")
  add_library(evs_${name} OBJECT ${sources} ${layer_SOURCES})
  target_include_directories(evs_${name} PRIVATE ${layer_headers} ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(evs_${name} PROPERTIES UNITY_BUILD ${EVS_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(evs_${name} PRIVATE Eigen3::Eigen fmt::fmt ${layer_LINK})
endfunction()

# Puts those layers into a library, whose users see only include/.
function(evs_collect library)
  foreach(name IN LISTS ARGN)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:evs_${name}>)
  endforeach()
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endfunction()
