# The benchmark of the exact sum races the same rungs.
add_library(ladder_rungs STATIC ladder/ladder.cpp ladder/loops_cpu.cpp)
target_include_directories(ladder_rungs PUBLIC ladder)
target_link_libraries(ladder_rungs PUBLIC lanewise::lanewise PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(ladder_rungs PRIVATE LADDER_WITH_CUDA=$<BOOL:${LANEWISE_WITH_CUDA}>)
set_source_files_properties(ladder/loops_cpu.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math")
if(LANEWISE_WITH_CUDA)
  target_sources(ladder_rungs PRIVATE ladder/loops_cuda.cu)
endif()

add_executable(lanewise_ladder ladder/main.cpp)
target_link_libraries(lanewise_ladder PRIVATE ladder_rungs)

foreach(name own_kernel own_cell_rule)
  add_executable(lanewise_${name} ${name}.cpp)
  target_link_libraries(lanewise_${name} PRIVATE lanewise::lanes)
  if(LANEWISE_WITH_CUDA)
    file(CONFIGURE OUTPUT ${name}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp\"\n")
    add_executable(lanewise_${name}_cuda ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
    target_link_libraries(lanewise_${name}_cuda PRIVATE lanewise::lanes)
  endif()
endforeach()

# scripts/check-cmake builds it as the project of its own that it is. This shows it to clang-tidy.
add_executable(lanewise_reconstruct EXCLUDE_FROM_ALL find_package/reconstruct.cpp)
target_link_libraries(lanewise_reconstruct PRIVATE lanewise::lanewise)
