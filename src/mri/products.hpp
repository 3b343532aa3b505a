// Products of complex matrices whose rows are long, as those of a coil's samples are.
#pragma once

#include "core/context.hpp"
#include "lanes/complex.hpp"

namespace lanewise::mri {

/// Rows of consecutive elements, which start `pitch` apart.
template <class T>
struct Rows {
  T* first;
  Index count;
  Index pitch;
};

/// Kernel: out[r][i] ← Σ weights[r][k] · in[k][i] for i below `length`, or with `accumulate`, += that.
struct MixRows {
  Rows<const Cfloat> weights;
  Rows<const Cfloat> in;
  Index length;
  bool accumulate = false;
  Cfloat* out;
  Index out_pitch;
};

/// Kernel: sums[r][c] += Σ in[r][i] · conj(in[c][i]) · scale², for c ≤ r and i below `length`.
struct AddRowProducts {
  Rows<const Cfloat> in;
  Index length;
  float scale;
  Complex<double>* sums;
};

}  // namespace lanewise::mri
