#pragma once

#include <string_view>

#include "linalg/rules.hpp"

namespace lanewise::linalg {

/// Checks the options, and fills in those that are unset.
Rules rules_for(const Options& options, Index n, bool is_double);

/// How a matrix of some shape meets an array of vectors.
struct Operands {
  Index matrices = 1;
  /// For each matrix.
  Index vectors = 1;
  /// The order of axes that lays each vector out in one piece.
  std::vector<int> axes;
  Shape result;

  Operands(const Shape& matrix, const Shape& array, std::string_view name);
};

/// Throws, naming the element at `index` of a row-major array.
[[noreturn]] void refuse_element(std::string_view name, const Shape& shape, const std::vector<int>& axes,
                                 Index index, double value);

}  // namespace lanewise::linalg
