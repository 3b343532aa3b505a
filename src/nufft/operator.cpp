#include "nufft/operator.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "lanes/staging.hpp"

namespace lanewise::nufft {
namespace {

template <class T>
Plan<T> checked_plan(const Context& context, const Sampling<T>& sampling, double tolerance) {
  constexpr bool single = sizeof(T) == 4;
  constexpr double least = single ? 1e-6 : 1e-13;
  require(tolerance >= least && tolerance < 1, "the tolerance is {}; expected {} to 1 in {} precision",
          tolerance, least, single ? "single" : "double");
  PlanOptions options{.tolerance = tolerance};
  if (!context.on_gpu()) {
    // No more than a twice-oversampled grid for each thread, unless the job is small anyway.
    constexpr Index small_bytes = 32'000'000;
    Index grid_bytes = sizeof(Complex<T>);
    for (const Index length : sampling.image) grid_bytes *= length > 1 ? 2 * length : 1;
    options.grid_bytes = std::clamp(context.threads() * grid_bytes, small_bytes, options.grid_bytes);
  }
  require_memory(context,
                 Plan<T>::bytes_needed(context.on_gpu(), sampling.image, sampling.points.count, options, 1),
                 "the transform");
  return {context, sampling.points, sampling.image, options};
}

}  // namespace

template <class T>
Operator<T>::Operator(const Context& context, const View<const T>& trajectory, const Shape& shape,
                      const NufftOptions& options)
    : device_(context.device()),
      target_(context.target()),
      image_shape_(shape),
      tolerance_(options.tolerance),
      trajectory_(context, trajectory, options.units, options.field_of_view),
      sampling_(trajectory_.pair_with(shape)),
      plan_(checked_plan(context, sampling_, options.tolerance)) {
  context.synchronize();
}

template <class T>
const fft::Convolution<T>& Operator<T>::convolution(const Context& context) const {
  const std::scoped_lock lock(mutex_);
  if (!convolution_) {
    require_convolvable(sampling_.image);
    const auto shape = PointSpread<T>::normal_shape(target_, sampling_.image, sampling_.on_grid);
    require_memory(context, fft::Convolution<T>::bytes_needed(target_, shape, 1), "the normal operator");
    convolution_ = PointSpread<T>(context, plan_, sampling_.on_grid).normal_operator(context);
    context.synchronize();
  }
  return *convolution_;
}

template <class T>
Convolver<std::complex<T>> Operator<T>::line_convolver(const Context& context, Index lines) const {
  const std::scoped_lock lock(mutex_);
  const Index length = sampling_.image[2];
  const Index lags = (2 * length) - 1;
  if (line_kernel_.size() == 0) {
    // The adjoint of ones, on an image that holds every lag. The weight makes up for that image's scale.
    const Buffer<Complex<T>> ones(context, sampling_.points.count);
    const Buffer<Complex<T>> kernel(context, lags);
    run(context, ShiftPhases<T>{.points = sampling_.points,
                                .shift = {},
                                .values = ones.data(),
                                .weight = static_cast<T>(std::sqrt(lags) / static_cast<double>(length))});
    Plan<T>(context, sampling_.points, {1, 1, lags}, {.tolerance = tolerance_})
        .adjoint(context, ones.data(), kernel.data(), 1);
    line_kernel_ = kernel;
  }
  if (!line_convolver_ || line_convolver_->signal_shape()[0] != lines) {
    Execution here = context.execution();
    here.device = device_;
    line_convolver_.emplace(view_of<Value>(context, line_kernel_.data(), {1, lags}), Shape{lines, length},
                            ConvolveOptions{.mode = ConvolveMode::same}, here);
  }
  return *line_convolver_;
}

template <class T>
void Operator<T>::normal(const Context& context, const View<const Value>& image, const View<Value>& result,
                         const Complex<T>* maps, Index coils) const {
  const Index images = count_batch("the image", image.shape, image_shape_, result.shape, image_shape_);
  if (images == 0) return;
  const Input<Value> in(context, image);
  const Output<Value> out(context, result, overlap(image, result));
  if (sampling_.image[1] == 1 && maps == nullptr) {
    const Shape lines{images, sampling_.image[2]};
    line_convolver(context, images)
        .apply({reinterpret_cast<const Value*>(in.data()), lines, device_},
               view_of<Value>(context, out.data(), lines), context.execution());
  } else {
    const fft::Convolution<T>& planned = convolution(context);
    workspace_.use(context, [&](Buffer<std::byte>& workspace) {
      planned.apply(
          context, {.image = in.data(), .result = out.data(), .images = images, .maps = maps, .coils = coils},
          workspace);
    });
  }
  out.deliver(context);
}

template class Operator<float>;
template class Operator<double>;

Index count_batch(std::string_view in_name, const Shape& in, const Shape& in_item, const Shape& out,
                  const Shape& out_item) {
  require(in.size() >= in_item.size() && std::equal(in_item.rbegin(), in_item.rend(), in.rbegin()),
          "{} has shape {}; expected it to end in {}", in_name, in, in_item);
  Shape expected(in.begin(), in.end() - std::ssize(in_item));
  const Index members = element_count(expected);
  expected.insert(expected.end(), out_item.begin(), out_item.end());
  require(out == expected, "the output has shape {}; expected {}", out, expected);
  return members;
}

}  // namespace lanewise::nufft
