// Transforms an array one axis at a time, in slabs that stay in the cache from one axis to the next.
#include <algorithm>
#include <cstdlib>

#include "core/require.hpp"
#include "fft/axis_transform.hpp"
#include "fft/executor.hpp"
#include "fft/workers.hpp"

namespace lanewise::fft {
namespace {

/// Axes of length 1 are left out, and more of any other would overflow the count of elements.
constexpr int max_rank = 64;
constexpr Index slab_bytes = Index{256} << 10;
constexpr Index cached_bytes = Index{512} << 10;
constexpr int never = -1;

/// The first step reads `in`, the last writes `out`, and those between use `work`.
enum Place : std::uint8_t { in, work, out };

template <class T>
struct Dimension {
  /// The length before and after the step that transforms it.
  Index inputs;
  Index outputs;
  /// In scalars, for each `Place`.
  std::array<Index, 3> strides;
  const AxisTransform<T>* transform;
  Flow flow;
  int step;

  [[nodiscard]] Index length_at(int now) const { return step < now ? outputs : inputs; }
};

/// An array, or a slab of it, with the steps that it goes through.
template <class T>
class Job {
 public:
  Job(const Context& context, Sign sign, T scale, const T* from, T* between, T* to)
      : context_(&context), sign_(sign), scale_(scale), data_{const_cast<T*>(from), between, to} {}

  void add(const Dimension<T>& dimension) { dimensions_[rank_++] = dimension; }

  /// The nearest axes go first, or last on the way to a real signal, so that they are next to each other.
  void order_steps(Flow flow) {
    const auto priority = [&](const Dimension<T>& dimension) {
      const Index distance = dimension.flow == Flow::complex ? std::abs(dimension.strides[work]) : -1;
      return std::pair(flow == Flow::to_real ? -distance : distance, &dimension);
    };
    for (Dimension<T>& dimension : dimensions()) {
      if (dimension.transform == nullptr) continue;
      dimension.step = 0;
      for (const Dimension<T>& other : dimensions())
        dimension.step += other.transform != nullptr && priority(other) < priority(dimension) ? 1 : 0;
      ++steps_;
    }
  }

  void run(int threads) {
    distant_ = bytes_after(steps_) > cached_bytes;
    run_steps(0, steps_, threads);
  }

 private:
  std::span<Dimension<T>> dimensions() { return {dimensions_.data(), rank_}; }

  Index bytes_after(int steps) {
    Index bytes = sizeof(Complex<T>);
    for (const Dimension<T>& dimension : dimensions()) bytes *= dimension.length_at(steps);
    return bytes;
  }

  void run_steps(int first, int end, int threads) {
    if (end - first > 1) {
      const Index bytes = bytes_after(end);
      Dimension<T>* outer = nullptr;
      for (Dimension<T>& dimension : dimensions()) {
        if (dimension.length_at(end) > 1 &&
            (outer == nullptr || std::abs(dimension.strides[work]) > std::abs(outer->strides[work]))) {
          outer = &dimension;
        }
      }
      if (bytes > slab_bytes && outer->step >= first && outer->step < end) {
        const int middle = outer->step;
        run_steps(first, middle, threads);
        run_step(middle, threads);
        run_steps(middle + 1, end, threads);
        return;
      }
      if (bytes > slab_bytes && run_slabs(first, end, threads, outer - dimensions_.data(), bytes)) return;
    }
    for (int step = first; step < end; ++step) run_step(step, threads);
  }

  /// Declines if the slabs are too few to keep the threads busy.
  bool run_slabs(int first, int end, int threads, Index axis, Index bytes) {
    const Index length = dimensions_[axis].length_at(first);
    const Index thickness = std::max<Index>(1, slab_bytes / (bytes / length));
    const Index slabs = ceil_div(length, thickness);
    if (slabs == 1 || 5 * slabs < 4 * round_up<Index>(slabs, threads)) return false;
    share_out(threads, slabs, [&](Index first_slab, Index end_slab) {
      Job slab = *this;
      Dimension<T>& cut = slab.dimensions_[axis];
      for (Index start = first_slab * thickness; start < end_slab * thickness; start += thickness) {
        cut.inputs = cut.outputs = std::min(thickness, length - start);
        for (const Place place : {in, work, out})
          slab.data_[place] = data_[place] + (start * cut.strides[place]);
        slab.run_steps(first, end, 1);
      }
    });
    return true;
  }

  void run_step(int step, int threads) {
    const Place from = step == 0 ? in : work;
    const Place to = step == steps_ - 1 ? out : work;
    std::array<Loop, max_rank> loops;
    std::size_t loop_count = 0;
    const Dimension<T>* axis = dimensions_.data();
    for (const Dimension<T>& dimension : dimensions()) {
      if (dimension.step == step) {
        axis = &dimension;
      } else if (dimension.length_at(step) > 1) {
        loops[loop_count++] = {dimension.length_at(step), dimension.strides[from], dimension.strides[to]};
      }
    }
    Lines<T> lines{
        .flow = axis->flow,
        .sign = sign_,
        .scale = to == out ? scale_ : 1,
        .count = 1,
        .distant = distant_,
        .in = line<const T>(data_[from], axis->strides[from], axis->inputs, axis->flow == Flow::from_real),
        .out = line(data_[to], axis->strides[to], axis->outputs, axis->flow == Flow::to_real)};
    axis->transform->apply(*context_, threads, lines, {loops.data(), loop_count});
  }

  template <class E>
  static PairedLines<E> line(E* data, Index stride, Index length, bool real) {
    return real ? PairedLines<E>{data, 0, 2 * stride, stride, length}
                : PairedLines<E>{data, 0, stride, 1, 2 * length};
  }

  const Context* context_;
  Sign sign_;
  T scale_;
  std::array<T*, 3> data_;
  int steps_ = 0;
  bool distant_ = false;
  std::size_t rank_ = 0;
  std::array<Dimension<T>, max_rank> dimensions_;
};

template <class T>
class CpuExecutor : public Executor<T> {
 public:
  using Value = std::complex<T>;

  CpuExecutor(const Context& context, const Problem& problem)
      : shape_(problem.shape),
        spectrum_shape_(problem.spectrum_shape()),
        spectrum_strides_(row_major_strides(spectrum_shape_)),
        last_axis_(problem.axes.back()),
        transforms_(shape_.size()) {
    constexpr Index longest = Index{1} << 40;
    for (const int axis : problem.axes) {
      require(shape_[axis] <= longest, "axis {} has {} points; the most is 2^40", axis, shape_[axis]);
      if (shape_[axis] == 1 && axis != last_axis_) continue;
      const bool real = problem.real && axis == last_axis_;
      for (const int other : problem.axes) {
        if (!real && shape_[other] == shape_[axis] && transforms_[other])
          transforms_[axis] = transforms_[other];
      }
      if (!transforms_[axis])
        transforms_[axis] = std::make_shared<AxisTransform<T>>(context, shape_[axis], real);
      ++steps_;
    }
  }

  void transform(const Context& context, Sign sign, const View<const Value>& from, const View<Value>& to,
                 T scale) const override {
    run(context, Flow::complex, sign, scale, from, to, nullptr);
  }

  void from_real(const Context& context, const View<const T>& from, const View<Value>& to,
                 T scale) const override {
    run(context, Flow::from_real, Sign::minus, scale, from, to, nullptr);
  }

  void to_real(const Context& context, const View<const Value>& from, const View<T>& to,
               T scale) const override {
    const LocalScratch spectrum(context,
                                steps_ > 1 ? element_count(spectrum_shape_) * Index{sizeof(Value)} : 0);
    run(context, Flow::to_real, Sign::plus, scale, from, to, spectrum.as<T>());
  }

 private:
  /// Without a row-major `spectrum` to work in, the steps work in `to`.
  template <class From, class To>
  void run(const Context& context, Flow flow, Sign sign, T scale, const View<const From>& from,
           const View<To>& to, T* spectrum) const {
    constexpr Index from_scalars = std::is_same_v<From, T> ? 1 : 2;
    constexpr Index to_scalars = std::is_same_v<To, T> ? 1 : 2;
    T* const result = reinterpret_cast<T*>(to.data);
    Job<T> job(context, sign, scale, reinterpret_cast<const T*>(from.data),
               spectrum != nullptr ? spectrum : result, result);
    const Shape& wanted = flow == Flow::to_real ? spectrum_shape_ : shape_;
    for (int axis = 0; axis < to.rank(); ++axis) {
      if (shape_[axis] == 1 && !transforms_[axis]) continue;
      const Index to_stride = to.strides[axis] * to_scalars;
      job.add({.inputs = std::min(from.shape[axis], wanted[axis]),
               .outputs = to.shape[axis],
               .strides = {from.strides[axis] * from_scalars,
                           spectrum != nullptr ? 2 * spectrum_strides_[axis] : to_stride, to_stride},
               .transform = transforms_[axis].get(),
               .flow = axis == last_axis_ ? flow : Flow::complex,
               .step = never});
    }
    job.order_steps(flow);
    job.run(context.threads());
  }

  Shape shape_;
  Shape spectrum_shape_;
  Shape spectrum_strides_;
  int last_axis_;
  int steps_ = 0;
  /// For each axis; null for a batch.
  std::vector<std::shared_ptr<const AxisTransform<T>>> transforms_;
};

}  // namespace

template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Context& context, const Problem& problem) {
  return std::make_unique<CpuExecutor<T>>(context, problem);
}

template std::unique_ptr<Executor<float>> make_cpu_executor(const Context&, const Problem&);
template std::unique_ptr<Executor<double>> make_cpu_executor(const Context&, const Problem&);

}  // namespace lanewise::fft
