# System libraries. Nothing is vendored or downloaded, and one message names all that are missing.

set(missing_packages "")

macro(lanewise_require name debian_package)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

# Sets NAME_INCLUDE_DIR.
macro(lanewise_require_header name header debian_package)
  find_path(${name}_INCLUDE_DIR ${header} ${ARGN})
  if(NOT ${name}_INCLUDE_DIR)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

# Sets NAME_LIBRARY too. These libraries' own CMake files are absent, or ask for their tools.
macro(lanewise_require_library name header debian_package)
  lanewise_require_header(${name} ${header} ${debian_package})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_LIBRARY)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  lanewise_require(OpenMP libomp-dev COMPONENTS CXX)
else()
  lanewise_require(OpenMP g++ COMPONENTS CXX)
endif()
lanewise_require(fmt libfmt-dev)
lanewise_require(Eigen3 libeigen3-dev NO_MODULE)
# Only Highway's headers are used: the choice of instruction set is ours.
lanewise_require_header(HIGHWAY hwy/highway.h libhwy-dev)

if(LANEWISE_FILES)
  lanewise_require(CLI11 libcli11-dev CONFIG)
  lanewise_require(ZLIB zlib1g-dev)
  lanewise_require(PNG libpng-dev)
  lanewise_require(HDF5 libhdf5-dev COMPONENTS C)
  lanewise_require(pugixml libpugixml-dev CONFIG)
  lanewise_require_library(zip zip.h libzip-dev)
  lanewise_require_library(matio matio.h libmatio-dev)
  foreach(part dcmdata oflog ofstd)
    lanewise_require_library(${part} dcmtk/dcmdata/dcfilefo.h libdcmtk-dev)
  endforeach()
  # Only the structures and constants of these two formats are used.
  lanewise_require_header(NIFTI nifti1.h libnifti2-dev PATH_SUFFIXES nifti)
  lanewise_require_header(ISMRMRD ismrmrd/ismrmrd.h libismrmrd-dev)
endif()

if(LANEWISE_TESTS)
  lanewise_require(GTest libgtest-dev CONFIG)
  lanewise_require_header(GMOCK gmock/gmock.h libgmock-dev)
endif()

if(SKBUILD)
  lanewise_require(Python python3-dev COMPONENTS Interpreter Development.Module)
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Lanewise needs libraries that are missing. On Debian or Ubuntu, run scripts/setup, or\n"
    "  sudo apt-get install ${missing_packages}")
endif()
