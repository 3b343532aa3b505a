# Half the time of a build with so little optimisation would go on parsing the same headers.

set(common_headers <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <functional> <map> <memory> <mutex>
  <optional> <span> <string> <variant> <vector>)
target_precompile_headers(lanewise_plain PRIVATE ${common_headers} <fmt/format.h>)
foreach(target IN LISTS LANEWISE_CPU_TARGETS)
  target_precompile_headers(lanewise_${target} PRIVATE ${common_headers} <hwy/highway.h>)
endforeach()
if(TARGET lanewise_cli)
  target_precompile_headers(lanewise_cli PRIVATE ${common_headers} <fmt/format.h>)
  target_compile_options(lanewise_cli PRIVATE -Og)
endif()
if(TARGET lanewise_tests)
  target_precompile_headers(lanewise_tests PRIVATE ${common_headers} <random> <gmock/gmock.h>)
  target_compile_options(lanewise_tests PRIVATE -Og)
endif()
