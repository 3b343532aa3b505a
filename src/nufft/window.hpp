// The Kaiser-Bessel window that spreads a sample onto the grid, as one polynomial for each grid point.
#pragma once

#include <array>
#include <vector>

#include "core/portable.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::nufft {

template <class T>
struct Window {
  static constexpr int max_width = sizeof(T) == 4 ? 8 : 16;
  static constexpr int max_terms = max_width + 4;

  int width = 0;
  int terms = 0;
  /// [power, highest first][tap], for x from −1 to 1 across one grid cell.
  std::array<std::array<T, max_width>, max_terms> coefficients{};
};

/// Calls `body` with the width as a compile-time constant, if the kernels are compiled for it.
template <class T, class Body>
void with_width(int width, const Body& body) {
  if constexpr (sizeof(T) == 4) {
    with_constant<2, 3, 4, 5, 6, 7, 8>(width, body);
  } else {
    with_constant<4, 6, 8, 10, 12, 14, 16>(width, body);
  }
}

/// A grid and a window that meet a tolerance.
struct WindowDesign {
  Extent grid{};
  int width = 0;
  double beta = 0;
  /// The window is divided by this, its value at the middle.
  double peak = 0;
  /// How closely the polynomials must follow the window.
  double fit_tolerance = 0;

  /// The window's Fourier transform at `frequency` cycles per grid cell.
  [[nodiscard]] double transform(double frequency) const;
};

/// The cheapest design for `samples` samples. Axes of length 1 are left out.
template <class T>
WindowDesign design_window(const Extent& image, Index samples, double tolerance);

template <class T>
Window<T> fit_window(const WindowDesign& design);

}  // namespace lanewise::nufft
