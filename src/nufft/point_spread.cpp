#include "nufft/point_spread.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::nufft {

template <class T>
auto PointSpread<T>::lags_of(const Extent& image, const std::array<bool, 3>& on_grid) -> std::array<Lags, 3> {
  std::array<Lags, 3> lags{};
  Lags next = Lags::positive;
  for (int axis = 0; axis < 3; ++axis) {
    lags[axis] = on_grid[axis] || image[axis] == 1 ? Lags::periodic : std::exchange(next, Lags::both);
  }
  return lags;
}

template <class T>
Index PointSpread<T>::block_count(const Extent& image, const std::array<bool, 3>& on_grid) {
  return Index{1} << std::ranges::count(lags_of(image, on_grid), Lags::both);
}

template <class T>
PointSpread<T>::PointSpread(const Context& context, const Extent& image, const std::array<bool, 3>& on_grid,
                            const ShiftedAdjoint& adjoint)
    : image_(image),
      lags_(lags_of(image_, on_grid)),
      blocks_(context, block_count(image_, on_grid) * volume(image_)),
      scale_(1 / std::sqrt(volume(image_))) {
  std::vector<std::array<double, 3>> shifts(block_count(image_, on_grid));
  for (Index block = 0; block < std::ssize(shifts); ++block) {
    // Element n of a block is lag n, or lag n − N in the second block along an axis.
    Index rest = block;
    for (int axis = 2; axis >= 0; --axis) {
      const bool negative = lags_[axis] == Lags::both && std::exchange(rest, rest / 2) % 2 == 1;
      const Index shift = (image_[axis] / 2) - (negative ? image_[axis] : 0);
      shifts[block][axis] = static_cast<double>(shift);
    }
  }
  adjoint(shifts, blocks_.data());
}

template <class T>
PointSpread<T>::PointSpread(const Context& context, const Plan<T>& plan, const std::array<bool, 3>& on_grid)
    : PointSpread(context, plan.image(), on_grid, [&](const auto& shifts, Complex<T>* images) {
        const Index count = plan.points().count;
        const Buffer<Complex<T>> phases(context, std::ssize(shifts) * count);
        for (Index i = 0; i < std::ssize(shifts); ++i) {
          run(context,
              ShiftPhases<T>{
                  .points = plan.points(), .shift = shifts[i], .values = phases.data() + (i * count)});
        }
        plan.adjoint(context, phases.data(), images, std::ssize(shifts));
      }) {}

template <class T>
PointSpread<T>::PointSpread(const Context& context, const Complex<T>* mask, const Extent& image)
    : image_(image),
      lags_{Lags::periodic, Lags::periodic, Lags::periodic},
      blocks_(context, volume(image)),
      scale_(1 / static_cast<double>(volume(image))) {
  auto specs = fft::centred_specs(image, fft::Sign::plus);
  for (fft::LineSpec& spec : specs) spec.out_centre = 0;
  fft::VolumeTransform<T>(context, specs).apply(context, 1, mask, blocks_.data());
}

template <class T>
fft::ConvolutionShape PointSpread<T>::normal_shape(Target target, const Extent& image,
                                                   const std::array<bool, 3>& on_grid) {
  fft::ConvolutionShape shape{.image = image};
  for (int axis = 0; axis < 3; ++axis) {
    const bool wraps = on_grid[axis] && fft::Convolution<T>::size_for(target, image[axis]) == image[axis];
    shape.shifts[axis] = image[axis] == 1 || wraps ? 1 : 2;
  }
  return shape;
}

template <class T>
fft::LaggedKernel<T> PointSpread<T>::as_kernel(const std::array<int, 3>& shifts, bool tapered,
                                               double gain) const {
  const Extent strides{image_[1] * image_[2], image_[2], 1};
  const Extent second_blocks{0, volume(image_) * (lags_[2] == Lags::both ? 2 : 1), volume(image_)};
  const auto lag_at = [=, this](int axis, Index lag) -> fft::Lag {
    const Index length = image_[axis];
    const bool wraps = shifts[axis] == 1;
    if (std::abs(lag) >= length || (lag < 0 && (wraps || lags_[axis] == Lags::positive))) return {};
    double weight = axis == 2 ? gain * scale_ : 1;
    // The real part of the spectrum brings back the conjugate half.
    if (lags_[axis] == Lags::positive && lag > 0) weight *= 2;
    if (tapered && !wraps) weight *= 1 - (static_cast<double>(std::abs(lag)) / static_cast<double>(length));
    const bool second = lag < 0 && lags_[axis] == Lags::both;
    return {.weight = weight,
            .offset = (wrap(lag, length) * strides[axis]) + (second ? second_blocks[axis] : 0)};
  };
  return {.values = blocks_.data(), .lag = lag_at};
}

template <class T>
std::array<bool, 3> PointSpread<T>::on_grid() const {
  return {lags_[0] == Lags::periodic, lags_[1] == Lags::periodic, lags_[2] == Lags::periodic};
}

template <class T>
fft::Convolution<T> PointSpread<T>::normal_operator(const Context& context, double gain) const {
  const fft::ConvolutionShape shape = normal_shape(context.target(), image_, on_grid());
  return {context, shape, as_kernel(shape.shifts, false, gain)};
}

template <class T>
fft::Convolution<T> PointSpread<T>::density_inverse(const Context& context, T floor, T lambda) const {
  return {context,
          {.image = image_, .shifts = {1, 1, 1}},
          as_kernel(normal_shape(context.target(), image_, on_grid()).shifts, true),
          {.floor = floor, .lambda = lambda}};
}

template class PointSpread<float>;
template class PointSpread<double>;

}  // namespace lanewise::nufft
