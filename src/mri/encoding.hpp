#pragma once

#include <functional>
#include <optional>

#include "mri/budget.hpp"
#include "nudft/factored_sum.hpp"
#include "nudft/points.hpp"
#include "nufft/point_spread.hpp"

namespace lanewise::mri {

/// Takes a few coils' images: use(first coil, coils, images).
using CoilImageSink = std::function<void(Index, Index, const Cfloat*)>;

/// The adjoint transform of each coil, a few at a time, after multiplying by `weights` if there are any.
void for_each_coil_image(const Context& context, const nufft::Plan<float>& plan, const Cfloat* kspace,
                         Index coils, const float* weights, const CoilImageSink& use);

/// The Cartesian coil images to transform at once.
Index cartesian_members(const Problem& problem);

/// The Fourier transform of one frame, Cartesian or not.
class Encoding {
 public:
  /// `problem` must outlive it, and `kspace` is the frame's (coil, *samples). With `exact`, the exact sum
  /// stands in for the NUFFT's adjoint.
  Encoding(const Context& context, const Problem& problem, Index frame, const View<const Complex64>& kspace,
           const Budget& budget, bool exact);

  /// For Cartesian data, those that were sampled.
  [[nodiscard]] Index samples() const { return samples_; }
  /// Whether Cartesian data lacks a sample within two of the centre of k-space. Waits for the device.
  [[nodiscard]] bool has_gaps_at_centre(const Context& context) const;
  [[nodiscard]] Index members_at_once() const { return members_; }

  /// May overwrite `images`.
  void forward(const Context& context, Cfloat* images, Cfloat* values, Index members) const;
  void adjoint(const Context& context, const Cfloat* values, Cfloat* images, Index members) const;
  /// Empty for Cartesian data.
  [[nodiscard]] Buffer<float> density_compensation(const Context& context) const;
  /// Of samples that count `weights` times each, unless that is null.
  [[nodiscard]] nufft::PointSpread<float> point_spread(const Context& context, const float* weights) const;

 private:
  const Problem* problem_;
  Index samples_;
  Index members_;
  std::optional<nufft::Plan<float>> plan_;
  std::optional<nudft::PointSet> exact_samples_;
  std::optional<nudft::FactoredSum> exact_sum_;
  Buffer<Cfloat> mask_;
  fft::VolumeTransform<float> to_image_;
};

}  // namespace lanewise::mri
