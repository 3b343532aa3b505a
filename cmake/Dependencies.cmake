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
