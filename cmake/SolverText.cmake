# Joins the root finder's headers into one string, which NVRTC compiles with each expression.

set(solver_text "")
foreach(header roots/nvrtc_prelude.cuh ../include/lanewise/root_status.hpp lanes/extrema.hpp roots/batch.hpp
    roots/pole_watch.hpp roots/chandrupatla.hpp roots/solve_batch.cuh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#(include|pragma once)[^\n]*" "" text "${text}")
  string(APPEND solver_text "${text}")
endforeach()
file(CONFIGURE OUTPUT solver_text.hpp @ONLY
  CONTENT "#pragma once\ninline constexpr const char* solver_text = R\"cuda(@solver_text@)cuda\";\n")
set_source_files_properties(roots/cuda_source.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
