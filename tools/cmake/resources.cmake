# Compiles the presets, the report's page and the Slurm script into the library.
# Sets `resources_source`.

file(GLOB resources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} configs/*.json host/report/page/*
  host/runs/sweep/*.sbatch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${resources})

set(entries "")
foreach(resource IN LISTS resources)
  file(READ ${resource} text)
  string(APPEND entries "      {\"${resource}\", R\"evs_resource(${text})evs_resource\"},\n")
endforeach()

set(resources_source ${PROJECT_BINARY_DIR}/resources.cpp)
file(CONFIGURE OUTPUT ${resources_source} @ONLY CONTENT [[
#include "host/io/resources.h"

const std::map<std::string_view, std::string_view>& evs::resources() {
  static const std::map<std::string_view, std::string_view> all{
@entries@  };
  return all;
}
]])
