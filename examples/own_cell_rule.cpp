// A cell rule of your own: the discrete Fréchet distance between curves. As C++ it runs on SIMD vectors and
// threads, and under nvcc on the GPU.
#include <cmath>
#include <cstdio>
#include <exception>
#include <numbers>

#include "lanewise/cell_rule.hpp"

namespace {

using namespace lanewise;
using namespace lanewise::lanes;

/// The square of the shortest leash with which two walkers, neither stepping back, can follow the curves.
struct Frechet : wavefront::Rule<float> {
  LANEWISE_INLINE static Cell<float> edge(int i, int j) { return Cell<float>{i + j == 0 ? 0.0F : HUGE_VALF}; }

  template <class V>
  LANEWISE_INLINE static V compare(V x, V y) {
    return (x - y) * (x - y);
  }

  template <class V>
  LANEWISE_INLINE static V add_channel(V cost, V x, V y, int /*channel*/) {
    return cost + compare(x, y);
  }

  template <class V>
  LANEWISE_INLINE static Cell<V> cell(Cell<V> north, Cell<V> west, Cell<V> north_west, V cost) {
    return Cell<V>{max(cost, min(min(west[0], north_west[0]), north[0]))};
  }
};

/// Circles about the origin, of radius 1, 2 and so on.
SequenceList<float> circles(int count, int points) {
  SequenceList<float> curves{.channels = 2};
  for (int radius = 1; radius <= count; ++radius) {
    std::vector<double> curve;
    for (int i = 0; i < points; ++i) {
      const double angle = 2 * std::numbers::pi * i / (points - 1);
      curve.insert(curve.end(), {radius * std::cos(angle), radius * std::sin(angle)});
    }
    curves.add(curve);
  }
  return curves;
}

void compare_circles(int count, int points) {
  const SequenceList<float> curves = circles(count, points);
  const Array<float> squares = sweep(Frechet{}, curves, curves);
  std::printf("%d circles of %d points: the first and the last are %.2f apart\n", count, points,
              std::sqrt(squares.data()[count - 1]));
}

}  // namespace

int main() try {
  compare_circles(300, 40);  // a pair in each lane
  compare_circles(2, 5000);  // each pair as tiles
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
