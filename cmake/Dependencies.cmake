# System libraries. Nothing is vendored or downloaded.

# find_package that names the Debian package to install when it fails.
macro(lanewise_require name debian_package)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "Lanewise needs ${name}: install ${debian_package}, or run scripts/setup.")
  endif()
endmacro()

lanewise_require(OpenMP g++ COMPONENTS CXX)
lanewise_require(fmt libfmt-dev)
lanewise_require(Eigen3 libeigen3-dev NO_MODULE)

# Only Highway's headers are used: the choice of instruction set is ours.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
if(NOT HIGHWAY_INCLUDE_DIR)
  message(FATAL_ERROR "Lanewise needs Highway: install libhwy-dev, or run scripts/setup.")
endif()

if(NOT LANEWISE_FILES)
  return()
endif()

lanewise_require(CLI11 libcli11-dev CONFIG)
lanewise_require(ZLIB zlib1g-dev)
lanewise_require(PNG libpng-dev)
lanewise_require(HDF5 libhdf5-dev COMPONENTS C)
lanewise_require(pugixml libpugixml-dev CONFIG)

# Sets NAME_LIBRARY and NAME_INCLUDE_DIR. These libraries' own CMake files are absent, or ask for their tools.
function(lanewise_require_library name header debian_package)
  find_library(${name}_LIBRARY ${name})
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "Lanewise needs lib${name}: install ${debian_package}, or run scripts/setup.")
  endif()
endfunction()

lanewise_require_library(zip zip.h libzip-dev)
lanewise_require_library(matio matio.h libmatio-dev)

# Only the structures and constants of these two formats are used.
find_path(NIFTI_INCLUDE_DIR nifti1.h PATH_SUFFIXES nifti)
if(NOT NIFTI_INCLUDE_DIR)
  message(FATAL_ERROR "Lanewise needs NIfTI: install libnifti2-dev, or run scripts/setup.")
endif()
find_path(ISMRMRD_INCLUDE_DIR ismrmrd/ismrmrd.h)
if(NOT ISMRMRD_INCLUDE_DIR)
  message(FATAL_ERROR "Lanewise needs ISMRMRD: install libismrmrd-dev, or run scripts/setup.")
endif()
