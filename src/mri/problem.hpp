#pragma once

#include <optional>

#include "lanes/staging.hpp"
#include "lanewise/mri.hpp"
#include "nufft/plan.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::mri {

/// The transforms inside a reconstruction. Their error is far below the noise of any scan, and their grids
/// take less memory than the solver does later.
inline constexpr nufft::PlanOptions transform_options{.tolerance = 1e-4, .grid_bytes = 1'000'000'000};

/// Coil arrays on the device, known to be finite.
struct CoilData {
  Input<Complex64> values;
  /// A power of two that brings the largest value near 1, so that squares neither overflow nor vanish.
  float scale = 1;
  bool all_zero = true;

  CoilData() = default;
  /// Waits for the device. `name` is for the message if a value is not finite.
  CoilData(const Context& context, const View<const Complex64>& view, std::string_view name);
};

/// A scan whose shapes and units have been checked. Of its arrays only the trajectory is read so far.
struct Problem {
  Problem(const Context& context, const Scan& scan, const std::optional<View<const Complex64>>& given_maps);

  [[nodiscard]] Index pixels() const { return volume(image); }
  [[nodiscard]] Index samples() const { return kspace.size() / coils; }
  /// (coil, *shape)
  [[nodiscard]] Shape maps_shape() const;

  /// (coil, *samples)
  View<const Complex64> kspace;
  std::optional<View<const Complex64>> maps;
  std::optional<View<const Complex64>> calibration;
  Index coils = 0;
  /// As the caller gave it, axes of length 1 included.
  Shape shape;
  Extent image{};
  std::optional<nufft::Trajectory<float>> trajectory;
  nufft::Sampling<float> sampling;
};

/// Settles `execution.device` for about `passes` applications of the normal operator.
Device choose_device_for(const Scan& scan, const std::optional<View<const Complex64>>& maps, double passes,
                         const Execution& execution);

}  // namespace lanewise::mri
