// Unlike `min` and `max`, these give NaN if either argument is NaN, on every target.
#pragma once

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class V>
LANEWISE_INLINE auto is_nan(V value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

template <class V>
LANEWISE_INLINE V minimum(V a, V b) {
  return select(a < b || is_nan(a), a, b);
}

template <class V>
LANEWISE_INLINE V maximum(V a, V b) {
  return select(a > b || is_nan(a), a, b);
}

}  // namespace lanewise::LANEWISE_TARGET
