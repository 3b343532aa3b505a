#pragma once

#include "core/context.hpp"

/// The functions of one argument that lanes/elementary.hpp gives for lanes.
// clang-format off
#define LANEWISE_ELEMENTARY_FUNCTIONS(X)                                        \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan)                                  \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)                            \
  X(exp) X(expm1) X(log) X(log1p) X(log2) X(log10) X(cbrt) X(erf) X(erfc)
// clang-format on

namespace lanewise {

/// The C library's version of a <cmath> function for a target's vectors, or null if it has none.
void* find_vector_function(const char* name, int arguments, Target target, int element_bytes);

}  // namespace lanewise
