#pragma once

#include <optional>
#include <vector>

#include "mri/priors.hpp"

namespace lanewise::mri {

/// Divides each pixel by the power of the maps, and each frequency by the density of its samples plus the
/// priors' curvature.
class Preconditioner {
 public:
  static constexpr Index most_slow_modes = 8;

  /// By the maps alone. `model` and `system` outlive it.
  Preconditioner(const Model& model, System& system) : model_(&model), system_(&system) {}
  /// For a system with a mean spread. `priors` may be null.
  Preconditioner(const Context& context, const Model& model, System& system, const Priors* priors);

  void apply(const Context& context, const Cfloat* in, Cfloat* out, const int* skip);

 private:
  void correct_slow_modes(const Context& context, Cfloat* balanced, Cfloat* out, const int* skip);

  const Model* model_;
  System* system_;
  std::optional<fft::Convolution<float>> filter_;
  /// Differences along time hardly bend its slowest cosines, so each of those has a filter of its own.
  std::vector<fft::Convolution<float>> slow_filters_;
  /// (cosine, frame), and its transpose.
  Buffer<Cfloat> to_modes_;
  Buffer<Cfloat> to_frames_;
  Buffer<std::byte> scratch_;
};

}  // namespace lanewise::mri
