// Cuts a problem into stages of up to three neighbouring axes, and packs the arrays that are not packed.
#include <algorithm>
#include <numeric>

#include "core/require.hpp"
#include "fft/executor.hpp"
#include "fft/gpu_batch.hpp"
#include "fft/line_transform.hpp"
#include "lanes/staging.hpp"

namespace lanewise::fft {

#if LANEWISE_WITH_CUDA
namespace {

/// The points at one outer index.
Index slab_size(const BatchShape& shape) {
  return element_count(shape.lengths) * shape.inner;
}

/// Whether calling cuFFT for each slab takes longer than transposing the array and back.
bool needs_transposing(const BatchShape& shape, BatchKind kind) {
  constexpr Index least_slab = Index{1} << 18;
  if (shape.outer == 1 || shape.inner == 1) return false;
  const bool aligned = kind == BatchKind::complex || slab_size(shape) % 2 == 0;
  return !aligned || slab_size(shape) < least_slab;
}

/// Short complex lines along a middle axis, in slabs too small for cuFFT to fill the card with one.
template <class T>
class MiddleAxisBatch : public GpuBatch<T> {
 public:
  static bool serves(const BatchShape& shape) {
    constexpr Index longest = 1024;
    constexpr Index least_columns = 8;
    constexpr Index largest_slab = Index{1} << 20;
    return shape.outer > 1 && slab_size(shape) <= largest_slab && shape.inner >= least_columns &&
           shape.lengths.size() == 1 && shape.lengths[0] <= longest && is_smooth(shape.lengths[0]);
  }

  MiddleAxisBatch(const Context& context, const BatchShape& shape)
      : shape_(shape),
        forward_(context, {.length = static_cast<int>(shape.lengths[0]), .sign = Sign::minus}),
        inverse_(context, {.length = static_cast<int>(shape.lengths[0]), .sign = Sign::plus}) {}

  void apply(const Context& context, Sign sign, const void* in, void* out, T scale) const override {
    const Index slab = slab_size(shape_);
    const LineLayout layout{.strides = {0, slab, 1}, .step = shape_.inner};
    auto* const to = static_cast<Complex<T>*>(out);
    (sign == Sign::minus ? forward_ : inverse_)
        .apply(context, {1, shape_.outer, shape_.inner}, static_cast<const Complex<T>*>(in), layout, to,
               layout);
    scale_on_gpu(context, to, shape_.outer * slab, scale);
  }

 private:
  BatchShape shape_;
  LineTransform<T> forward_;
  LineTransform<T> inverse_;
};

/// The transform along axes `first` to `last`.
template <class T>
class Stage {
 public:
  /// `shape` is the signal's.
  Stage(const Context& context, const Shape& shape, int first, int last, BatchKind kind)
      : order_(shape.size()) {
    std::ranges::iota(order_, 0);
    BatchShape batch{.outer = element_count({shape.begin(), shape.begin() + first}),
                     .lengths = {shape.begin() + first, shape.begin() + last + 1},
                     .inner = element_count({shape.begin() + last + 1, shape.end()})};
    if (kind == BatchKind::complex && MiddleAxisBatch<T>::serves(batch)) {
      batch_ = std::make_unique<MiddleAxisBatch<T>>(context, batch);
      return;
    }
    if (needs_transposing(batch, kind)) {
      std::rotate(order_.begin() + first, order_.begin() + last + 1, order_.end());
      batch.outer *= std::exchange(batch.inner, 1);
    }
    if constexpr (std::is_same_v<T, float>) {
      if (kind == BatchKind::complex) batch_ = make_cluster_batch(context, batch);
    }
    if (!batch_) batch_ = make_cufft_batch<T>(context, batch, kind);
  }

  /// `in` is cut or padded to `in_shape`.
  template <class In, class Out>
  void apply(const Context& context, Sign sign, const View<const In>& in, const Shape& in_shape,
             const View<Out>& out, T scale) const {
    if (std::ranges::is_sorted(order_) && in.shape == in_shape && is_packed(in) && is_packed(out)) {
      batch_->apply(context, sign, in.data, out.data, scale);
      return;
    }
    const View<Out> to = out.with_axes(order_);
    const Output<Out> result(context, to, !is_packed(to));
    View<const In> from = in.with_axes(order_);
    const Shape shape = View<In>(nullptr, in_shape).with_axes(order_).shape;
    Buffer<Element<In>> packed;
    const void* source = from.data;
    if (from.shape != shape || !is_packed(from)) {
      // A complex transform goes on in place.
      if (!std::is_same_v<In, Out>) packed = {context, element_count(shape)};
      void* const room = std::is_same_v<In, Out> ? static_cast<void*>(result.data()) : packed.data();
      fit(context, std::move(from), View<In>(static_cast<In*>(room), shape, context.device()));
      source = room;
    }
    batch_->apply(context, sign, source, result.data(), scale);
    result.deliver(context);
  }

 private:
  template <class E>
  static bool is_packed(const View<E>& view) {
    return view.is_contiguous() && reinterpret_cast<std::uintptr_t>(view.data) % sizeof(Complex<T>) == 0;
  }

  template <class E>
  static void fit(const Context& context, View<const E> from, View<E> to) {
    const Index size = to.size();
    std::ranges::transform(from.shape, to.shape, to.shape.begin(), std::ranges::min);
    from.shape = to.shape;
    if (to.size() < size) fill_zero_bytes(context, to.data, size * Index{sizeof(E)});
    copy_view(context, from, to);
  }

  /// Of the axes in the packed arrays.
  std::vector<int> order_;
  std::unique_ptr<GpuBatch<T>> batch_;
};

template <class T>
class GpuExecutor : public Executor<T> {
 public:
  using Value = std::complex<T>;

  GpuExecutor(const Context& context, const Problem& problem)
      : shape_(problem.shape), spectrum_shape_(problem.spectrum_shape()) {
    std::vector<bool> pending(shape_.size());
    for (const int axis : problem.axes) pending[axis] = shape_[axis] > 1;
    const auto take_run_ending_at = [&](int last) {
      constexpr int most_axes = 3;
      int first = last;
      while (first > 0 && pending[first - 1] && last - first + 1 < most_axes) --first;
      std::fill(pending.begin() + first, pending.begin() + last + 1, false);
      return first;
    };
    if (problem.real) {
      const int last = problem.axes.back();
      const int first = shape_[last] > 1 ? take_run_ending_at(last) : last;
      from_real_ = std::make_unique<Stage<T>>(context, shape_, first, last, BatchKind::from_real);
      to_real_ = std::make_unique<Stage<T>>(context, shape_, first, last, BatchKind::to_real);
    }
    for (int last = static_cast<int>(shape_.size()) - 1; last >= 0; --last) {
      if (pending[last])
        stages_.emplace_back(context, spectrum_shape_, take_run_ending_at(last), last, BatchKind::complex);
    }
    if (!problem.real && stages_.empty()) {  // still copies and scales
      stages_.emplace_back(context, shape_, problem.axes[0], problem.axes[0], BatchKind::complex);
    }
    context.synchronize();  // calls on any stream may read the tables
  }

  void transform(const Context& context, Sign sign, const View<const Value>& in, const View<Value>& out,
                 T scale) const override {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      stages_[i].template apply<Value>(context, sign, i == 0 ? in : out, spectrum_shape_, out,
                                       i == 0 ? scale : 1);
    }
  }

  void from_real(const Context& context, const View<const T>& in, const View<Value>& out,
                 T scale) const override {
    from_real_->apply(context, Sign::minus, in, shape_, out, scale);
    transform(context, Sign::minus, out, out, 1);
  }

  void to_real(const Context& context, const View<const Value>& in, const View<T>& out,
               T scale) const override {
    Buffer<Complex<T>> work;
    View<const Value> half = in;
    if (!stages_.empty()) {
      work = {context, element_count(spectrum_shape_)};
      const View<Value> between = view_of<Value>(context, work.data(), spectrum_shape_);
      transform(context, Sign::plus, in, between, 1);
      half = between;
    }
    to_real_->apply(context, Sign::plus, half, spectrum_shape_, out, scale);
  }

 private:
  Shape shape_;
  Shape spectrum_shape_;
  std::unique_ptr<Stage<T>> from_real_;
  std::unique_ptr<Stage<T>> to_real_;
  std::vector<Stage<T>> stages_;
};

}  // namespace
#endif

template <class T>
std::unique_ptr<Executor<T>> make_gpu_executor([[maybe_unused]] const Context& context,
                                               [[maybe_unused]] const Problem& problem) {
#if LANEWISE_WITH_CUDA
  return std::make_unique<GpuExecutor<T>>(context, problem);
#else
  fail<DeviceError>("this build has no CUDA back end");
#endif
}

template std::unique_ptr<Executor<float>> make_gpu_executor(const Context&, const Problem&);
template std::unique_ptr<Executor<double>> make_gpu_executor(const Context&, const Problem&);

}  // namespace lanewise::fft
