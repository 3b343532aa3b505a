#include <fmt/format.h>

#include "core/require.hpp"
#include "lanewise/array.hpp"

namespace lanewise {

Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index length : shape) {
    require(length >= 0, "shape {} has a negative length", shape);
    require(!__builtin_mul_overflow(count, length, &count), "shape {} has too many elements", shape);
  }
  return count;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  if (element_count(shape) == 0) return strides;
  for (auto axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

std::string to_string(const Shape& shape) {
  return shape.empty() ? "()" : fmt::format("{}", fmt::join(shape, " x "));
}

}  // namespace lanewise
