// The stencils of the priors: finite differences D, and the undecimated Haar transform.
#pragma once

#include "lanes/complex.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::mri {

/// Volumes, one after another, and the axes along which a prior acts in each.
struct Lattice {
  /// Bits 4, 2 and 1 stand for axes 0, 1 and 2.
  static constexpr int in_volume = 7, in_plane = 3, in_time = 4;

  Index count;
  Extent extent;
  /// Space wraps round, as a Fourier transform sees it. Time does not.
  int axes;

  [[nodiscard]] Index size() const { return count * volume(extent); }
  [[nodiscard]] int rank() const { return ((axes >> 2) & 1) + ((axes >> 1) & 1) + (axes & 1); }
};

/// Kernel: weights[axis] ← W² = 1 / (1 + (step / edge)²), for each step in √`power`.
struct WeighEdges {
  Lattice lattice;
  const Cfloat* power;
  float edge;
  float* weights;
};

/// Kernel: out += scale · Dᴴ · weights · D · x. `weights` are (axis, one volume); null is ones.
struct AddLaplacian {
  Lattice lattice;
  const Cfloat* x;
  const float* weights;
  float scale;
  Cfloat* out;
};

// ADMM splits z = Dx off, with a scaled multiplier u. Both are held in v = z + u: u is v clipped to the
// threshold. A step moves v by relaxation · (Dx − z), and the solver needs the change in z − u.

/// Kernel: that step for isotropic total variation. `v` and `change` are (axis, *lattice).
struct ShrinkDifferences {
  Lattice lattice;
  const Cfloat* x;
  float threshold;
  float relaxation;
  Cfloat* v;
  Cfloat* change;
};

/// Kernel: out += scale · Dᴴ · differences.
struct AddDivergence {
  Lattice lattice;
  const Cfloat* differences;
  float scale;
  Cfloat* out;
};

/// Kernel: that step for D = I, all but the new u: out += scale · (the change in v, plus twice the old u).
struct RelaxSplit {
  Index count;
  const Cfloat* x;
  const Cfloat* u;
  float relaxation;
  float scale;
  Cfloat* v;
  Cfloat* out;
};

/// Kernel: coarse ← the mean of each block, whose corners lie `step` apart.
struct HaarSmooth {
  Lattice lattice;
  Index step;
  const Cfloat* fine;
  Cfloat* coarse;
};

/// Kernel: transforms each block of `fine`, clips its details to `threshold`, puts `coarse` (null: zero) in
/// the place of its mean, and leaves in `out` the mean of the inverse transforms that hold each point.
struct HaarClip {
  Lattice lattice;
  Index step;
  const Cfloat* fine;
  const Cfloat* coarse;
  float threshold;
  /// Room for (corner, *lattice).
  Cfloat* corners;
  /// May be `fine` or `coarse`.
  Cfloat* out;
};

}  // namespace lanewise::mri
