# What the library links to. It is installed too, for projects that use find_package(evs).

find_package(Boost REQUIRED CONFIG)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(GIF 5 REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
pkg_check_modules(arrays REQUIRED IMPORTED_TARGET hdf5 libzip matio zlib)
pkg_check_modules(pictures REQUIRED IMPORTED_TARGET lcms2 libexif libwebpdemux netpbm stb)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Debian's package file for oneDNN demands OpenCL's headers, which nothing here uses.
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
if(NOT TARGET evs::dnnl)
  add_library(evs::dnnl UNKNOWN IMPORTED)
  set_target_properties(evs::dnnl PROPERTIES
    IMPORTED_LOCATION ${DNNL_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${DNNL_INCLUDE_DIR})
endif()
