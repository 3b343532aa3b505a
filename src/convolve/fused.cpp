#include "convolve/fused.hpp"

#include <algorithm>

#include "lanes/staging.hpp"

namespace lanewise::convolve {
namespace {

/// The lags o − i that both occur and meet the kernel.
std::pair<Index, Index> lag_range(const Axis& axis) {
  return {std::max(-axis.first, 1 - axis.signal), std::min(axis.kernel - 1 - axis.first, axis.result - 1)};
}

}  // namespace

template <class Real>
std::optional<fft::ConvolutionShape> FusedConvolver<Real>::shape_for(Target target,
                                                                     const Geometry& geometry) {
  if (!geometry.paired.empty() || geometry.convolved.size() < 2 || geometry.convolved.size() > 3)
    return std::nullopt;
  const auto size_for = [&](Index length) { return fft::Convolution<Real>::size_for(target, length); };
  const std::array<Axis, 3> axes = geometry.three_axes();
  fft::ConvolutionShape shape{.image = {}, .complex_spectrum = true};
  for (int d = 0; d < 3; ++d) {
    const Axis& axis = axes[d];
    const Index longer = std::max(axis.signal, axis.result);
    if (longer > fft::max_convolution_length) return std::nullopt;
    // The shortest period that wraps no lag of the kernel onto another lag that occurs.
    const auto [lowest, highest] = lag_range(axis);
    const Index period = std::max({highest + axis.signal, axis.result - lowest, longer});
    // Two shifts prune the padding, which is worth a somewhat longer transform.
    const bool pads = period > fft::max_convolution_length || 5 * size_for(period) > 8 * size_for(longer);
    shape.image[d] = axis.signal;
    shape.result[d] = axis.result;
    shape.lengths[d] = pads ? longer : period;
    shape.shifts[d] = pads ? 2 : 1;
  }
  // With no padding to prune, a CPU needs several images to repay the time it takes to arrange the spectrum.
  constexpr Index enough_images = 8;
  if (target != Target::cuda && std::ranges::max(shape.shifts) == 1 &&
      element_count(geometry.shared) < enough_images)
    return std::nullopt;
  return shape;
}

template <class Real>
FusedConvolver<Real>::FusedConvolver(const Context& context, const Geometry& geometry,
                                     const fft::ConvolutionShape& shape, const View<const Value>& kernel)
    : images_(element_count(geometry.shared)) {
  require_memory(context, fft::Convolution<Real>::bytes_needed(context.target(), shape, images_),
                 "the convolution");
  const Input<Value> values(context, kernel);
  const std::array<Axis, 3> axes = geometry.three_axes();
  const Extent strides{axes[1].kernel * axes[2].kernel, axes[2].kernel, 1};
  const auto lag_at = [&](int d, Index lag) {
    const auto [lowest, highest] = lag_range(axes[d]);
    return lag < lowest || lag > highest
               ? fft::Lag{}
               : fft::Lag{.weight = 1, .offset = (lag + axes[d].first) * strides[d]};
  };
  convolution_ = {context, shape, {.values = values.data(), .lag = lag_at}};
}

template <class Real>
void FusedConvolver<Real>::apply(const Context& context, const View<const Value>& signal,
                                 const View<Value>& result) const {
  const Input<Value> in(context, signal);
  const Output<Value> out(context, result, overlap(signal, result));
  workspace_.use(context, [&](Buffer<std::byte>& workspace) {
    convolution_.apply(context, {.image = in.data(), .result = out.data(), .images = images_}, workspace);
  });
  out.deliver(context);
}

template class FusedConvolver<float>;
template class FusedConvolver<double>;

}  // namespace lanewise::convolve
