// The steps between a scan as given and one that is ready to solve: whitening, compression and maps.
#pragma once

#include <optional>

#include "mri/problem.hpp"

namespace lanewise::mri {

/// Owns the arrays that a prepared problem points to.
struct Preparation {
  CoilData kspace;
  Buffer<Cfloat> mixed_kspace;
  Buffer<Cfloat> mixed_lines;
  /// (set, coil, pixels), estimated or mixed.
  Buffer<Cfloat> maps;
  /// If they were estimated and are wanted: those of the scan's own coils, where its k-space lies.
  Array<Complex64> estimated_maps;
  /// From the noise scan.
  std::optional<double> noise_level;
  /// What it holds on its context's device.
  Index bytes = 0;
};

/// Whether `prepare` has anything to do.
bool needs_preparing(const Scan& scan, const ReconstructionOptions& options);

/// Leaves `problem` with the coils and maps to solve for, on the context's device.
Preparation prepare(const Context& context, Problem& problem, const Scan& scan,
                    const ReconstructionOptions& options);

}  // namespace lanewise::mri
