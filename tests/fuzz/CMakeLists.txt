# scripts/fuzz builds and runs these. Each compiles NAME.cpp and the few sources of its parser, with sanitizers.
add_custom_target(fuzzers)

function(lanewise_add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE lanewise_internal)
  target_compile_definitions(fuzz_${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(fuzz_${name} PRIVATE ${LANEWISE_SANITIZERS} -O0 -g1)
  target_link_options(fuzz_${name} PRIVATE ${LANEWISE_SANITIZERS})
  set_target_properties(fuzz_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

lanewise_add_fuzzer(expression roots/parser.cpp roots/program.cpp roots/tree.cpp)
lanewise_add_fuzzer(matrix_market io/matrix_market.cpp)

if(LANEWISE_FILES)
  lanewise_add_fuzzer(scan_files io/array_file.cpp io/cfl.cpp io/npy.cpp io/twix.cpp io/twix_protocol.cpp
    io/raw_cartesian.cpp io/raw_checks.cpp io/raw_dataset.cpp io/raw_geometry.cpp io/raw_readouts.cpp io/raw_routing.cpp)
  # The library supplies what the readers call. Compiled as one, they parse their headers once.
  target_link_libraries(fuzz_scan_files PRIVATE lanewise)
  set_target_properties(fuzz_scan_files PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
