# Sets LANEWISE_MPI_LIBRARY to the MPI library that a launched process loads, or leaves it empty. Nothing links it.

set(LANEWISE_MPI_LIBRARY "")
if(LANEWISE_MPI AND LANEWISE_FILES)
  find_package(MPI QUIET COMPONENTS C)
  set(mpi_libraries ${MPI_C_LIBRARIES})
  list(FILTER mpi_libraries INCLUDE REGEX "/libmpi[^/]*\\.so")
  if(MPI_C_FOUND AND mpi_libraries)
    list(GET mpi_libraries 0 mpi_library)
    file(REAL_PATH ${mpi_library} mpi_library)
    # The name with the major version alone is the one that other installations of this MPI have too.
    string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" LANEWISE_MPI_LIBRARY ${mpi_library})
  else()
    message(STATUS "No MPI was found, so ranks cannot share a job. On Debian or Ubuntu, install libopenmpi-dev.")
  endif()
endif()
set_source_files_properties(ranks/ranks.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_MPI_LIBRARY="${LANEWISE_MPI_LIBRARY}")
