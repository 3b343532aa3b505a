// Checks the arguments of the public transforms, and brings their arrays to an executor.
#include "lanewise/fft.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/require.hpp"
#include "fft/executor.hpp"
#include "fft/small_line.hpp"
#include "lanes/staging.hpp"

namespace lanewise {
namespace {

using fft::Sign;

std::vector<int> checked_axes(const Shape& shape, std::vector<int> axes) {
  const auto rank = static_cast<int>(shape.size());
  require(rank > 0, "an FFT needs an array of at least one axis");
  if (axes.empty()) {
    axes.resize(rank);
    std::ranges::iota(axes, 0);
  }
  for (int& axis : axes) {
    require(axis >= -rank && axis < rank, "axis {} is out of range for shape {}", axis, shape);
    axis = wrap(axis, rank);
    require(shape[axis] > 0, "axis {} has {} points; an FFT needs at least 1", axis, shape[axis]);
  }
  for (const int axis : axes) require(std::ranges::count(axes, axis) == 1, "axis {} is named twice", axis);
  return axes;
}

/// The addresses from a view's lowest byte to just past its highest.
template <class T>
std::pair<Index, Index> address_range(const View<T>& view) {
  auto first = reinterpret_cast<Index>(view.data);
  Index end = first + Index{sizeof(T)};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const Index reach = (view.shape[axis] - 1) * view.strides[axis] * Index{sizeof(T)};
    (reach < 0 ? first : end) += reach;
  }
  return {first, end};
}

/// Whether writing `out` may spoil `in`. One view as both is safe.
template <class In, class Out>
bool collide(const View<const In>& in, const View<Out>& out) {
  const auto [in_first, in_end] = address_range(in);
  const auto [out_first, out_end] = address_range(out);
  if (in_first >= out_end || out_first >= in_end) return false;
  if constexpr (std::is_same_v<In, Out>) {
    return in.data != out.data || in.shape != out.shape || in.strides != out.strides;
  }
  return true;
}

template <class T>
bool is_reachable(const Context& context, const View<T>& view) {
  return view.device == context.device() &&
         (!context.on_gpu() || reinterpret_cast<std::uintptr_t>(view.data) % sizeof(T) == 0);
}

}  // namespace

template <class Real>
class detail::FftPlan {
 public:
  FftPlan(const Shape& shape, bool real, const FftOptions& options, const Execution& execution)
      : problem_{.shape = shape, .axes = checked_axes(shape, options.axes), .real = real},
        spectrum_shape_(problem_.spectrum_shape()),
        resizable_(shape.size()),
        device_(choose_device(execution, {})) {
    double points = 1;
    for (const int axis : problem_.axes) {
      points *= static_cast<double>(shape[axis]);
      resizable_[axis] = options.resize_input;
    }
    const auto divisor = [&](FftNorm divided) {
      if (options.norm == FftNorm::ortho) return std::sqrt(points);
      return options.norm == divided ? points : 1;
    };
    forward_scale_ = static_cast<Real>(1 / divisor(FftNorm::forward));
    inverse_scale_ = static_cast<Real>(1 / divisor(FftNorm::backward));

    const Context context(execution, device_);
    target_ = context.target();
    if (element_count(shape) == 0) return;
    executor_ = fft::make_executor<Real>(context, problem_);
    small_line_ = fft::SmallLine<Real>::make(context, problem_);
  }

  [[nodiscard]] const Shape& shape() const { return problem_.shape; }
  [[nodiscard]] const Shape& spectrum_shape() const { return spectrum_shape_; }
  [[nodiscard]] Device device() const { return device_; }

  template <class In, class Out>
  void run(Sign sign, const View<const In>& in, const View<Out>& out, const Execution& execution) const {
    if (small_line_ == nullptr || !run_small(sign, in, out)) run_any(sign, in, out, execution);
  }

 private:
  /// Declines arrays that are not whole and contiguous on the CPU, or that overlap in part.
  template <class In, class Out>
  [[nodiscard]] bool run_small(Sign sign, const View<const In>& in, const View<Out>& out) const {
    const bool forward = sign == Sign::minus;
    const Index inputs = (forward ? shape() : spectrum_shape_)[0];
    const Index outputs = (forward ? spectrum_shape_ : shape())[0];
    const auto is_line = [](const auto& view, Index length) {
      return view.shape.size() == 1 && view.strides.size() == 1 && view.shape[0] == length &&
             view.strides[0] == 1 && !view.device.is_cuda();
    };
    if (!is_line(in, inputs) || !is_line(out, outputs)) return false;
    const auto* const from = reinterpret_cast<const Real*>(in.data);
    auto* const to = reinterpret_cast<Real*>(out.data);
    const Index read = inputs * (std::is_same_v<In, Real> ? 1 : 2);
    const Index written = outputs * (std::is_same_v<Out, Real> ? 1 : 2);
    constexpr bool is_complex = std::is_same_v<In, Out>;
    if (from < to + written && to < from + read && !(is_complex && from == to)) return false;
    constexpr fft::Flow real_flow = std::is_same_v<In, Real> ? fft::Flow::from_real : fft::Flow::to_real;
    small_line_->transform(is_complex ? fft::Flow::complex : real_flow, sign,
                           forward ? forward_scale_ : inverse_scale_, from, read, to, written);
    return true;
  }

  template <class In, class Out>
  [[gnu::noinline]] void run_any(Sign sign, const View<const In>& in, const View<Out>& out,
                                 const Execution& execution) const {
    const bool forward = sign == Sign::minus;
    check_shape("input", in, forward ? shape() : spectrum_shape_, true);
    check_shape("output", out, forward ? spectrum_shape_ : shape(), false);
    if (executor_ == nullptr) return;

    const Context context(execution, device_, target_);
    if (std::ranges::contains(in.shape, 0)) {  // padding alone
      const auto zeros = Buffer<Element<Out>>::zeros(context, out.size());
      copy_view(context, view_of<Out>(context, zeros.data(), out.shape), out);
    } else {
      stage(context, sign, in, out);
    }
  }

  template <class T>
  void check_shape(const char* name, const View<T>& view, const Shape& expected, bool may_resize) const {
    bool fits = view.shape.size() == expected.size();
    for (int axis = 0; fits && axis < view.rank(); ++axis) {
      fits = view.shape[axis] == expected[axis] || (may_resize && resizable_[axis] && view.shape[axis] >= 0);
    }
    require(fits, "the {} has shape {}; expected {}", name, view.shape, expected);
    require(view.strides.size() == expected.size(), "the {} has {} strides; expected {}", name,
            view.strides.size(), expected.size());
    for (int axis = 0; !may_resize && axis < view.rank(); ++axis) {
      require(view.strides[axis] != 0 || view.shape[axis] <= 1 || executor_ == nullptr,
              "the output has stride 0 along axis {}, so its elements overlap", axis);
    }
  }

  template <class In, class Out>
  void stage(const Context& context, Sign sign, const View<const In>& in, const View<Out>& out) const {
    if (!is_reachable(context, out)) {
      const Output<Out> near(context, out, true);
      stage(context, sign, in, view_of<Out>(context, near.data(), out.shape));
      near.deliver(context);
    } else if (!is_reachable(context, in) || collide(in, out)) {
      const auto near = to_buffer(context, in);
      execute<In>(context, sign, view_of<In>(context, near.data(), in.shape), out);
    } else {
      execute(context, sign, in, out);
    }
  }

  template <class In, class Out>
  void execute(const Context& context, Sign sign, const View<const In>& in, const View<Out>& out) const {
    if constexpr (std::is_same_v<In, Real>) {
      executor_->from_real(context, in, out, forward_scale_);
    } else if constexpr (std::is_same_v<Out, Real>) {
      executor_->to_real(context, in, out, inverse_scale_);
    } else {
      executor_->transform(context, sign, in, out, sign == Sign::minus ? forward_scale_ : inverse_scale_);
    }
  }

  fft::Problem problem_;
  Shape spectrum_shape_;
  std::vector<bool> resizable_;
  Device device_;
  Target target_{};
  Real forward_scale_ = 1;
  Real inverse_scale_ = 1;
  /// Null for an empty batch.
  std::unique_ptr<fft::Executor<Real>> executor_;
  std::unique_ptr<const fft::SmallLine<Real>> small_line_;
};

template <class Real>
BasicFft<Real>::BasicFft(const Shape& shape, const FftOptions& options, const Execution& execution)
    : plan_(std::make_shared<detail::FftPlan<Real>>(shape, false, options, execution)) {}

template <class Real>
void BasicFft<Real>::forward(const View<const Complex>& signal, const View<Complex>& spectrum,
                             const Execution& execution) const {
  plan_->run(Sign::minus, signal, spectrum, execution);
}

template <class Real>
void BasicFft<Real>::inverse(const View<const Complex>& spectrum, const View<Complex>& signal,
                             const Execution& execution) const {
  plan_->run(Sign::plus, spectrum, signal, execution);
}

template <class Real>
const Shape& BasicFft<Real>::shape() const {
  return plan_->shape();
}

template <class Real>
Device BasicFft<Real>::device() const {
  return plan_->device();
}

template <class Real>
BasicRealFft<Real>::BasicRealFft(const Shape& shape, const FftOptions& options, const Execution& execution)
    : plan_(std::make_shared<detail::FftPlan<Real>>(shape, true, options, execution)) {}

template <class Real>
void BasicRealFft<Real>::forward(const View<const Real>& signal, const View<Complex>& spectrum,
                                 const Execution& execution) const {
  plan_->run(Sign::minus, signal, spectrum, execution);
}

template <class Real>
void BasicRealFft<Real>::inverse(const View<const Complex>& spectrum, const View<Real>& signal,
                                 const Execution& execution) const {
  plan_->run(Sign::plus, spectrum, signal, execution);
}

template <class Real>
const Shape& BasicRealFft<Real>::shape() const {
  return plan_->shape();
}

template <class Real>
const Shape& BasicRealFft<Real>::spectrum_shape() const {
  return plan_->spectrum_shape();
}

template <class Real>
Device BasicRealFft<Real>::device() const {
  return plan_->device();
}

template class BasicFft<float>;
template class BasicFft<double>;
template class BasicRealFft<float>;
template class BasicRealFft<double>;

}  // namespace lanewise
