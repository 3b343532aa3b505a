// The phase between a sample and a voxel. It runs to hundreds of turns, so whole turns are dropped in double.
#pragma once

#include <array>

#include "lanes/turns.hpp"
#include "lanes/wide.hpp"
#include "nudft/points.hpp"

namespace lanewise::LANEWISE_TARGET {

/// One point in each lane of a Lane<T>.
template <class T>
class LanePoints {
 public:
  LANEWISE_INLINE LanePoints(const nudft::Points& points, Index first) {
    LANEWISE_UNROLL
    for (int c = 0; c < nudft::point_components; ++c)
      components_[c] = load_wide<T>(points.values + (c * points.pitch) + first);
  }

  /// exp(2πi point·others[which])
  [[nodiscard]] LANEWISE_INLINE Complex<Lane<T>> phasor_with(const nudft::Points& others, Index which) const {
    Wide<T> turns;
    LANEWISE_UNROLL
    for (int i = 0; i < wide_count<T>; ++i) {
      Lane<double> sum = components_[0][i] * others.values[which];
      LANEWISE_UNROLL
      for (int c = 1; c < nudft::point_components; ++c)
        sum += components_[c][i] * others.values[(c * others.pitch) + which];
      turns[i] = sum - round_even(sum);
    }
    return reduced_phasor<T>(narrow<T>(turns));
  }

 private:
  std::array<Wide<T>, nudft::point_components> components_;
};

}  // namespace lanewise::LANEWISE_TARGET
