#include <optional>

#include "convolve/direct.hpp"
#include "convolve/fused.hpp"
#include "convolve/spectral.hpp"
#include "core/require.hpp"

namespace lanewise {

template <class T>
struct Convolver<T>::State {
  using Fused = convolve::FusedConvolver<convolve::RealOf<T>>;
  static constexpr bool is_complex = std::is_same_v<T, typename Fused::Value>;

  State(const Context& context, const View<const T>& kernel, const Shape& signal,
        const ConvolveOptions& options)
      : device(context.device()),
        target(context.target()),
        signal_shape(signal),
        geometry(signal, kernel.shape, options) {
    if (convolve::DirectConvolver<T>::suits(target, geometry)) {
      direct.emplace(context, geometry, geometry.arrange_kernel(kernel));
      return;
    }
    if constexpr (is_complex) {
      if (const auto shape = Fused::shape_for(target, geometry)) {
        fused.emplace(context, geometry, *shape, geometry.arrange_kernel(kernel));
      }
    }
    if (!fused) spectral.emplace(context, geometry, geometry.arrange_kernel(kernel));
    context.synchronize();  // later calls may use any stream
  }

  Device device;
  Target target;
  Shape signal_shape;
  convolve::Geometry geometry;
  std::optional<convolve::DirectConvolver<T>> direct;
  std::optional<Fused> fused;
  std::optional<convolve::SpectralConvolver<T>> spectral;
};

template <class T>
Convolver<T>::Convolver(const View<const T>& kernel, const Shape& signal_shape,
                        const ConvolveOptions& options, const Execution& execution) {
  const Context context(execution, choose_device(execution, {kernel.device}));
  state_ = std::make_shared<State>(context, kernel, signal_shape, options);
}

template <class T>
void Convolver<T>::apply(const View<const T>& signal, const View<T>& result,
                         const Execution& execution) const {
  const State& state = *state_;
  require(signal.shape == signal_shape(), "the signal has shape {}; expected {}", signal.shape,
          signal_shape());
  require(result.shape == result_shape(), "the output has shape {}; expected {}", result.shape,
          result_shape());
  const Context context(execution, state.device, state.target);
  if (state.direct)
    state.direct->apply(context, state.geometry.arrange(signal), state.geometry.arrange(result));
  if (state.spectral)
    state.spectral->apply(context, state.geometry.arrange(signal), state.geometry.arrange(result));
  if constexpr (State::is_complex) {
    if (state.fused)
      state.fused->apply(context, state.geometry.arrange(signal), state.geometry.arrange(result));
  }
}

template <class T>
const Shape& Convolver<T>::signal_shape() const {
  return state_->signal_shape;
}

template <class T>
const Shape& Convolver<T>::result_shape() const {
  return state_->geometry.result_shape;
}

template <class T>
Device Convolver<T>::device() const {
  return state_->device;
}

template class Convolver<float>;
template class Convolver<double>;
template class Convolver<std::complex<float>>;
template class Convolver<std::complex<double>>;

}  // namespace lanewise
