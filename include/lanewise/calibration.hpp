// The steps between raw data and a reconstruction. Coil maps are in mri.hpp.
// Arrays may have any strides and lie on any device.
#pragma once

#include <optional>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise::mri {

struct Scan;

/// result[r] = Σ matrix[r][c] · values[c], for k-space, calibration lines or maps with the coils first.
/// The result is (rows of the matrix, *the other axes), on the device that holds `values`.
Array<Complex64> mix_coils(const View<const Complex64>& matrix, const View<const Complex64>& values,
                           const Execution& execution = {});

/// The (coil, coil) matrix, on the host, that `mix_coils` needs to leave noise like that of the scan `noise`
/// uncorrelated, with a variance of 1 in each complex sample. `noise` is (coil, *samples). `dwell_ratio` is
/// the time between its samples over that between the samples of the data.
Array<Complex64> whitening_matrix(const View<const Complex64>& noise, double dwell_ratio = 1,
                                  const Execution& execution = {});

/// The standard deviation of the noise in a complex sample, from the redundancy of outer k-space.
double estimate_noise(const Scan& scan, const Execution& execution = {});

struct CompressionOptions {
  /// How many virtual coils to keep. Unset: the fewest that hold `energy`.
  std::optional<Index> coils{};
  /// A share of the energy that stands above the weakest virtual coil's, which is mostly noise.
  double energy = 0.995;
};

struct Compression {
  /// (virtual coil, coil), with orthonormal rows, on the host.
  Array<Complex64> matrix;
  /// Each virtual coil's share of the energy, kept or not, from the strongest down.
  std::vector<double> shares;
};

/// The principal components of the coils of `kspace`, which is (coil, *samples). Whiten it first.
Compression compression_matrix(const View<const Complex64>& kspace, const CompressionOptions& options = {},
                               const Execution& execution = {});

/// A symmetric matrix S, in samples of the readout. A spoke whose samples are a step d apart lies S·d from
/// where its trajectory says. x, y and z are the trajectory's components.
struct GradientDelays {
  double xx = 0;
  double yy = 0;
  double xy = 0;
  double zz = 0;
  double xz = 0;
  double yz = 0;
};

/// The delays of a radial scan that its trajectory does not yet hold. Throws unless the readouts are
/// straight spokes through the centre of k-space, or a stack of those.
GradientDelays estimate_delays(const Scan& scan, const Execution& execution = {});

/// The trajectory, (*samples, d), with its spokes moved by `delays`: in its own shape and units, and on its
/// own device.
Array<float> correct_delays(const View<const float>& trajectory, const GradientDelays& delays,
                            const Execution& execution = {});

}  // namespace lanewise::mri
