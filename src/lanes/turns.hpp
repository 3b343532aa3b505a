#pragma once

#include <numbers>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

/// exp(2πi · turns), within 1e-6 for |turns| < 2²². In turns the reduction to one period is exact.
LANEWISE_INLINE Complex<Lane<float>> phasor(Lane<float> turns) {
  using Real = Lane<float>;
  constexpr float rounder = 0x1.8p23F;  // adding it leaves no bits for a fraction
  const Real half_angle = (turns - ((turns + rounder) - rounder)) * std::numbers::pi_v<float>;
  const Real square = half_angle * half_angle;
  Complex<Real> half{1.0F, 1.0F};
  LANEWISE_UNROLL
  for (int power = 12; power > 0; power -= 2) {  // Taylor's series, from the inside out
    half.re = 1.0F - (half.re * square * (1.0F / static_cast<float>(power * (power - 1))));
    half.im = 1.0F - (half.im * square * (1.0F / static_cast<float>(power * (power + 1))));
  }
  half.im = half.im * half_angle;
  return half * half;
}

}  // namespace lanewise::LANEWISE_TARGET
