# Sets LANEWISE_WITH_CUDA, and enables the language if so.

set(LANEWISE_WITH_CUDA OFF)
if(NOT LANEWISE_CUDA)
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
find_program(LANEWISE_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin)
if(LANEWISE_NVCC AND NOT CMAKE_CUDA_COMPILER)
  # nvcc refuses a g++ that is newer than itself, so its half of the build takes an older one.
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12)
  if(NOT CMAKE_CUDA_HOST_COMPILER)
    message(FATAL_ERROR "${LANEWISE_NVCC} cannot compile with this machine's g++. Install one that it supports and "
      "name it in CMAKE_CUDA_HOST_COMPILER, or build for the CPU alone with -DLANEWISE_CUDA=OFF.")
  endif()
  set(CMAKE_CUDA_COMPILER ${LANEWISE_NVCC} CACHE FILEPATH "CUDA compiler" FORCE)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Lanewise: nvcc was not found; building for the CPU only")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
if(CUDAToolkit_VERSION VERSION_LESS 12.1)
  message(STATUS "Lanewise: the CUDA back end needs CUDA 12.1; building for the CPU only")
  return()
endif()

set(LANEWISE_WITH_CUDA ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
# The newest that nvcc 13.0 takes.
set(CMAKE_CUDA_STANDARD 20)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
# The older g++'s folder would otherwise come first, with a libstdc++ that lacks what the newer one calls.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
list(FILTER CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
