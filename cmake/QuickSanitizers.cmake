# Unoptimised, a kernel keeps every vector in checked memory, and its tests crawl.
foreach(target IN LISTS LANEWISE_CPU_TARGETS)
  target_compile_options(lanewise_${target} PRIVATE -O2 -fno-sanitize-address-use-after-scope)
endforeach()
foreach(target lanewise_cli lanewise_tests)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE -Og)
  endif()
endforeach()
