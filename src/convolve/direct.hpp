#pragma once

#include <array>

#include "convolve/geometry.hpp"
#include "lanes/staging.hpp"

namespace lanewise::convolve {

/// Kernel, for the CPU: the sums themselves, for each of `signals` row-major signals.
template <class E>
struct DirectSums {
  /// Vectors of results that are summed together, and the most taps along the last axis.
  static constexpr int vectors = 4;
  static constexpr Index longest_kernel = 256;

  std::array<Axis, 3> axes;
  Index signals;
  const E* signal;
  const E* kernel;
  E* result;
};

/// A small kernel or a small problem on the CPU, with no transform.
template <class T>
class DirectConvolver {
 public:
  /// Whether it is quicker than FFTs.
  static bool suits(Target target, const Geometry& geometry);

  /// Arrays are in the geometry's working order.
  DirectConvolver(const Context& context, const Geometry& geometry, const View<const T>& kernel);
  void apply(const Context& context, const View<const T>& signal, const View<T>& result) const;

 private:
  std::array<Axis, 3> axes_;
  Index signals_;
  std::vector<Element<T>> kernel_;
};

}  // namespace lanewise::convolve
