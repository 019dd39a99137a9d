# A user's project, which knows gainsmith by `find_package` alone. LAYER names its back end.
cmake_minimum_required(VERSION 3.21)
project(outside CXX)

find_package(gainsmith REQUIRED COMPONENTS ${LAYER})
add_executable(primitives primitives.cpp)
gainsmith_use_layer(primitives ${LAYER})
