#include "lanewise/nufft.hpp"

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "nufft/operator.hpp"

namespace lanewise {

template <class Real>
struct BasicNufft<Real>::State : nufft::Operator<Real> {
  using nufft::Operator<Real>::Operator;
};

template <class Real>
BasicNufft<Real>::BasicNufft(const View<const Real>& trajectory, const Shape& shape,
                             const NufftOptions& options, const Execution& execution) {
  const Context context(execution, choose_device(execution, {trajectory.device}));
  state_ = std::make_shared<State>(context, trajectory, shape, options);
}

template <class Real>
void BasicNufft<Real>::forward(const View<const Value>& image, const View<Value>& samples,
                               const Execution& execution) const {
  const Index members =
      nufft::count_batch("the image", image.shape, image_shape(), samples.shape, sample_shape());
  const Context context = state_->enter(execution);
  const Input<Value> in(context, image);
  const Output<Value> out(context, samples, overlap(image, samples));
  state_->plan().forward(context, in.data(), out.data(), members);
  out.deliver(context);
}

template <class Real>
void BasicNufft<Real>::adjoint(const View<const Value>& samples, const View<Value>& image,
                               const Execution& execution) const {
  const Index members =
      nufft::count_batch("the k-space", samples.shape, sample_shape(), image.shape, image_shape());
  const Context context = state_->enter(execution);
  const Input<Value> in(context, samples);
  const Output<Value> out(context, image, overlap(samples, image));
  state_->plan().adjoint(context, in.data(), out.data(), members);
  out.deliver(context);
}

template <class Real>
void BasicNufft<Real>::normal(const View<const Value>& image, const View<Value>& result,
                              const Execution& execution) const {
  state_->normal(state_->enter(execution), image, result, nullptr, 1);
}

template <class Real>
void BasicNufft<Real>::density_compensation(const View<Real>& weights, const Execution& execution) const {
  require(weights.shape == sample_shape(), "the output has shape {}; expected {}", weights.shape,
          sample_shape());
  const Context context = state_->enter(execution);
  const Output<Real> out(context, weights);
  state_->plan().density_compensation(context, out.data());
  out.deliver(context);
}

template <class Real>
const Shape& BasicNufft<Real>::image_shape() const {
  return state_->image_shape();
}

template <class Real>
const Shape& BasicNufft<Real>::sample_shape() const {
  return state_->sample_shape();
}

template <class Real>
Device BasicNufft<Real>::device() const {
  return state_->device();
}

template class BasicNufft<float>;
template class BasicNufft<double>;

}  // namespace lanewise
