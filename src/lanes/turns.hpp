#pragma once

#include <numbers>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

/// The coefficient of tᵖᵒʷᵉʳ in Taylor's series for cos 2πt if `power` is even, and for sin 2πt if it is odd.
constexpr double turn_coefficient(int power) {
  double value = power / 2 % 2 == 0 ? 1 : -1;
  for (int factor = 1; factor <= power; ++factor) value *= 2 * std::numbers::pi / factor;
  return value;
}

template <class T, int power>
LANEWISE_INLINE Lane<T> turn_series(Lane<T> square) {
  // Within a quarter of a turn, later terms are below rounding.
  constexpr int last_power = sizeof(T) == sizeof(float) ? 13 : 21;
  constexpr auto coefficient = static_cast<T>(turn_coefficient(power));
  if constexpr (power + 2 > last_power) {
    return coefficient;
  } else {
    return (turn_series<T, power + 2>(square) * square) + coefficient;
  }
}

/// exp(2πi · turns) for |turns| ≤ ½, within a few roundings.
template <class T>
LANEWISE_INLINE Complex<Lane<T>> reduced_phasor(Lane<T> turns) {
  const Lane<T> halves = round_even(turns + turns);
  const Lane<T> sign = T{1} - (abs(halves) * T{2});
  const Lane<T> rest = turns - (halves * T{0.5});
  const Lane<T> square = rest * rest;
  return Complex<Lane<T>>{turn_series<T, 0>(square) * sign, turn_series<T, 1>(square) * (rest * sign)};
}

/// exp(2πi · turns). In turns the reduction to one period is exact.
template <class V>
LANEWISE_INLINE Complex<V> phasor(V turns) {
  return reduced_phasor<Scalar<V>>(turns - round_even(turns));
}

}  // namespace lanewise::LANEWISE_TARGET
