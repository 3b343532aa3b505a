cmake_minimum_required(VERSION 3.22)
project(lanewise VERSION 0.2.0 LANGUAGES C CXX)

option(LANEWISE_CUDA "Build the CUDA back end where nvcc is found" ON)
option(LANEWISE_FILES "Build the file formats, which the command and the Python module need" ON)
option(LANEWISE_MPI "Let several processes share a job where MPI is found" ON)
option(LANEWISE_TESTS "Build the tests, examples and benchmarks" OFF)
option(LANEWISE_PYTHON "Build the Python module where nanobind is found" OFF)
option(LANEWISE_WERROR "Treat compiler warnings as errors" OFF)
option(LANEWISE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(LANEWISE_ONLY_TARGET "" CACHE STRING "On x86-64, build the kernels for just one of sse4, avx2 and avx512")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Dependencies)
include(LaneTargets)

add_subdirectory(src)
include(LanesInterface)
if(LANEWISE_FILES)
  add_subdirectory(cli)
endif()

if(LANEWISE_PYTHON)
  add_subdirectory(python)
endif()

if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

if(LANEWISE_SANITIZE)
  include(QuickSanitizers)
endif()

include(Install)
