// Brings real and strided lines to the contiguous, complex transform of `SplitMatrix`.
#include "fft/split_matrix_cpu.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
class SplitWorker {
 public:
  using In = fft::PairedLines<const T>;
  using Out = fft::PairedLines<T>;

  explicit SplitWorker(const fft::TransformSplit<T>& job)
      : plan_(&job.plan),
        n_(job.plan.length),
        threads_(job.threads),
        flip_(job.lines.flip()),
        scale_(job.lines.scale),
        matrix_(job.plan, job.threads, static_cast<Point<T>*>(job.scratch),
                reinterpret_cast<Point<T>*>(static_cast<T*>(job.scratch) + job.plan.matrix_size())),
        copy_(static_cast<T*>(job.scratch) + job.plan.matrix_size() + (job.threads * job.plan.strip_size())) {
  }

  void transform(fft::Flow flow, const In& in, const Out& out) const {
    if (flow == fft::Flow::to_real && !plan_->paired) {
      to_odd_real(in, out);
      return;
    }
    T* result = out.is_contiguous() ? out.data : copy_;
    if (flow == fft::Flow::complex) {
      matrix_.transform({packed(in, in.scalars), in.scalars, {1, flip_}},
                        {result, 2 * n_, {scale_, scale_ * flip_}});
    } else if (flow == fft::Flow::to_real) {
      untangle_line(packed(in, 2 * (n_ + 1)), result, true);
      matrix_.transform({result, 2 * n_, {1, 1}}, {result, 2 * n_, {scale_, -scale_}});
    } else if (plan_->paired) {
      matrix_.transform({packed(in, in.scalars), in.scalars, {1, 1}},
                        {result, 2 * n_, {scale_ / 2, scale_ / 2}});
      untangle_line(result, result, false);
    } else {
      widen(in);
      matrix_.transform({copy_, 2 * in.scalars, {1, 1}}, {result, out.scalars, {scale_, scale_}});
      result[1] = 0;
    }
    if (!out.is_contiguous()) unpack(out);
  }

 private:
  static constexpr int lanes = lane_count<T>;

  template <class Body>
  void for_each_index(Index count, const Body& body) const {
    fft::share_out(threads_, count, [&](Index first, Index end) {
      const Body local = body;
      for (Index i = first; i < end; ++i) local(i);
    });
  }

  /// The line as at least `scalars` in a row.
  [[nodiscard]] const T* packed(const In& in, Index scalars) const {
    if (in.is_contiguous() && in.scalars >= scalars) return in.data;
    for_each_index(in.scalars / 2, [in, copy = copy_](Index i) {
      copy[2 * i] = in.data[i * in.step];
      copy[(2 * i) + 1] = in.data[(i * in.step) + in.gap];
    });
    copy_[in.scalars - 1] = in.part(in.scalars - 1);
    std::fill(copy_ + in.scalars, copy_ + scalars, T{0});
    return copy_;
  }

  void unpack(const Out& out) const {
    for_each_index(out.scalars / 2, [out, copy = copy_](Index i) {
      out.data[i * out.step] = copy[2 * i];
      out.data[(i * out.step) + out.gap] = copy[(2 * i) + 1];
    });
  }

  void widen(const In& in) const {
    for_each_index(in.scalars, [in, copy = copy_](Index i) {
      copy[2 * i] = in.data[i * in.gap];
      copy[(2 * i) + 1] = 0;
    });
  }

  /// The signal is the real part of the transform of the half spectrum, with every frequency but 0 doubled.
  void to_odd_real(const In& in, const Out& out) const {
    (void)packed(in, in.scalars + 1);
    copy_[0] /= 2;
    copy_[1] = 0;
    matrix_.transform({copy_, in.scalars, {1, -1}}, {copy_, 2 * n_, {2 * scale_, 0}});
    for_each_index(n_, [out, copy = copy_](Index i) { out.data[i * out.gap] = copy[2 * i]; });
  }

  /// From the pairs' spectrum to twice the signal's, or from the signal's to the conjugate of the pairs'.
  void untangle_line(const T* from, T* to, bool to_pairs) const {
    const Index n = n_;
    const T flip = to_pairs ? -1 : 1;
    const T* re = plan_->untangling.re();
    const T* im = plan_->untangling.im();
    const T first = from[0];
    const T second = from[to_pairs ? 2 * n : 1];
    // The last vectors from the two ends may overlap, as long as neither reaches what is done.
    const Index vectors = (n - 1 + lanes) / (2 * lanes);
    for_each_index(vectors, [=](Index v) {
      const Index k = 1 + (v * lanes);
      const Index back = 2 * (n - k - (lanes - 1));
      Point<T> low = load_pairs(from + (2 * k));
      Point<T> high = load_pairs(from + back);
      low.im = low.im * flip;
      high = {reversed(high.re), reversed(high.im) * flip};
      fft::untangle(low, high, Point<T>{load(re + k), load(im + k)});
      store_pairs(to + (2 * k), low);
      store_pairs(to + back, {reversed(high.re), reversed(high.im)});
    });
    for (Index k = 1 + (vectors * lanes); 2 * k <= n; ++k) {
      Complex<T> low{from[2 * k], from[(2 * k) + 1] * flip};
      Complex<T> high{from[2 * (n - k)], from[(2 * (n - k)) + 1] * flip};
      fft::untangle(low, high, Complex<T>{re[k], im[k]});
      std::memcpy(to + (2 * k), &low, sizeof(low));
      std::memcpy(to + (2 * (n - k)), &high, sizeof(high));
    }
    if (to_pairs) {
      to[0] = first + second;
      to[1] = second - first;
    } else {
      to[0] = 2 * (first + second);
      to[2 * n] = 2 * (first - second);
      to[1] = to[(2 * n) + 1] = 0;
    }
  }

  const fft::SplitPlan<T>* plan_;
  Index n_;
  int threads_;
  T flip_;
  T scale_;
  SplitMatrix<T> matrix_;
  T* copy_;
};

template <class T>
void execute(const Context& /*context*/, const fft::TransformSplit<T>& job) {
  const SplitWorker<T> worker(job);
  for (Index line = 0; line < job.lines.count; ++line)
    worker.transform(job.lines.flow, job.lines.in.from_line(line), job.lines.out.from_line(line));
}

template <class T>
void execute(const Context& context, const fft::SplitSpectrum<T>& job) {
  const Buffer<T> strip(context, job.plan.strip_size());
  SplitMatrix<T>(job.plan, 1, reinterpret_cast<Point<T>*>(job.matrix),
                 reinterpret_cast<Point<T>*>(strip.data()))
      .leave_spectrum({job.line, 2 * Index{job.plan.first.length} * job.plan.second.length, {1, 1}});
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::TransformSplit<float>)
LANEWISE_EXPORT_KERNEL(fft::TransformSplit<double>)
LANEWISE_EXPORT_KERNEL(fft::SplitSpectrum<float>)
LANEWISE_EXPORT_KERNEL(fft::SplitSpectrum<double>)

}  // namespace lanewise
