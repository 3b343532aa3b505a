// Transforms a packed, complex copy of the array, one axis at a time.
#include <algorithm>

#include "fft/executor.hpp"
#include "fft/line_transform.hpp"
#include "lanes/staging.hpp"

namespace lanewise::fft {
namespace {

template <class T>
class CpuExecutor : public Executor<T> {
 public:
  using Value = std::complex<T>;
  explicit CpuExecutor(Problem problem) : problem_(std::move(problem)) {}

  void transform(const Context& context, Sign sign, const View<const Value>& in, const View<Value>& out,
                 T scale) const override {
    Array<Value> work = zeros();
    copy_corner(context, in, work.view());
    along_axes(context, sign, work, scale);
    copy_corner<Value>(context, work.view(), out);
  }

  void from_real(const Context& context, const View<const T>& in, const View<Value>& out,
                 T scale) const override {
    Array<Value> work = zeros();
    copy_corner(context, in, real_parts(work));
    along_axes(context, Sign::minus, work, scale);
    copy_corner<Value>(context, work.view(), out);
  }

  void to_real(const Context& context, const View<const Value>& in, const View<T>& out,
               T scale) const override {
    Array<Value> work = zeros();
    View<Value> half = work.view();
    half.shape = problem_.spectrum_shape();
    copy_corner(context, in, half);
    const int axis = problem_.axes.back();
    for (Index i = 0; i < work.size(); ++i) {
      if (2 * (i / half.strides[axis]) % problem_.shape[axis] != 0) work.data()[i] *= 2;
    }
    along_axes(context, Sign::plus, work, scale);
    copy_corner<T>(context, real_parts(work), out);
  }

 private:
  Array<Value> zeros() const {
    Array<Value> work(problem_.shape);
    std::fill_n(work.data(), work.size(), 0);
    return work;
  }

  static View<T> real_parts(Array<Value>& work) {
    View<T> view(reinterpret_cast<T*>(work.data()), work.shape());
    for (Index& stride : view.strides) stride *= 2;
    return view;
  }

  template <class E>
  static void copy_corner(const Context& context, View<const E> from, View<E> to) {
    for (int axis = 0; axis < to.rank(); ++axis)
      from.shape[axis] = to.shape[axis] = std::min(from.shape[axis], to.shape[axis]);
    copy_view(context, from, to);
  }

  void along_axes(const Context& context, Sign sign, Array<Value>& work, T scale) const {
    auto* data = reinterpret_cast<Complex<T>*>(work.data());
    const Index size = work.size();
    for (const int axis : problem_.axes) {
      const Index length = problem_.shape[axis];
      const Index step = work.view().strides[axis];
      const LineLayout layout{.strides = {0, length * step, 1}, .step = step};
      LineTransform<T>(context, {.length = static_cast<int>(length), .sign = sign})
          .apply(context, {1, size / length / step, step}, data, layout, data, layout);
    }
    for (Index i = 0; i < size; ++i) work.data()[i] *= scale;
  }

  Problem problem_;
};

}  // namespace

template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Context& /*context*/, const Problem& problem) {
  return std::make_unique<CpuExecutor<T>>(problem);
}

template std::unique_ptr<Executor<float>> make_cpu_executor(const Context&, const Problem&);
template std::unique_ptr<Executor<double>> make_cpu_executor(const Context&, const Problem&);

}  // namespace lanewise::fft
