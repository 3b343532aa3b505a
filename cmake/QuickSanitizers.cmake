# Half the time of a kernel with so little optimisation would go on parsing the same headers.

foreach(target IN LISTS LANEWISE_CPU_TARGETS)
  target_precompile_headers(lanewise_${target} PRIVATE
    <algorithm> <array> <cmath> <complex> <functional> <memory> <span> <string> <vector> <hwy/highway.h>)
endforeach()
foreach(target lanewise_cli lanewise_tests)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE -Og)
  endif()
endforeach()
