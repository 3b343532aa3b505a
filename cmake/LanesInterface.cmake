# lanewise::lanes: what a user's own source needs to compile Lane and the kernel templates.

include(GNUInstallDirs)
set(LANEWISE_KERNEL_HEADERS ${CMAKE_INSTALL_INCLUDEDIR}/lanewise/kernels)

add_library(lanewise_lanes INTERFACE)
add_library(lanewise::lanes ALIAS lanewise_lanes)
set_target_properties(lanewise_lanes PROPERTIES EXPORT_NAME lanes)
target_link_libraries(lanewise_lanes INTERFACE lanewise)
target_include_directories(lanewise_lanes INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:${LANEWISE_KERNEL_HEADERS}>)
target_include_directories(lanewise_lanes SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(lanewise_lanes INTERFACE
  HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES LANEWISE_WITH_CUDA=$<BOOL:${LANEWISE_WITH_CUDA}>
  ${LANEWISE_TARGET_DEFINITIONS})

# On x86-64 these add to the user's -march, where another -march would replace it.
if(neon IN_LIST LANEWISE_CPU_TARGETS)
  set(least_instructions ${LANEWISE_FLAGS_neon})
else()
  set(least_instructions -msse4.2 -mpopcnt)
endif()
target_compile_options(lanewise_lanes INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${least_instructions};-fopenmp;-fno-math-errno;-Wno-psabi>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
target_link_options(lanewise_lanes INTERFACE $<HOST_LINK:-fopenmp>)
