# What every source of the library is compiled with. Tests of internals link it too.
add_library(lanewise_internal INTERFACE)
target_include_directories(lanewise_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lanewise_internal INTERFACE fmt::fmt Eigen3::Eigen OpenMP::OpenMP_CXX)
target_compile_definitions(lanewise_internal INTERFACE
  LANEWISE_WITH_CUDA=$<BOOL:${LANEWISE_WITH_CUDA}> EIGEN_DONT_PARALLELIZE ${LANEWISE_TARGET_DEFINITIONS})

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*.cpp */*.cu io/orbits/*.cpp)
if(LANEWISE_WITH_CUDA)
  list(REMOVE_ITEM sources core/gpu_absent.cpp)
endif()
if(NOT LANEWISE_FILES)
  list(FILTER sources EXCLUDE REGEX "^io/")
endif()
set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS LANEWISE_VERSION="${PROJECT_VERSION}")
include(SolverText)
include(Mpi)
# Without it g++ copies Highway's tables to the stack at every use, and VQSort takes seven times as long.
set_source_files_properties(sort/vqsort_cpu.cpp sort/long_row_cpu.cpp PROPERTIES COMPILE_OPTIONS -fmerge-all-constants)
# Without it g++ makes no vectors of std::ceil.
set_source_files_properties(nufft/sort_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
if(LANEWISE_SANITIZE)
  # Eigen loads a complex float through a pointer to double, with an instruction that takes any alignment.
  set_source_files_properties(mri/matrix.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=alignment)
endif()
lanewise_compile_for_targets(objects ${sources})

add_library(lanewise SHARED ${objects})
add_library(lanewise::lanewise ALIAS lanewise)
target_include_directories(lanewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(lanewise PUBLIC cxx_std_20)
target_link_libraries(lanewise PRIVATE lanewise_internal)
if(LANEWISE_WITH_CUDA)
  target_link_libraries(lanewise PRIVATE CUDA::cudart_static)
endif()
if(LANEWISE_SANITIZE)
  # Highway then asserts, which takes its library.
  target_link_libraries(lanewise PRIVATE hwy)
endif()
target_link_options(lanewise PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic-functions)
set_target_properties(lanewise PROPERTIES LINKER_LANGUAGE CXX LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(NOT LANEWISE_FILES)
  return()
endif()

target_include_directories(lanewise_plain SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(lanewise_plain PRIVATE PNG::PNG ZLIB::ZLIB)
target_compile_definitions(lanewise_plain PRIVATE ZLIB_CONST)
target_link_libraries(lanewise PRIVATE PNG::PNG ZLIB::ZLIB ${CMAKE_DL_LIBS})

# A module is loaded on first use, from the folder of liblanewise.so, so that nothing else waits for its
# libraries to load.
function(lanewise_add_module name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE lanewise_internal)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  add_dependencies(lanewise ${name})
  set_property(GLOBAL APPEND PROPERTY LANEWISE_MODULES ${name})
endfunction()

add_library(lanewise_hdf5 OBJECT io/hdf5/hdf5_file.cpp)
target_link_libraries(lanewise_hdf5 PUBLIC lanewise_internal HDF5::HDF5)
set_target_properties(lanewise_hdf5 PROPERTIES CXX_VISIBILITY_PRESET hidden)

lanewise_add_module(lanewise_tables io/hdf5/tables.cpp)
target_link_libraries(lanewise_tables PRIVATE lanewise_hdf5)

lanewise_add_module(lanewise_ismrmrd io/ismrmrd/fastmri.cpp io/ismrmrd/header.cpp io/ismrmrd/records.cpp)
target_include_directories(lanewise_ismrmrd SYSTEM PRIVATE ${ISMRMRD_INCLUDE_DIR})
target_link_libraries(lanewise_ismrmrd PRIVATE lanewise_hdf5 pugixml::pugixml)

lanewise_add_module(lanewise_zip io/zip/archive.cpp)
target_include_directories(lanewise_zip SYSTEM PRIVATE ${zip_INCLUDE_DIR})
target_link_libraries(lanewise_zip PRIVATE ${zip_LIBRARY})

lanewise_add_module(lanewise_matlab io/matlab/version73.cpp io/matlab/workspace.cpp)
target_include_directories(lanewise_matlab SYSTEM PRIVATE ${matio_INCLUDE_DIR})
target_link_libraries(lanewise_matlab PRIVATE lanewise_hdf5 ${matio_LIBRARY})

lanewise_add_module(lanewise_dicom io/dicom/encode.cpp)
target_include_directories(lanewise_dicom SYSTEM PRIVATE ${dcmdata_INCLUDE_DIR})
target_link_libraries(lanewise_dicom PRIVATE ${dcmdata_LIBRARY} ${oflog_LIBRARY} ${ofstd_LIBRARY} ${CMAKE_DL_LIBS})

if(LANEWISE_MPI_LIBRARY)
  lanewise_add_module(lanewise_mpi ranks/mpi/transport.cpp)
  target_include_directories(lanewise_mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
  target_compile_definitions(lanewise_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
