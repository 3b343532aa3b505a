#include "nudft/kernels.hpp"

#include <limits>

#include "lanes/launch.hpp"
#include "lanes/totals.hpp"
#include "nudft/operand.hpp"
#include "nudft/phase.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class To, class From>
LANEWISE_INLINE Complex<To> converted(const Complex<From>& value) {
  return Complex<To>{static_cast<To>(value.re), static_cast<To>(value.im)};
}

template <class T>
void execute(const Context& context, const nudft::Weigh<T>& job) {
  for_each_cell(context, {1, job.members, job.count},
                [=] LANEWISE_HD(Index /*plane*/, Index member, Index i) {
                  const Complex<double> factor = job.conjugate ? conj(job.factors[i]) : job.factors[i];
                  const Index at = (member * job.count) + i;
                  job.out[at] = converted<T>(converted<double>(job.in[at]) * factor);
                });
}

template <class T>
void execute(const Context& context, const nudft::FindGain<T>& job) {
  using Total = Maxima<T, 1>;
  reduce_lanes<T, Total>(
      context, 2 * job.count, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & most, Index i, int active) {
        most[0] = max(most[0], abs(load(reinterpret_cast<const T*>(job.values) + i, active)));
      },
      [=] LANEWISE_HD(const Total& total) {
        // Below 2¹⁴, a value may still be rotated, or added to another.
        constexpr int top = 13;
        constexpr int most = std::numeric_limits<float>::max_exponent - 1;
        const double largest = total.values[0];
        const int exponent = largest > 0 && std::isfinite(largest) ? top - std::ilogb(largest) : 0;
        *job.gain = static_cast<T>(std::ldexp(1.0, exponent < most ? exponent : most));
      });
}

template <class T>
void execute(const Context& context, const nudft::Tabulate<T>& job) {
  for_each_lane<T>(context, job.rows, job.columns, [=] LANEWISE_HD(Index o, Index i, int /*active*/) {
    Complex<T> weight{static_cast<T>(nudft::table_gain), 0};
    if (job.weights != nullptr) weight = o < job.outer.count ? job.weights[o] * *job.gain : Complex<T>{};
    const Complex<Lane<T>> value = LanePoints<T>(job.inner, i).phasor_with(job.outer, o) * weight;
    put(job.table, o, i, value.re);
    put(job.table, o + job.imaginary_row, i + job.imaginary_column, value.im);
  });
}

// x·exp(−iθ) + x'·exp(iθ) = (x + x')·cos θ − i(x − x')·sin θ
template <class T>
void execute(const Context& context, const nudft::FoldImage<T>& job) {
  const nudft::Factoring grid = job.factoring;
  for_each_cell(context, {1, grid.padded_pairs, grid.padded_rows},
                [=] LANEWISE_HD(Index /*plane*/, Index pair, Index row) {
                  Complex<T> near{};
                  Complex<T> far{};
                  if (row < grid.rows && pair < grid.pairs()) {
                    const Index first = grid.voxel(row, pair);
                    const Index second = grid.voxel(row, grid.width - 1 - pair);
                    if (first >= 0) near = job.image[first] * *job.gain;
                    if (second > first) far = job.image[second] * *job.gain;
                  }
                  put(job.folded, pair, row, near.re + far.re);
                  put(job.folded, pair, grid.padded_rows + row, near.im + far.im);
                  put(job.folded, grid.padded_pairs + pair, row, near.im - far.im);
                  put(job.folded, grid.padded_pairs + pair, grid.padded_rows + row, far.re - near.re);
                });
}

template <class T>
void execute(const Context& context, const nudft::UnfoldImage<T>& job) {
  const nudft::Factoring grid = job.factoring;
  for_each_cell(
      context, {1, grid.rows, grid.pairs()}, [=] LANEWISE_HD(Index /*plane*/, Index row, Index pair) {
        const Index imaginary = grid.padded_rows * job.product_pitch;
        Complex<double> cosines{};
        Complex<double> i_sines{};
        for (Index part = 0; part < job.parts; ++part) {
          const double* at = job.product + (part * 2 * imaginary) + (row * job.product_pitch) + pair;
          cosines += Complex<double>{at[0], at[imaginary]};
          i_sines += Complex<double>{-at[imaginary + grid.padded_pairs], at[grid.padded_pairs]};
        }
        const double scale = job.scale / *job.gain;
        const Index first = grid.voxel(row, pair);
        const Index second = grid.voxel(row, grid.width - 1 - pair);
        if (first >= 0) job.image[first] = converted<T>((cosines + i_sines) * scale);
        if (second > first) job.image[second] = converted<T>((cosines - i_sines) * scale);
      });
}

/// So few terms are summed in T before they join a total in double.
constexpr Index run_length = 32;

template <class T>
LANEWISE_INLINE Complex<Lane<T>> sum_run(const nudft::SumPhasors<T>& job, const LanePoints<T>& points,
                                         Index i, Index first, Index end) {
  const Lane<T> sign = job.conjugate ? T{-1} : T{1};
  Complex<Lane<T>> sum{T{0}, T{0}};
  for (Index o = first; o < end; ++o) {
    Complex<Lane<T>> term = points.phasor_with(job.outer, o);
    term.im = term.im * sign;
    if (job.weights != nullptr) {
      sum += term * job.weights[o];
    } else {
      const double* real = job.matrix + (o * job.matrix_pitch) + i;
      sum += term * Complex<Lane<T>>{narrow<T>(load_wide<T>(real)),
                                     narrow<T>(load_wide<T>(real + (job.imaginary_row * job.matrix_pitch)))};
    }
  }
  return sum;
}

template <class T>
void execute(const Context& context, const nudft::SumPhasors<T>& job) {
  // Few sums are each cut into parts, so that there is work for every thread.
  constexpr Index busy_lanes = 1 << 18;
  const auto pitch = round_up<Index>(job.inner.count, lane_count<T>);
  const Index share = round_up(ceil_div(job.outer.count, ceil_div(busy_lanes, pitch)), run_length);
  const Index parts = ceil_div(job.outer.count, share);
  const Buffer<double> buffer(context, 2 * parts * pitch);
  double* totals = buffer.data();

  for_each_lane<T>(context, parts, pitch, [=] LANEWISE_HD(Index part, Index i, int /*active*/) {
    const LanePoints<T> points(job.inner, i);
    const Index end = min(job.outer.count, (part + 1) * share);
    Wide<T> real = wide_zeros<T>();
    Wide<T> imaginary = wide_zeros<T>();
    for (Index first = part * share; first < end; first += run_length) {
      const Complex<Lane<T>> sum = sum_run<T>(job, points, i, first, min(end, first + run_length));
      add_widened<T>(real, sum.re);
      add_widened<T>(imaginary, sum.im);
    }
    store_wide<T>(totals + (2 * part * pitch) + i, real);
    store_wide<T>(totals + (((2 * part) + 1) * pitch) + i, imaginary);
  });
  for_each(context, job.inner.count, [=] LANEWISE_HD(Index i) {
    Complex<double> total{};
    for (Index part = 0; part < parts; ++part)
      total += Complex<double>{totals[(2 * part * pitch) + i], totals[(((2 * part) + 1) * pitch) + i]};
    job.sums[i] = converted<T>(total * (job.gain != nullptr ? job.scale / *job.gain : job.scale));
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nudft::Weigh<float>)
LANEWISE_EXPORT_KERNEL(nudft::Weigh<double>)
LANEWISE_EXPORT_KERNEL(nudft::FindGain<float>)
LANEWISE_EXPORT_KERNEL(nudft::FindGain<double>)
LANEWISE_EXPORT_KERNEL(nudft::Tabulate<float>)
LANEWISE_EXPORT_KERNEL(nudft::Tabulate<double>)
LANEWISE_EXPORT_KERNEL(nudft::FoldImage<float>)
LANEWISE_EXPORT_KERNEL(nudft::FoldImage<double>)
LANEWISE_EXPORT_KERNEL(nudft::UnfoldImage<float>)
LANEWISE_EXPORT_KERNEL(nudft::UnfoldImage<double>)
LANEWISE_EXPORT_KERNEL(nudft::SumPhasors<float>)
LANEWISE_EXPORT_KERNEL(nudft::SumPhasors<double>)

}  // namespace lanewise
