# gainsmith_add_header(<name> MODEL <model.safetensors>)
#
# Adds the interface library <name>. A target that links it can `#include "<name>.cuh"`, whose
# namespace is <name>. The build exports that header again whenever the model or gainsmith changes.
# GAINSMITH_EXECUTABLE names the program, if it is not on PATH.

include_guard(GLOBAL)

function(gainsmith_add_header name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL" "")
  if(NOT arg_MODEL OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: gainsmith_add_header(<name> MODEL <model.safetensors>)")
  endif()
  find_program(GAINSMITH_EXECUTABLE gainsmith DOC "The gainsmith program")
  if(NOT GAINSMITH_EXECUTABLE)
    message(FATAL_ERROR "gainsmith is not on PATH: install it, or set GAINSMITH_EXECUTABLE")
  endif()

  get_filename_component(model "${arg_MODEL}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/gainsmith/${name}")
  set(header "${folder}/${name}.cuh")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${GAINSMITH_EXECUTABLE}" export "${model}" --name "${name}" --out "${header}"
    DEPENDS "${model}" "${GAINSMITH_EXECUTABLE}"
    COMMENT "Exporting ${name}.cuh"
    VERBATIM)
  add_custom_target(${name}_header DEPENDS "${header}")

  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}_header)
  target_include_directories(${name} INTERFACE "${folder}")
  target_compile_features(${name} INTERFACE cxx_std_17)
endfunction()
