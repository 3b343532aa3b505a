#pragma once

#include <vector>

#include "mri/problem.hpp"

namespace lanewise::mri {

/// A fully sampled block from the centre of k-space, on the host: (coil, *extent).
struct Calibration {
  Index coils = 0;
  Extent extent{};
  /// Along each axis, the samples between zero frequency and the nearer face.
  Extent margin{};
  std::vector<Complex64> values;
};

/// The largest such block of at most `largest` along each axis. From non-Cartesian data it is the spectrum of
/// a low-resolution reconstruction of each coil. Where too little of the centre is sampled in full, that
/// reconstruction is joint with the coils.
Calibration extract_calibration(const Context& context, const Problem& problem, const CoilData& kspace,
                                int largest);

}  // namespace lanewise::mri
