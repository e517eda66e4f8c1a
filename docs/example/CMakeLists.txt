cmake_minimum_required(VERSION 4.4)
project(example LANGUAGES CXX)

find_package(evs REQUIRED)

add_executable(in_memory in_memory.cpp)
target_link_libraries(in_memory PRIVATE evs::core)

add_executable(in_folders in_folders.cpp)
target_link_libraries(in_folders PRIVATE evs::evs)
