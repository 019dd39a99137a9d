# The standalone program, as standalone_<back end> for each back end that is found:
#
#   cmake -S standalone -B build && cmake --build build
#
# -DLAYERS="openmp;cuda" builds just these, and fails if one is missing.

cmake_minimum_required(VERSION 3.21)
project(gainsmith_standalone CXX)

set(LAYERS "" CACHE STRING "The back ends to build. By default all that are found.")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(gainsmith_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../cmake")
find_package(Threads REQUIRED)
find_package(gainsmith REQUIRED COMPONENTS ${LAYERS})
if(NOT LAYERS)
  set(LAYERS ${gainsmith_LAYERS})
  find_package(gainsmith REQUIRED OPTIONAL_COMPONENTS ${LAYERS})
endif()

foreach(layer IN LISTS LAYERS)
  if(gainsmith_${layer}_FOUND)
    message(STATUS "Back end ${layer}: found")
    add_executable(standalone_${layer} main.cpp)
    target_link_libraries(standalone_${layer} PRIVATE Threads::Threads)
    target_compile_options(standalone_${layer} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,IntelLLVM>:-fno-math-errno>)
    gainsmith_use_layer(standalone_${layer} ${layer})
  else()
    message(STATUS "Back end ${layer}: left out, since it needs ${gainsmith_${layer}_NEEDS}")
  endif()
endforeach()
