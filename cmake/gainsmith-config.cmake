# What `find_package(gainsmith)` reads, with the folder of `gainsmith headers` in CMAKE_PREFIX_PATH.
#
#   find_package(gainsmith REQUIRED COMPONENTS kokkos)
#   add_executable(trigger trigger.cpp)
#   gainsmith_use_layer(trigger kokkos)
#
# Each component is a back end of the layer, and sets gainsmith_<back end>_FOUND. `gainsmith::headers` is the C++ alone,
# and gainsmith_FOLDER holds tables.bin. Gainsmith.cmake adds `gainsmith_add_header`.

cmake_policy(VERSION 3.21)
get_filename_component(gainsmith_FOLDER "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
include("${CMAKE_CURRENT_LIST_DIR}/Gainsmith.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/layers.cmake")

if(NOT TARGET gainsmith::headers)
  add_library(gainsmith::headers INTERFACE IMPORTED)
  target_include_directories(gainsmith::headers INTERFACE "${gainsmith_FOLDER}/include")
  target_compile_features(gainsmith::headers INTERFACE cxx_std_17)
  # By default icpx reorders arithmetic, which changes a network's bits.
  target_compile_options(gainsmith::headers INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>)
endif()

foreach(_gainsmith_layer IN LISTS gainsmith_FIND_COMPONENTS)
  if(NOT _gainsmith_layer IN_LIST gainsmith_LAYERS)
    list(JOIN gainsmith_LAYERS ", " _gainsmith_known)
    message(FATAL_ERROR "gainsmith has no back end `${_gainsmith_layer}`. It has ${_gainsmith_known}.")
  endif()
  set(gainsmith_${_gainsmith_layer}_FOUND TRUE)
  if(NOT TARGET gainsmith::${_gainsmith_layer})
    _gainsmith_find_layer(${_gainsmith_layer})
  endif()
  if(gainsmith_FIND_REQUIRED_${_gainsmith_layer} AND NOT gainsmith_${_gainsmith_layer}_FOUND)
    set(gainsmith_FOUND FALSE)
    string(APPEND gainsmith_NOT_FOUND_MESSAGE "The back end ${_gainsmith_layer} needs ${gainsmith_${_gainsmith_layer}_NEEDS}. ")
  endif()
endforeach()
