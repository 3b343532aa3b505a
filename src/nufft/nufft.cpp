#include "lanewise/nufft.hpp"

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "nufft/operator.hpp"

namespace lanewise {

struct Nufft::State : nufft::Operator {
  using Operator::Operator;
};

Nufft::Nufft(const View<const float>& trajectory, const Shape& shape, const NufftOptions& options,
             const Execution& execution) {
  const Context context(execution, choose_device(execution, {trajectory.device}));
  state_ = std::make_shared<State>(context, trajectory, shape, options);
}

void Nufft::forward(const View<const Complex64>& image, const View<Complex64>& samples,
                    const Execution& execution) const {
  const Index members =
      nufft::count_batch("the image", image.shape, image_shape(), samples.shape, sample_shape());
  const Context context = state_->enter(execution);
  const Input<Complex64> in(context, image);
  const Output<Complex64> out(context, samples, overlap(image, samples));
  state_->plan().forward(context, in.data(), out.data(), members);
  out.deliver(context);
}

void Nufft::adjoint(const View<const Complex64>& samples, const View<Complex64>& image,
                    const Execution& execution) const {
  const Index members =
      nufft::count_batch("the k-space", samples.shape, sample_shape(), image.shape, image_shape());
  const Context context = state_->enter(execution);
  const Input<Complex64> in(context, samples);
  const Output<Complex64> out(context, image, overlap(samples, image));
  state_->plan().adjoint(context, in.data(), out.data(), members);
  out.deliver(context);
}

void Nufft::normal(const View<const Complex64>& image, const View<Complex64>& result,
                   const Execution& execution) const {
  state_->normal(state_->enter(execution), image, result, nullptr, 1);
}

void Nufft::density_compensation(const View<float>& weights, const Execution& execution) const {
  require(weights.shape == sample_shape(), "the output has shape {}; expected {}", weights.shape,
          sample_shape());
  const Context context = state_->enter(execution);
  const Output<float> out(context, weights);
  state_->plan().density_compensation(context, out.data());
  out.deliver(context);
}

const Shape& Nufft::image_shape() const {
  return state_->image_shape();
}

const Shape& Nufft::sample_shape() const {
  return state_->sample_shape();
}

Device Nufft::device() const {
  return state_->device();
}

}  // namespace lanewise
