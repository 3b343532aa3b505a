#pragma once

#include <functional>
#include <optional>

#include "mri/problem.hpp"
#include "nudft/points.hpp"
#include "nufft/point_spread.hpp"

namespace lanewise::mri {

/// Takes a few coils' images: use(first coil, coils, images).
using CoilImageSink = std::function<void(Index, Index, const Cfloat*)>;

/// The adjoint transform of each coil, a few at a time, after multiplying by `weights` if there are any.
void for_each_coil_image(const Context& context, const nufft::Plan<float>& plan, const Cfloat* kspace,
                         Index coils, const float* weights, const CoilImageSink& use);

/// The Fourier part of a scan's model, Cartesian or not.
class Encoding {
 public:
  /// `problem` and `kspace` must outlive it. With `exact`, the exact sum stands in for the NUFFT.
  Encoding(const Context& context, const Problem& problem, const Cfloat* kspace, bool exact = false);

  [[nodiscard]] Index samples() const { return samples_; }
  /// image ← Σ conj(map) · Fᴴy · scale, or with no maps Σ |Fᴴy · scale|².
  void combine(const Context& context, const Cfloat* maps, float scale, bool compensate_density,
               Cfloat* image) const;
  [[nodiscard]] nufft::PointSpread<float> point_spread(const Context& context) const;

 private:
  const Problem* problem_;
  const Cfloat* kspace_;
  Index samples_;
  std::optional<nufft::Plan<float>> plan_;
  std::optional<nudft::PointSet> exact_samples_;
  Buffer<Cfloat> mask_;
};

}  // namespace lanewise::mri
