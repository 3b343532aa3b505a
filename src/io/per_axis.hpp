#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/require.hpp"

namespace lanewise::io {

/// One value for each of `rank` axes, from one for all or one each. None stays none.
template <class T>
std::vector<T> per_axis(std::vector<T> values, int rank, std::string_view name) {
  const std::string given = fmt::format("{}", fmt::join(values, " x "));
  if (values.size() == 1) values.resize(rank, values.front());
  if (std::is_integral_v<T> && std::ssize(values) > rank) std::erase(values, 1);
  require(values.empty() || std::ssize(values) == rank, "{} is {}, but the scan has {} axes", name, given,
          rank);
  require(std::ranges::all_of(values, [](T value) { return value > 0; }),
          "{} is {}; expected positive numbers", name, given);
  return values;
}

}  // namespace lanewise::io
