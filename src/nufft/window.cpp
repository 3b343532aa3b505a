#include "nufft/window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <tuple>

#include "fft/radix_plan.hpp"

namespace lanewise::nufft {
namespace {

using std::numbers::pi;

double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-17 * sum; ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

double unscaled_transform(int width, double beta, double frequency) {
  const double square = (beta * beta) - (pi * width * frequency * pi * width * frequency);
  const double root = std::sqrt(std::abs(square));
  if (root < 1e-8) return width;
  return width * (square > 0 ? std::sinh(root) : std::sin(root)) / root;
}

/// Beatty, Nishimura and Pauly (2005): the first alias falls just outside the window's main lobe.
double shape_parameter(int width, double oversampling) {
  const double reach = width * (1 - (0.5 / oversampling));
  return pi * std::sqrt((reach * reach) - 0.8);
}

/// The root-mean-square error over the image: the grid's aliases, and rounding, both of which grow as the
/// window's transform is divided out.
double expected_error(int width, double oversampling, int dimensions, double epsilon) {
  constexpr int probes = 12;
  constexpr int aliases = 4;
  const double beta = shape_parameter(width, oversampling);
  double alias_power = 0;
  double gain = 0;
  double power = 0;
  for (int probe = 0; probe < probes; ++probe) {
    const double frequency = (probe + 0.5) / (2 * probes * oversampling);
    const double kept = std::pow(unscaled_transform(width, beta, frequency), 2);
    for (int m = -aliases; m <= aliases; ++m) {
      if (m != 0) alias_power += std::pow(unscaled_transform(width, beta, frequency + m), 2) / kept / probes;
    }
    gain += 1 / kept / probes;
    power += kept / probes;
  }
  return std::sqrt((dimensions * alias_power) + (epsilon * epsilon * std::pow(gain * power, dimensions)));
}

/// The Chebyshev series of one tap.
template <int nodes>
std::array<double, nodes> chebyshev_series(const WindowDesign& design, int tap) {
  std::array<double, nodes> series{};

  for (int node = 0; node < nodes; ++node) {
    const double x = std::cos(pi * (node + 0.5) / nodes);
    const double z = ((x + 1 + (2 * tap)) / design.width) - 1;
    const double value = bessel_i0(design.beta * std::sqrt(1 - (z * z))) / design.peak;
    double before = x;
    double now = 1;
    for (int order = 0; order < nodes; ++order) {
      series[order] += value * now * (order == 0 ? 1 : 2) / nodes;
      before = std::exchange(now, (2 * x * now) - before);
    }
  }
  return series;
}

template <class T>
WindowDesign cheapest_design(const Extent& image, Index samples, double tolerance) {
  // Samples that cluster, or lie on the grid, add their aliases in phase. That matters most to wide windows,
  // whose error comes from the few pixels at the image's edge.
  constexpr double margin = sizeof(T) == 4 ? 1.6 : 3;
  // Crowded cells sum many samples, each with its rounding.
  const double rounding = std::clamp(std::sqrt(samples) / 6, 2.0, 8.0) * std::numeric_limits<T>::epsilon();
  // Clearing and transforming a grid cell takes about as long as spreading to this many.
  constexpr double cell_cost = 45;
  const int dimensions =
      std::max<int>(1, std::ranges::count_if(image, [](Index length) { return length > 1; }));

  WindowDesign best;
  double best_cost = std::numeric_limits<double>::infinity();
  int width = 2;
  for (const double least : {2.0, 1.75, 1.5, 1.33, 1.25}) {
    WindowDesign design;
    double oversampling = 2;
    for (int axis = 0; axis < 3; ++axis) {
      const auto length = static_cast<double>(image[axis]);
      const Index cells = std::max<Index>(std::llround(std::ceil(least * length)), 2 * Window<T>::max_width);
      design.grid[axis] = image[axis] == 1 && axis < 2 ? 1 : fft::next_fast_length(cells);
      if (image[axis] > 1)
        oversampling = std::min(oversampling, static_cast<double>(design.grid[axis]) / length);
    }
    const auto suffices = [&] {
      bool compiled = false;
      with_width<T>(width, [&](auto) { compiled = true; });
      return compiled && margin * expected_error(width, oversampling, dimensions, rounding) <= tolerance;
    };
    bool is_enough = suffices();
    for (; width < Window<T>::max_width && !is_enough; is_enough = suffices()) ++width;
    if (best.width > 0 && !is_enough) break;

    design.width = width;
    design.beta = shape_parameter(width, oversampling);
    design.peak = bessel_i0(design.beta);
    design.fit_tolerance = 0.1 * tolerance * design.transform(0.5 / oversampling) / design.transform(0);
    const double cost = (static_cast<double>(samples) * std::pow(width, dimensions)) +
                        (cell_cost * static_cast<double>(volume(design.grid)));
    if (cost < best_cost) {
      best = design;
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace

double WindowDesign::transform(double frequency) const {
  return unscaled_transform(width, beta, frequency) / peak;
}

template <class T>
WindowDesign design_window(const Extent& image, Index samples, double tolerance) {
  // Each plan asks twice, and the search takes longer than a small transform.
  thread_local std::tuple<Extent, Index, double> asked;
  thread_local WindowDesign design;
  if (design.width == 0 || asked != std::tie(image, samples, tolerance)) {
    design = cheapest_design<T>(image, samples, tolerance);
    asked = {image, samples, tolerance};
  }
  return design;
}

template <class T>
Window<T> fit_window(const WindowDesign& design) {
  constexpr int nodes = Window<T>::max_terms;
  Window<T> window{.width = design.width, .terms = 2};
  std::vector<std::array<double, nodes>> taps;
  for (int tap = 0; tap < design.width; ++tap) {
    taps.push_back(chebyshev_series<nodes>(design, tap));
    for (int order = window.terms; order < nodes; ++order) {
      if (std::abs(taps.back()[order]) > design.fit_tolerance) window.terms = order + 1;
    }
  }

  // polynomials[order][power], by T(n + 1) = 2x·T(n) − T(n − 1).
  std::array<std::array<double, nodes>, nodes> polynomials{{{1}, {0, 1}}};
  for (int order = 2; order < nodes; ++order) {
    for (int power = 0; power <= order; ++power) {
      polynomials[order][power] =
          (power > 0 ? 2 * polynomials[order - 1][power - 1] : 0) - polynomials[order - 2][power];
    }
  }
  for (int tap = 0; tap < design.width; ++tap) {
    for (int power = 0; power < window.terms; ++power) {
      double sum = 0;
      for (int order = power; order < window.terms; ++order)
        sum += taps[tap][order] * polynomials[order][power];
      window.coefficients[window.terms - 1 - power][tap] = static_cast<T>(sum);
    }
  }
  return window;
}

template WindowDesign design_window<float>(const Extent&, Index, double);
template WindowDesign design_window<double>(const Extent&, Index, double);
template Window<float> fit_window(const WindowDesign&);
template Window<double> fit_window(const WindowDesign&);

}  // namespace lanewise::nufft
