#pragma once

#include "lanes/complex.hpp"
#include "nudft/points.hpp"

namespace lanewise::nudft {

/// About how long one CPU core takes over a sample and a voxel.
inline constexpr double direct_pair_seconds = 5e-10;

/// sums[i] ← scale · Σ values[j] · exp(±2πi from[j]·to[i]), term by term, for each of `members` rows.
template <class T>
void sum_directly(const Context& context, const Points& from, const Points& to, bool negative, double scale,
                  const Complex<T>* values, Complex<T>* sums, Index members);

}  // namespace lanewise::nudft
