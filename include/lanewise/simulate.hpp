#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise::mri {

enum class Sampling : std::uint8_t {
  radial,     ///< spokes through the centre, read out twice oversampled; 2D or 3D
  spiral,     ///< interleaved Archimedean spirals; 2D
  cartesian,  ///< lines along the last axis; 2D or 3D
};

/// Reads "radial", "spiral" or "cartesian".
Sampling parse_sampling(std::string_view name);
std::string to_string(Sampling sampling);

struct SimulationOptions {
  /// Two or three lengths.
  Shape shape{256, 256};
  Sampling sampling = Sampling::radial;
  Index coils = 8;
  /// Spokes or interleaves. Unset, with N the longest axis: πN/2 spokes in 2D, N²/2 in 3D, or 16 interleaves,
  /// divided by `acceleration`.
  std::optional<Index> shots{};
  /// Keeps about one shot in this many. Cartesian scans keep a regular lattice of lines.
  int acceleration = 1;
  /// The width of the centre that an accelerated Cartesian scan samples in full.
  Index calibration_size = 24;
  /// The standard deviation of the complex Gaussian noise in each sample. The phantom's brightest tissue
  /// is 1.
  double noise = 0;
  std::uint64_t seed = 0;
};

/// Its arrays lie on the host.
struct Simulation {
  /// (coil, shot, sample). Cartesian: (coil, *shape), with zeros where nothing was sampled.
  Array<Complex64> kspace;
  /// (shot, sample, d), in cycles per field of view. Cartesian: empty.
  Array<float> trajectory;
  /// (coil, *shape), of unit norm over the coils.
  Array<Complex64> maps;
  /// The phantom, averaged over each pixel.
  Array<Complex64> image;
};

/// A scan of a Shepp-Logan phantom. The k-space comes from closed-form Fourier transforms, so a
/// reconstruction of it does not invert its own discrete model.
Simulation simulate(const SimulationOptions& options = {}, const Execution& execution = {});

}  // namespace lanewise::mri
