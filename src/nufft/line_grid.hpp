#pragma once

#include <vector>

#include "fft/transform.hpp"

namespace lanewise::nufft {

/// Between a one-dimensional image and its oversampled grid, of any length. A single line cannot share a
/// vector or a block with others, so it goes through the general FFT.
template <class T>
class LineGrid {
 public:
  /// `scale` multiplies the image. Zero frequency is at the middle of the grid, whose length is even.
  LineGrid(const Context& context, const std::vector<double>& scale, Index cells);

  void to_grid(const Context& context, Index batch, const Complex<T>* images, Complex<T>* grids) const;
  /// Overwrites `grids`.
  void to_image(const Context& context, Index batch, Complex<T>* grids, Complex<T>* images) const;

 private:
  void transform(const Context& context, fft::Sign sign, Index batch, Complex<T>* grids) const;

  Index cells_;
  Buffer<T> scale_;
  fft::Transform<T> transform_;
};

}  // namespace lanewise::nufft
