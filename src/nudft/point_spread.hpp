#pragma once

#include "nudft/points.hpp"
#include "nufft/point_spread.hpp"

namespace lanewise::nudft {

/// |φ|² for each sample. A null `basis` is 1.
template <class T>
Buffer<Complex<T>> basis_power(const Context& context, const Complex<double>* basis, Index samples);

/// Q, by the exact sum. `samples` are in cycles per pixel.
template <class T>
nufft::PointSpread<T> point_spread(const Context& context, const PointSet& samples,
                                   const Complex<double>* basis, const Extent& image,
                                   const std::array<bool, 3>& on_grid);

}  // namespace lanewise::nudft
