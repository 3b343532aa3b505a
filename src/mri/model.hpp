// The operator A, from the unknown images to the samples. The unknowns are (frame or coefficient, set,
// pixels).
#pragma once

#include <optional>

#include "mri/normal.hpp"
#include "mri/segments.hpp"

namespace lanewise::mri {

/// Everything that it points to outlives it. Null: the scan has no such part.
struct Model {
  const Problem* problem;
  Budget budget;
  const CoilArray* kspace;
  const Sensitivities* maps;
  const Segments* segments;
  const Basis* basis;
  bool exact;

  [[nodiscard]] Index unknowns() const { return basis != nullptr ? basis->rank() : problem->frames; }
  /// The values in one unknown.
  [[nodiscard]] Index image_size() const { return (maps != nullptr ? maps->sets() : 1) * problem->pixels(); }
  /// Brings Aᴴy near 1, so that the solver's squares stay in range whatever the units of data and maps.
  [[nodiscard]] double data_scale() const;
  /// Turns the solver's unknowns into the caller's.
  [[nodiscard]] double result_scale() const { return 1 / (data_scale() * maps->power()); }
};

/// The convolutions that the normal operator holds for each time segment.
Index count_kernels(const Problem& problem, const Basis* basis);

/// AᴴA / map power · x = Aᴴy · data scale
struct System {
  NormalOperator normal;
  Buffer<Cfloat> right_side;
  /// The frames' mean point-spread function, unless they are Cartesian: those samples are never denser than
  /// the grid, so a preconditioner has nothing to even out.
  std::optional<nufft::PointSpread<float>> mean_spread;
  /// Of one coil, over all frames.
  Index samples = 0;
  /// A frame's samples for each pixel.
  double density = 0;
  /// Whether the first frame is Cartesian, and skips lines even at the centre of k-space.
  bool gaps_at_centre = false;
};

System assemble(const Context& context, const Model& model);

struct Gridded {
  /// (frame, set, pixels)
  Buffer<Cfloat> images;
  Index samples = 0;
};

/// The density-compensated adjoint of each frame; with no maps, a root sum of squares over the coils.
Gridded grid(const Context& context, const Model& model);

/// ‖Ax − y‖², in the caller's units, for the solver's unknowns.
double misfit(const Context& context, const Model& model, const Cfloat* unknowns);

}  // namespace lanewise::mri
