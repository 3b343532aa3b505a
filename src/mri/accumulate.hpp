// Sums of complex products that stay in registers.
#pragma once

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

/// As many complex sums as leave room for their operands.
inline constexpr int sums_at_once = lane_count<float> == 4 || lane_count<float> == 8 ? 4 : 8;

/// sum += a · (re + i·im), in four fused steps.
LANEWISE_INLINE void add_product(Complex<Lane<float>>& sum, const Complex<Lane<float>>& a, Lane<float> re,
                                 Lane<float> im) {
  sum.re = (sum.re + (a.re * re)) - (a.im * im);
  sum.im = (sum.im + (a.im * re)) + (a.re * im);
}

/// sum += a · (re − i·im)
LANEWISE_INLINE void add_conjugate_product(Complex<Lane<float>>& sum, const Complex<Lane<float>>& a,
                                           Lane<float> re, Lane<float> im) {
  sum.re = (sum.re + (a.re * re)) + (a.im * im);
  sum.im = (sum.im + (a.im * re)) - (a.re * im);
}

}  // namespace lanewise::LANEWISE_TARGET
