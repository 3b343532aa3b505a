#pragma once

#include <vector>

#include "mri/coils.hpp"
#include "mri/problem.hpp"

namespace lanewise::mri {

/// Time segmentation:  exp(−2πi f t) ≈ Σ weight_l(t) · exp(−2πi f τ_l).
///
/// The weights are real, and hold for differences of two frequencies too. So the normal operator is a sum of
/// one convolution for each segment, not for each pair (Fessler and others, 2005).
class Segments {
 public:
  /// For a scan whose options have a field map.
  Segments(const Context& context, const Problem& problem, const Scan& scan,
           const ReconstructionOptions& options);

  [[nodiscard]] Index count() const { return std::ssize(nodes_); }
  /// For each sample of a frame.
  [[nodiscard]] Buffer<float> weights(const Context& context, Index segment) const;
  /// The phase of each pixel at τ, and of each sample at the mean frequency, which that leaves out. The
  /// forward operator has the sign −1.
  [[nodiscard]] PhaseRamp pixel_phase(Index segment, float sign) const;
  [[nodiscard]] PhaseRamp sample_phase(float sign) const;
  /// Likewise of each pixel when a trajectory passes the centre of k-space.
  [[nodiscard]] PhaseRamp echo_phase(float sign) const;

 private:
  Buffer<float> field_;
  Buffer<float> times_;
  float mean_frequency_ = 0;
  float first_time_ = 0;
  float echo_time_ = 0;
  float steps_per_second_ = 0;
  std::vector<float> nodes_;
  /// (segment, step)
  Buffer<float> table_;
};

}  // namespace lanewise::mri
