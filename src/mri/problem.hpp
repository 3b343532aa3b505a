#pragma once

#include <optional>
#include <vector>

#include "lanes/staging.hpp"
#include "lanewise/mri.hpp"
#include "nufft/plan.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::mri {

/// The transforms inside a reconstruction. Their error is far below the noise of any scan, and their grids
/// take less memory than the solver does later.
inline constexpr nufft::PlanOptions transform_options{
    .tolerance = 1e-4, .repeatable = true, .grid_bytes = 1'000'000'000};

/// Coil arrays on the device, known to be finite.
struct CoilData {
  Input<Complex64> values;
  /// A power of two that brings the largest value near 1, so that squares neither overflow nor vanish.
  float scale = 1;
  bool all_zero = true;

  CoilData() = default;
  /// Waits for the device. `name` is for the message if a value is not finite.
  CoilData(const Context& context, const View<const Complex64>& view, std::string_view name,
           Index first_coil = 0);
};

/// A scan whose shapes and units have been checked. Its frames are pooled: they count as more samples.
struct Problem {
  Problem(const Context& context, const Scan& scan, const std::optional<View<const Complex64>>& given_maps);

  [[nodiscard]] Index pixels() const { return volume(image); }
  [[nodiscard]] Index samples() const { return kspace.size() / coils; }
  [[nodiscard]] Index frame_samples() const { return samples() / frames; }
  /// (coil, *shape)
  [[nodiscard]] Shape maps_shape() const;
  [[nodiscard]] std::array<bool, 3> on_grid() const {
    return trajectory ? sampling.on_grid : std::array{true, true, true};
  }

  /// (coil, *samples), or (coil, frame, *samples)
  View<const Complex64> kspace;
  /// For each set, (coil, *shape).
  std::vector<View<const Complex64>> maps;
  /// For Cartesian frames with neither maps nor calibration lines, their mean.
  std::optional<View<const Complex64>> calibration;
  Index coils = 0;
  Index frames = 1;
  /// Whether all frames take the same samples.
  bool shares_trajectory = false;
  /// As the caller gave it, axes of length 1 included.
  Shape shape;
  Extent image{};
  std::optional<nufft::Trajectory<float>> trajectory;
  nufft::Sampling<float> sampling;

 private:
  void read_trajectory(const Context& context, const Scan& scan, View<const float> points,
                       const View<const Complex64>& first_frame);
  void average_frames(const Context& context);

  Buffer<Cfloat> mean_frame_;
};

/// Settles `execution.device` for about `passes` applications of the normal operator.
Device choose_device_for(const Scan& scan, const std::optional<View<const Complex64>>& maps, double passes,
                         const Execution& execution);

}  // namespace lanewise::mri
