# Compiles kernel sources once per target. A source's name says where it runs:
#   *_lanes.cpp  every CPU instruction set, and CUDA
#   *_cpu.cpp    every CPU instruction set
#   *_cuda.cu    CUDA

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(LANEWISE_ONLY_TARGET neon)
endif()
if(LANEWISE_ONLY_TARGET)
  set(LANEWISE_CPU_TARGETS ${LANEWISE_ONLY_TARGET})
  set(LANEWISE_TARGET_DEFINITIONS LANEWISE_ONLY_TARGET=${LANEWISE_ONLY_TARGET})
else()
  set(LANEWISE_CPU_TARGETS sse4 avx2 avx512)
endif()
set(LANEWISE_FLAGS_sse4 -march=x86-64-v2)
set(LANEWISE_FLAGS_avx2 -march=x86-64-v3)
set(LANEWISE_FLAGS_avx512 -march=x86-64-v4)
# Highway marks its functions +crypto, and they inline only into callers that are. No kernel uses AES.
# Its vectors have an empty constructor, before which g++ would drop the zeros of `Lane{}`.
set(LANEWISE_FLAGS_neon -march=armv8-a+crypto -flifetime-dse=1)

function(lanewise_add_kernel_objects name target)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE lanewise_internal)
  target_compile_definitions(${name} PRIVATE LANEWISE_TARGET=${target})
endfunction()

# Orbits are promised to the bit whichever kernel runs them, so their fused operations are written out.
# Their chains are longer than a CPU looks ahead, so g++ is asked to interleave them.
function(lanewise_set_orbit_options)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "(^|/)orbits/[^/]*$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>;$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false>")
  list(FILTER sources INCLUDE REGEX "_registers_")
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fschedule-insns;-fsched-pressure>")
  # The tests read these kernels' PTX.
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "^([0-9]+)-real$")
    set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS
      "$<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1}>")
  endif()
endfunction()

# Sets `objects` to the object files of `sources`, plainest instruction set first. The linker keeps the
# first copy of an inline function, so in this order no CPU is handed instructions that it lacks.
function(lanewise_compile_for_targets objects)
  set(plain ${ARGN})
  set(cpu ${ARGN})
  set(lanes ${ARGN})
  set(cuda ${ARGN})
  list(FILTER plain EXCLUDE REGEX "_(lanes|cpu)\\.cpp$|\\.cu$")
  list(FILTER cpu INCLUDE REGEX "_(lanes|cpu)\\.cpp$")
  list(FILTER lanes INCLUDE REGEX "_lanes\\.cpp$")
  list(FILTER cuda INCLUDE REGEX "\\.cu$")

  lanewise_set_orbit_options(${cpu})
  add_library(lanewise_plain OBJECT ${plain})
  target_link_libraries(lanewise_plain PRIVATE lanewise_internal)
  target_compile_options(lanewise_plain PRIVATE -ffp-contract=off)
  lanewise_unite_folders(lanewise_plain)
  set(ordered $<TARGET_OBJECTS:lanewise_plain>)

  if(LANEWISE_WITH_CUDA)
    foreach(source IN LISTS lanes)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${source}.cu)
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${source}\"\n")
      list(APPEND cuda ${wrapper})
    endforeach()
    lanewise_add_kernel_objects(lanewise_cuda cuda ${cuda})
    lanewise_set_orbit_options(${cuda})
    list(APPEND ordered $<TARGET_OBJECTS:lanewise_cuda>)
  endif()

  foreach(target IN LISTS LANEWISE_CPU_TARGETS)
    lanewise_add_kernel_objects(lanewise_${target} ${target} ${cpu})
    target_include_directories(lanewise_${target} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
    target_compile_definitions(lanewise_${target} PRIVATE HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
    target_compile_options(lanewise_${target} PRIVATE ${LANEWISE_FLAGS_${target}} -ffp-contract=fast)
    list(APPEND ordered $<TARGET_OBJECTS:lanewise_${target}>)
  endforeach()
  set(${objects} ${ordered} PARENT_SCOPE)
endfunction()
