// Code of your own, written once over lanes: a kernel for the area of the Mandelbrot set, and a function for
// the root finder. As C++ it runs on SIMD vectors and threads, and under nvcc on the GPU.
#include <cstdio>
#include <exception>
#include <numeric>

#include "lanewise/lanes.hpp"
#include "lanewise/roots_lanes.hpp"

namespace {

using namespace lanewise;
using namespace lanewise::lanes;

/// 1 where z ← z² + c stays bounded, and 0 elsewhere.
LANEWISE_INLINE Lane<float> stays_bounded(Lane<float> re, Lane<float> im) {
  const Complex<Lane<float>> c{re, im};
  Complex<Lane<float>> z = c;
  Mask<float> inside(true);
  for (int step = 0; step < 1000 && lanes::any(inside); ++step) {
    z = (z * z) + c;
    inside = inside && (z.re * z.re) + (z.im * z.im) < 4.0F;
  }
  return select(inside, 1.0F, 0.0F);
}

double mandelbrot_area(Index side) {
  const Execution execution;
  const Context context = make_context(execution);
  const float cell = 4.0F / static_cast<float>(side);
  std::vector<float> centres(side);
  for (Index i = 0; i < side; ++i) centres[i] = ((static_cast<float>(i) + 0.5F) * cell) - 2;

  const Buffer<float> axis(context, centres);
  const Buffer<float> image(context, side * side);
  const float* at = axis.data();
  float* pixels = image.data();
  for_each_lane<float>(context, side, side, [=] LANEWISE_HD(Index row, Index i, int active) {
    store(pixels + (row * side) + i, stays_bounded(load(at + i, active), at[row]), active);
  });
  const std::vector<float> inside = image.to_host(context);
  return std::accumulate(inside.begin(), inside.end(), 0.0) * cell * cell;
}

struct Kepler {
  template <class V>
  LANEWISE_INLINE V operator()(V anomaly, V eccentricity, V mean_anomaly) const {
    return anomaly - (eccentricity * sin(anomaly)) - mean_anomaly;
  }
};

void print_roots() {
  const std::vector<double> eccentricities{0.1, 0.5, 0.9};
  const Roots<double> roots = lanes::find_root<double, 2>(Kepler{}, 0.0, 3.0, {eccentricities, 1.0});
  for (Index i = 0; i < roots.x.size(); ++i) {
    std::printf("e = %.1f: the eccentric anomaly is %.12f\n", eccentricities[i], roots.x.data()[i]);
  }
  const auto leftmost = lanes::multisect([] LANEWISE_HD(Lane<double> x) { return (x * x) - 0.5; }, 0, 1);
  std::printf("the square root of a half is %.15f\n", leftmost.roots.at(0));
}

}  // namespace

int main() try {
  std::printf("%d lanes: the Mandelbrot set's area is %.2f\n", lane_count<float>, mandelbrot_area(501));
  print_roots();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
