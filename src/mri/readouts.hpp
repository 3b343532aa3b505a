// Small parts of a scan, brought to the host from wherever it lies, for estimates that need no more.
#pragma once

#include <array>
#include <vector>

#include "core/context.hpp"
#include "lanewise/mri.hpp"

namespace lanewise::mri {

using Point = std::array<double, 3>;

/// The axis of a trajectory, (*samples, d), along which its readouts run.
int find_readout_axis(const Context& context, const View<const float>& trajectory);

/// Evenly spaced samples from each of some lines.
struct Pieces {
  struct Start {
    Index line;
    Index sample;
  };
  std::vector<Start> starts;
  Index length;
  Index step = 1;
};

/// The samples of every frame, as lines along one axis.
class Readouts {
 public:
  /// Those along a trajectory, or along each axis of a Cartesian scan.
  static std::vector<Readouts> of(const Context& context, const Scan& scan);

  [[nodiscard]] Index coils() const { return kspace_.shape[0]; }
  [[nodiscard]] Index length() const { return kspace_.shape[axis_]; }
  [[nodiscard]] Index count() const { return kspace_.size() / coils() / length(); }

  /// [coil][piece][sample], scaled by `gain` so that the largest is near 1.
  [[nodiscard]] std::vector<Complex64> values(const Context& context, const Pieces& pieces,
                                              double& gain) const;
  /// [piece][sample], in the trajectory's units, or in cells from the centre.
  [[nodiscard]] std::vector<Point> points(const Context& context, const Pieces& pieces) const;

 private:
  /// (coil, frame, *samples) and (d, frame, *samples). The latter is null for a Cartesian scan.
  View<const Complex64> kspace_;
  View<const float> trajectory_;
  int axis_ = 0;
};

/// `wanted` of `count` indices, or all of them, spread with no period that a sampling pattern could share.
std::vector<Index> spread_indices(Index count, Index wanted);

}  // namespace lanewise::mri
