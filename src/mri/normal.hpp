#pragma once

#include <vector>

#include "mri/basis.hpp"
#include "mri/coils.hpp"
#include "mri/sensitivities.hpp"
#include "nufft/point_spread.hpp"

namespace lanewise::mri {

/// image ← phase · Σ factor · unknown, for unknowns of (sets, pixels).
void gather_from(const Context& context, const Cfloat* unknowns, const std::vector<Share>& shares,
                 const PhaseRamp& phase, Index pixels, Index sets, Cfloat* image);
/// Adds the adjoint of that to the unknowns.
void spread_over(const Context& context, const Cfloat* image, const std::vector<Share>& shares,
                 const PhaseRamp& phase, Index pixels, Index sets, Cfloat* unknowns);

/// Bᴴ · convolution · B, where B combines unknowns by `shares`, turns them by `phase` and applies the maps.
struct Term {
  fft::Convolution<float> convolution;
  std::vector<Share> shares;
  PhaseRamp phase;
};

/// A sum of terms. It keeps its workspace between calls, so one thread uses it at a time.
class NormalOperator {
 public:
  /// `maps` must outlive it. It takes `batch` coils at once.
  NormalOperator(std::vector<Term> terms, const Problem& problem, const Sensitivities& maps, Index unknowns,
                 Index batch);

  /// out ← (Σ terms + diagonal) · in. `skip` is that of `linalg::LinearOperator`.
  void apply(const Context& context, const Cfloat* in, Cfloat* out, float diagonal, const int* skip);
  /// Other convolutions may use it between calls.
  Buffer<std::byte>& workspace() { return workspace_; }

 private:
  void through_coils(const Context& context, const fft::Convolution<float>& convolution, const Cfloat* in,
                     Cfloat* out, float diagonal, const int* skip);

  std::vector<Term> terms_;
  const Sensitivities* maps_;
  Index pixels_;
  Index coils_;
  Index unknowns_;
  Index batch_;
  /// Whether each unknown has one term to itself.
  bool is_block_diagonal_;
  Buffer<std::byte> workspace_;
  Buffer<std::byte> combined_;
  Buffer<std::byte> between_;
};

}  // namespace lanewise::mri
