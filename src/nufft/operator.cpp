#include "nufft/operator.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "lanes/staging.hpp"

namespace lanewise::nufft {
namespace {

double checked_tolerance(const Context& context, const Sampling<float>& sampling, double tolerance) {
  constexpr double least = 1e-6;
  require(tolerance >= least && tolerance < 1, "the tolerance is {}; expected {} to 1 in single precision",
          tolerance, least);
  require_memory(
      context,
      Plan<float>::bytes_needed(context.on_gpu(), sampling.image, sampling.points.count, tolerance, 1),
      "the transform");
  return tolerance;
}

}  // namespace

Operator::Operator(const Context& context, const View<const float>& trajectory, const Shape& shape,
                   const NufftOptions& options)
    : device_(context.device()),
      target_(context.target()),
      image_shape_(shape),
      trajectory_(context, trajectory, options.units, options.field_of_view),
      sampling_(trajectory_.pair_with(shape)),
      plan_(context, sampling_.points, sampling_.image,
            checked_tolerance(context, sampling_, options.tolerance)) {
  context.synchronize();
}

const fft::Convolution<float>& Operator::convolution(const Context& context) const {
  const std::scoped_lock lock(mutex_);
  if (!convolution_) {
    require_memory(context, fft::Convolution<float>::bytes_needed(target_, sampling_.image, 1),
                   "the normal operator");
    convolution_ = PointSpread<float>(context, plan_, sampling_.on_grid).normal_operator(context);
    context.synchronize();
  }
  return *convolution_;
}

void Operator::normal(const Context& context, const View<const Complex64>& image,
                      const View<Complex64>& result, const Cfloat* maps, Index coils) const {
  const Index images = count_batch("the image", image.shape, image_shape_, result.shape, image_shape_);
  const Input<Complex64> in(context, image);
  const Output<Complex64> out(context, result, overlap(image, result));
  Buffer<std::byte> workspace;
  convolution(context).apply(
      context, {.image = in.data(), .result = out.data(), .images = images, .maps = maps, .coils = coils},
      workspace);
  out.deliver(context);
}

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
