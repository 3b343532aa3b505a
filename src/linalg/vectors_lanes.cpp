#include "lanes/totals.hpp"
#include "linalg/elements.hpp"
#include "linalg/loops.hpp"
#include "linalg/vectors.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class Real>
struct LargestAndSum {
  struct Partial {
    typename Maxima<Real, 1>::Partial largest;
    typename Sums<Real, 1>::Partial sum;
  };
  Maxima<Real, 1> largest;
  Sums<Real, 1> sum;

  template <class Other>
  LANEWISE_INLINE void operator+=(const Other& other) {
    largest += other.largest;
    sum += other.sum;
  }
};

template <class Real>
void execute(const Context& context, const linalg::Rescale<Real>& job) {
  using Total = LargestAndSum<Real>;
  const auto first = static_cast<Real>(job.scaling.first());
  const auto second = static_cast<Real>(job.scaling.second());
  reduce_lanes<Real, Total>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & partial, Index i, int active) {
        const Lane<Real> value = load(job.from + i, active);
        const Lane<Real> scaled = value * first * second;
        if (job.to != nullptr) store(job.to + i, scaled, active);
        partial.largest[0] = max(partial.largest[0], magnitude_or_infinity<Real>(value));
        partial.sum[0] += scaled * scaled;
      },
      [=] LANEWISE_HD(const Total& total) {
        *job.measures = linalg::Measures{total.largest.values[0], total.sum.values[0]};
      });
}

template <class E>
void execute(const Context& context, const linalg::InvertDiagonal<E>& job) {
  using Real = Scalar<E>;
  for_each_lane<Real>(context, 1, job.rows, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const Lanes<E> diagonal = load(job.diagonal + i, active);
    store(job.weights + i, weight_of<Real>(diagonal, job.rules), active);
    const Lane<Real> size =
        job.rules.method == linalg::Method::cg ? real_part(diagonal) : larger_part(diagonal);
    if (any(size <= Real{0} && first_lanes<Real>(active))) *job.suspect = 1;
  });
}

/// In ±[1, 2), by SplitMix64's mixing.
LANEWISE_INLINE double scramble(std::uint64_t bits) {
  bits = (bits + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  const double fraction = static_cast<std::int32_t>(bits >> 32U) * 0x1p-31;
  return fraction + copysign(1.0, fraction);
}

template <class Real>
void execute(const Context& context, const linalg::FillProbe<Real>& job) {
  for_each(context, job.size, [=] LANEWISE_HD(Index i) {
    const Real diagonal = job.diagonal == nullptr ? 0 : abs(job.diagonal[job.is_complex ? i / 2 * 2 : i]);
    const double value =
        scramble((2 * i) + job.seed) * linalg::Scaling::inverse_root(diagonal > 0 ? diagonal : 1);
    job.probe[i] = i >= job.first && i < job.end ? static_cast<Real>(value) : 0;
  });
}

template <class Real>
void execute(const Context& context, const linalg::CompareProbes<Real>& job) {
  using Total = Sums<Real, 2>;
  reduce_lanes<Real, Total>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & sums, Index i, int active) {
        const Lane<Real> one_way = load(job.u + i, active) * load(job.av + i, active);
        const Lane<Real> other_way = load(job.v + i, active) * load(job.au + i, active);
        sums[0] += one_way - other_way;
        sums[1] += (one_way * one_way) + (other_way * other_way);
      },
      [=] LANEWISE_HD(const Total& total) {
        *job.sums = linalg::ProbeSums{total.values[0], total.values[1]};
      });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(linalg::Rescale<float>)
LANEWISE_EXPORT_KERNEL(linalg::Rescale<double>)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::InvertDiagonal)
LANEWISE_EXPORT_KERNEL(linalg::FillProbe<float>)
LANEWISE_EXPORT_KERNEL(linalg::FillProbe<double>)
LANEWISE_EXPORT_KERNEL(linalg::CompareProbes<float>)
LANEWISE_EXPORT_KERNEL(linalg::CompareProbes<double>)

}  // namespace lanewise
