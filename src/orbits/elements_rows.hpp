#pragma once

#include <span>
#include <vector>

#include "lanewise/device.hpp"

namespace lanewise::orbits {

/// The rows at `indices` of an array that has `rows` of them, or is empty.
template <class T>
std::vector<T> take_rows(const std::vector<T>& values, Index rows, std::span<const Index> indices) {
  const Index width = rows == 0 ? 0 : std::ssize(values) / rows;
  std::vector<T> taken(width * indices.size());
  for (auto to = taken.begin(); const Index row : indices) {
    for (Index i = 0; i < width; ++i) *to++ = values[row * width + i];
  }
  return taken;
}

}  // namespace lanewise::orbits
