# One consumer of the shipped model, chosen by CONSUMER, since several need a special compiler:
#
#   cmake -S . -B build -DCONSUMER=sycl -DCMAKE_CXX_COMPILER=icpx && cmake --build build

cmake_minimum_required(VERSION 3.21)
project(gainsmith_consumer CXX)

set(CONSUMER serial CACHE STRING "serial, openmp, openmp_target, stdpar, kokkos, sycl, hip or cuda")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(../../cmake/Gainsmith.cmake)
gainsmith_add_header(kalman_gain MODEL ../../models/kalman_gain/model.safetensors)

if(CONSUMER STREQUAL cuda)
  enable_language(CUDA)
  add_executable(consumer cuda.cu)
  target_compile_features(consumer PRIVATE cuda_std_17)
else()
  add_executable(consumer ${CONSUMER}.cpp)
endif()
target_link_libraries(consumer PRIVATE kalman_gain)

if(CONSUMER MATCHES ^openmp)
  find_package(OpenMP REQUIRED)
  target_link_libraries(consumer PRIVATE OpenMP::OpenMP_CXX)
  target_link_options(consumer PRIVATE ${OpenMP_CXX_FLAGS})  # GCC compiles for the device as it links.
elseif(CONSUMER STREQUAL stdpar)
  find_package(TBB REQUIRED)
  target_link_libraries(consumer PRIVATE TBB::tbb)
elseif(CONSUMER STREQUAL kokkos)
  find_package(Kokkos 3.5 QUIET)
  if(Kokkos_FOUND)
    target_link_libraries(consumer PRIVATE Kokkos::kokkos)
  else()  # Debian 12 has it inside Trilinos, with a package file that names a missing folder.
    find_path(KOKKOS_HEADERS Kokkos_Core.hpp PATH_SUFFIXES trilinos REQUIRED)
    find_library(KOKKOS_CORE trilinos_kokkoscore REQUIRED)
    target_include_directories(consumer SYSTEM PRIVATE ${KOKKOS_HEADERS})
    target_link_libraries(consumer PRIVATE ${KOKKOS_CORE})
  endif()
elseif(CONSUMER STREQUAL sycl)
  # By default icpx reorders arithmetic, and SYCL lets a device round a root or a quotient loosely.
  set(sycl -fsycl -fp-model=precise -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)
  target_compile_options(consumer PRIVATE ${sycl})
  target_link_options(consumer PRIVATE ${sycl})
endif()
