cmake_minimum_required(VERSION 3.16)
project(print_hash CXX)

include(../../../cmake/Gainsmith.cmake)
gainsmith_add_header(my_gain MODEL "${MODEL}")

add_executable(print_hash print_hash.cpp)
target_link_libraries(print_hash PRIVATE my_gain)
