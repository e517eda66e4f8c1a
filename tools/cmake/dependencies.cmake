# What the library links to. It is installed too, for projects that use find_package(evs).

set(evs_missing "")

# Notes the Debian package that provides something, if that was not found.
macro(evs_need found package)
  if(NOT ${found})
    list(APPEND evs_missing ${package})
  endif()
endmacro()

macro(evs_find package name)
  find_package(${name} ${ARGN})
  evs_need(${name}_FOUND ${package})
endmacro()

# The arguments are pairs of a pkg-config module and its package.
macro(evs_find_modules target)
  set(evs_pairs ${ARGN})
  set(evs_modules "")
  while(evs_pairs)
    list(POP_FRONT evs_pairs evs_module evs_package)
    list(APPEND evs_modules ${evs_module})
    pkg_check_modules(evs_${evs_module} QUIET ${evs_module})
    evs_need(evs_${evs_module}_FOUND ${evs_package})
  endwhile()
  pkg_check_modules(${target} QUIET IMPORTED_TARGET ${evs_modules})
endmacro()

macro(evs_refuse_missing)
  if(evs_missing)
    list(JOIN evs_missing " " evs_names)
    message(FATAL_ERROR "evs_cuda needs system packages that are missing or too old. "
      "On Debian or Ubuntu, install them with\n  sudo apt install ${evs_names}\n")
  endif()
endmacro()

evs_find(libboost-dev Boost CONFIG QUIET)
evs_find(libeigen3-dev Eigen3 3.4 NO_MODULE QUIET)
evs_find(libfmt-dev fmt QUIET)
evs_find(libgif-dev GIF 5)
evs_find(libjpeg-dev JPEG)
evs_find(nlohmann-json3-dev nlohmann_json QUIET)
find_package(OpenMP REQUIRED COMPONENTS CXX)  # it comes with GCC
evs_find(pkg-config PkgConfig)
evs_find(libpng-dev PNG)
evs_find(libtiff-dev TIFF 4.5)
evs_find_modules(arrays hdf5 libhdf5-dev libzip libzip-dev matio libmatio-dev zlib zlib1g-dev)
evs_find_modules(pictures lcms2 liblcms2-dev libexif libexif-dev libwebpdemux libwebp-dev
  netpbm libnetpbm-dev stb libstb-dev)
evs_find_modules(xxhash libxxhash libxxhash-dev)
# Debian's package file for oneDNN demands OpenCL's headers, which nothing here uses.
find_library(DNNL_LIBRARY dnnl)
find_path(DNNL_INCLUDE_DIR dnnl.h)
evs_need(DNNL_INCLUDE_DIR libdnnl-dev)
if(PROJECT_NAME STREQUAL evs_cuda)  # only the program parses arguments
  evs_find(libcli11-dev CLI11 QUIET)
endif()
evs_refuse_missing()

if(NOT TARGET evs::dnnl)
  add_library(evs::dnnl UNKNOWN IMPORTED)
  set_target_properties(evs::dnnl PROPERTIES
    IMPORTED_LOCATION ${DNNL_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${DNNL_INCLUDE_DIR})
endif()
