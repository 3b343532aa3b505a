// Brings real and strided lines to the contiguous, complex transform of `SplitMatrix`.
#include "fft/register_fft_cpu.hpp"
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
        after_strips_(static_cast<T*>(job.scratch) + (job.threads * job.plan.strip_size())),
        matrix_(job.plan, job.threads, job.plan.works_in_output(job.lines) ? nullptr : after_strips_,
                static_cast<T*>(job.scratch)),
        copy_(after_strips_ + job.plan.matrix_size()) {}

  void transform(const fft::Lines<T>& lines) const {
    if (lines.flow == fft::Flow::complex && !plan_->copies(lines)) {
      transform_contiguous(lines, lines.flip(), {lines.scale, lines.scale * lines.flip()});
      return;
    }
    // Short real lines go a few at a time, so that each is untangled after its stores have landed.
    const Index batch = plan_->copies(lines) || lines.count == 1 ? 1 : max<Index>(1, 512 / n_);
    fft::Lines<T> some = lines;
    for (Index first = 0; first < lines.count; first += batch) {
      some.count = min(batch, lines.count - first);
      some.in.data = lines.in.data + (first * lines.in.stride);
      some.out.data = lines.out.data + (first * lines.out.stride);
      if (lines.flow == fft::Flow::complex || plan_->paired) {
        transform_pairs(some);
      } else if (lines.flow == fft::Flow::from_real) {
        from_odd_real(some.in, some.out, lines.scale);
      } else {
        to_odd_real(some.in, some.out, lines.scale);
      }
    }
  }

 private:
  static constexpr int lanes = lane_count<T>;

  void transform_pairs(const fft::Lines<T>& lines) const {
    const T scale = lines.scale;
    fft::Lines<T> near = lines;
    near.in.data = packed(lines.in, lines.flow == fft::Flow::to_real ? 2 * (n_ + 1) : lines.in.scalars);
    if (!lines.out.is_contiguous()) near.out.data = copy_;
    if (lines.flow == fft::Flow::complex) {
      transform_contiguous(near, lines.flip(), {scale, scale * lines.flip()});
    } else if (lines.flow == fft::Flow::from_real) {
      transform_contiguous(near, 1, {scale / 2, scale / 2});
      for (Index line = 0; line < lines.count; ++line)
        untangle_line<false>(near.out.from_line(line).data, near.out.from_line(line).data, 0);
    } else {
      for (Index line = 0; line < lines.count; ++line) {
        untangle_line<true>(near.in.from_line(line).data, near.out.from_line(line).data,
                            lines.distant ? lines.count * lines.in.stride : 0);
      }
      near.in = {near.out.data, near.out.stride, 2, 1, 2 * n_};
      transform_contiguous(near, 1, {scale, -scale});
    }
    if (!lines.out.is_contiguous()) unpack(lines.out);
  }

  void transform_contiguous(const fft::Lines<T>& lines, T flip, Complex<T> factors) const {
    if (plan_->register_vectors > 0 && lines.in.scalars == 2 * n_) {
      with_constant<2, 4, 8, 16>(plan_->register_vectors, [&](auto vectors) {
        transform_in_registers<vectors>(lines, flip, factors);
      });
      return;
    }
    for (Index line = 0; line < lines.count; ++line) {
      matrix_.transform(
          {lines.in.from_line(line).data, lines.in.scalars, {1, flip}, lines.distant ? lines.in.stride : 0},
          {lines.out.from_line(line).data, 2 * n_, factors, lines.distant ? lines.out.stride : 0});
    }
  }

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

  void from_odd_real(const In& in, const Out& out, T scale) const {
    for_each_index(in.scalars, [in, copy = copy_](Index i) {
      copy[2 * i] = in.data[i * in.gap];
      copy[(2 * i) + 1] = 0;
    });
    T* result = out.is_contiguous() ? out.data : copy_;
    matrix_.transform({copy_, 2 * in.scalars, {1, 1}}, {result, out.scalars, {scale, scale}});
    result[1] = 0;
    if (!out.is_contiguous()) unpack(out);
  }

  /// The signal is the real part of the transform of the half spectrum, with every frequency but 0 doubled.
  void to_odd_real(const In& in, const Out& out, T scale) const {
    (void)packed(in, in.scalars + 1);
    copy_[0] /= 2;
    copy_[1] = 0;
    matrix_.transform({copy_, in.scalars, {1, -1}}, {copy_, 2 * n_, {2 * scale, 0}});
    for_each_index(n_, [out, copy = copy_](Index i) { out.data[i * out.gap] = copy[2 * i]; });
  }

  /// From the pairs' spectrum to twice the signal's, or from the signal's to the conjugate of the pairs'.
  template <bool to_pairs>
  void untangle_line(const T* from, T* to, Index ahead) const {
    const Index n = n_;
    constexpr T flip = to_pairs ? -1 : 1;
    const T* re = plan_->untangling.re();
    const T* im = plan_->untangling.im();
    const T first = from[0];
    const T second = from[to_pairs ? 2 * n : 1];
    // The last vectors from the two ends may overlap, as long as neither reaches what is done.
    const Index vectors = (n - 1 + lanes) / (Index{2} * lanes);
    for_each_index(vectors, [=](Index v) {
      const Index k = 1 + (v * lanes);
      const Index back = 2 * (n - k - (lanes - 1));
      if (ahead != 0) prefetch(from + ahead + (4 * v * lanes), 2 * sizeof(Point<T>));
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
  T* after_strips_;
  SplitMatrix<T> matrix_;
  T* copy_;
};

template <class T>
[[gnu::noinline]] void transform_split(const fft::TransformSplit<T>& job) {
  SplitWorker<T>(job).transform(job.lines);
}

template <class T>
void execute(const Context& /*context*/, const fft::TransformSplit<T>& job) {
  transform_split(job);
}

template <class T>
void execute(const Context& /*context*/, const fft::FindSplitKernel<T>& job) {
  *job.found = transform_split<T>;
  with_constant<2, 4, 8, 16>(job.real ? 0 : job.plan.register_vectors, [&](auto vectors) {
    *job.found = [](const fft::TransformSplit<T>& split) {
      const fft::Lines<T>& lines = split.lines;
      transform_in_registers<decltype(vectors)::value>(lines, lines.flip(),
                                                       {lines.scale, lines.scale * lines.flip()});
    };
  });
}

template <class T>
void execute(const Context& context, const fft::SplitSpectrum<T>& job) {
  const Buffer<T> strip(context, job.plan.strip_size());
  SplitMatrix<T>(job.plan, 1, job.matrix, strip.data())
      .leave_spectrum({job.line, 2 * Index{job.plan.first.length} * job.plan.second.length, {1, 1}});
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::TransformSplit<float>)
LANEWISE_EXPORT_KERNEL(fft::TransformSplit<double>)
LANEWISE_EXPORT_KERNEL(fft::FindSplitKernel<float>)
LANEWISE_EXPORT_KERNEL(fft::FindSplitKernel<double>)
LANEWISE_EXPORT_KERNEL(fft::SplitSpectrum<float>)
LANEWISE_EXPORT_KERNEL(fft::SplitSpectrum<double>)

}  // namespace lanewise
