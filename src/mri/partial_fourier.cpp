#include "lanewise/partial_fourier.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "fft/volume_transform.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/staging.hpp"
#include "mri/partial_fourier.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::mri {
namespace {

/// Each halves what is left to restore.
constexpr int projections = 8;

using AxisWeights = std::array<std::vector<float>, 3>;

/// 1 for each index along each axis at which something was sampled. All coils are sampled alike.
AxisWeights sampled_indices(const View<const Complex64>& kspace, const Extent& extent,
                            const Execution& execution) {
  AxisWeights sampled{std::vector<float>(extent[0]), std::vector<float>(extent[1]),
                      std::vector<float>(extent[2])};
  for (Index coil = 0; coil < kspace.shape[0] && std::ranges::max(sampled[0]) == 0; ++coil) {
    View<const Complex64> one = kspace;
    one.data += coil * kspace.strides[0];
    one.shape[0] = 1;
    const Array<Complex64> values = to_array(one, Device::cpu(), execution);
    for (Index row = 0; row < extent[0] * extent[1]; ++row) {
      for (Index i = 0; i < extent[2]; ++i) {
        if (values.data()[(row * extent[2]) + i] != 0.0F)
          sampled[0][row / extent[1]] = sampled[1][row % extent[1]] = sampled[2][i] = 1;
      }
    }
  }
  return sampled;
}

/// Clears `measured` on the side that is missing, and narrows `centre` to the symmetric part. Returns whether
/// a side is missing.
bool weigh_axis(const std::vector<float>& sampled, std::vector<float>& measured, std::vector<float>& centre) {
  constexpr Index least_overlap = 4;
  const Index length = std::ssize(sampled);
  std::vector<Index> lines;
  Index widest_gap = 1;
  for (Index i = 0; i < length; ++i) {
    if (sampled[i] == 0) continue;
    if (!lines.empty()) widest_gap = std::max(widest_gap, i - (length / 2) - lines.back());
    lines.push_back(i - (length / 2));
  }
  if (lines.empty()) return false;
  const Index overlap = std::min(-lines.front(), lines.back());
  const Index reach = std::max(-lines.front(), lines.back());
  // An accelerated scan's last line falls short of the edge by up to one gap.
  if (overlap < least_overlap || reach - overlap <= widest_gap || 16 * (reach - overlap) < 2 * reach)
    return false;
  for (Index i = 0; i < length; ++i) {
    const Index k = i - (length / 2);
    if (std::abs(k) <= reach && (k < lines.front() || k > lines.back())) measured[i] = 0;
    const double angle = std::numbers::pi * static_cast<double>(k) / static_cast<double>(overlap + 1);
    centre[i] = std::abs(k) <= overlap ? static_cast<float>((1 + std::cos(angle)) / 2) : 0;
  }
  return true;
}

class Projector {
 public:
  Projector(const Context& context, const Extent& extent, const AxisWeights& measured,
            const AxisWeights& centre)
      : extent_(extent),
        forward_(context,
                 fft::centred_specs(extent, fft::Sign::minus, 1 / static_cast<double>(volume(extent)))),
        inverse_(context, fft::centred_specs(extent, fft::Sign::plus)),
        spectrum_(context, volume(extent)),
        phase_(context, volume(extent)) {
    for (int axis = 0; axis < 3; ++axis) {
      measured_.at(axis) = {context, measured.at(axis)};
      centre_.at(axis) = {context, centre.at(axis)};
    }
  }

  void complete(const Context& context, Cfloat* image) const {
    forward_.apply(context, 1, image, spectrum_.data());
    blend(context, centre_, nullptr, phase_.data());
    for (int step = 0; step < projections; ++step) {
      context.report("partial Fourier", step, projections);
      run(context, ImposePhase{.phase = phase_.data(), .count = volume(extent_), .image = image});
      forward_.apply(context, 1, image, image);
      blend(context, measured_, image, image);
    }
  }

 private:
  /// Leaves the blend's image in `out`.
  void blend(const Context& context, const std::array<Buffer<float>, 3>& weights, const Cfloat* estimate,
             Cfloat* out) const {
    run(context, BlendSpectra{.measured = spectrum_.data(),
                              .estimate = estimate,
                              .extent = extent_,
                              .weights = {weights[0].data(), weights[1].data(), weights[2].data()},
                              .out = out});
    inverse_.apply(context, 1, out, out);
  }

  Extent extent_;
  fft::VolumeTransform<float> forward_;
  fft::VolumeTransform<float> inverse_;
  Buffer<Cfloat> spectrum_;
  Buffer<Cfloat> phase_;
  std::array<Buffer<float>, 3> measured_;
  std::array<Buffer<float>, 3> centre_;
};

}  // namespace

bool complete_partial_fourier(const View<Complex64>& images, const View<const Complex64>& kspace,
                              const Execution& execution) {
  require(kspace.rank() >= 2 && kspace.size() > 0, "the k-space has shape {}; expected (coil, *shape)",
          kspace.shape);
  const Shape shape(kspace.shape.begin() + 1, kspace.shape.end());
  require(
      images.rank() >= std::ssize(shape) && std::equal(shape.rbegin(), shape.rend(), images.shape.rbegin()),
      "the images have shape {}; expected it to end in the k-space's {}", images.shape, shape);
  const Extent extent = nufft::image_extent(shape);
  nufft::require_convolvable(extent);
  const AxisWeights sampled = sampled_indices(kspace, extent, execution);
  AxisWeights measured;
  AxisWeights centre;
  bool partial = false;
  for (int axis = 0; axis < 3; ++axis) {
    measured.at(axis) = centre.at(axis) = std::vector<float>(extent[axis], 1);
    partial |= weigh_axis(sampled.at(axis), measured.at(axis), centre.at(axis));
  }
  if (!partial) return false;

  constexpr double seconds_per_pixel = 5e-8;
  const Context context(execution, choose_device(execution, {images.device},
                                                 seconds_per_pixel * static_cast<double>(images.size())));
  const Projector projector(context, extent, measured, centre);
  const Output<Complex64> result(context, images);
  if (!is_usable_in_place(context, images))
    copy_view(context, images, view_of<Complex64>(context, result.data(), images.shape));
  for (Index first = 0; first < images.size(); first += volume(extent))
    projector.complete(context, result.data() + first);
  result.deliver(context);
  context.synchronize();
  return true;
}

}  // namespace lanewise::mri
