#include "nufft/kernels.hpp"

#include "lanes/launch.hpp"
#include "lanes/totals.hpp"
#include "lanes/turns.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void execute(const Context& context, const nufft::SurveyTrajectory<T>& job) {
  // Three extents, three distances from the grid and two squared radii.
  using Total = Maxima<T, 8>;
  reduce_lanes<T, Total>(
      context, job.count, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & most, Index i, int active) {
        Lane<T> square = T{0};
        LANEWISE_UNROLL
        for (int c = 0; c < 3; ++c) {
          if (job.components[c] == nullptr) continue;
          const Lane<T> k = load(job.components[c] + i, active);
          square += k * k;
          most[c] = max(most[c], magnitude_or_infinity<T>(k));
          most[3 + c] = max(most[3 + c], abs(k - round_even(k)));
          most[c < 2 ? 6 : 7] = max(most[c < 2 ? 6 : 7], square);
        }
      },
      [=] LANEWISE_HD(const Total& total) {
        const auto& most = total.values;
        *job.survey = {.extent = {most[0], most[1], most[2]},
                       .off_grid = {most[3], most[4], most[5]},
                       .plane_radius = sqrt(most[6]),
                       .radius = sqrt(max(most[6], most[7]))};
      });
}

template <class T>
void execute(const Context& context, const nufft::RefineWeights<T>& job) {
  for_each_lane<T>(context, 1, job.count, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    Lane<T> weight = T{1};
    if (job.unit != 0) weight = load(job.weights + i, active) * job.unit / load(job.values + i, active).re;
    store(job.weights + i, weight, active);
    store(job.values + i, Complex<Lane<T>>{weight, T{0}}, active);
  });
}

template <class T>
void execute(const Context& context, const nufft::ShiftPhases<T>& job) {
  for_each_lane<T>(context, 1, job.points.count, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    // Whole turns are dropped in double, since there are hundreds of them.
    std::array<double, lane_count<T>> turns{};
    LANEWISE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (job.points.along[axis] == nullptr) continue;
      const double rate = job.points.scale[axis] * job.shift[axis];
      for (int lane = 0; lane < active; ++lane) turns[lane] += job.points.along[axis][i + lane] * rate;
    }
    std::array<T, lane_count<T>> rest{};
    for (int lane = 0; lane < lane_count<T>; ++lane)
      rest[lane] = static_cast<T>(turns[lane] - std::rint(turns[lane]));
    store(job.values + i, phasor(load(rest.data())), active);
  });
}

template <class T>
void execute(const Context& context, const nufft::Fold<T>& job) {
  const Index spacing = volume(job.sizes);
  for_each_cell(context, job.sizes, [=] LANEWISE_HD(Index n0, Index n1, Index n2) {
    // The shifts of one point read the same values.
    std::array<std::array<Complex<T>, 2>, 2> sums{};
    const auto term = [&](int axis, int shift, Index n, int t) {
      return job.tables[axis][(((shift * job.sizes[axis]) + n) * job.terms[axis]) + t];
    };
    for (int t0 = 0; t0 < job.terms[0]; ++t0) {
      const auto outer = term(0, 0, n0, t0);
      for (int t1 = 0; t1 < job.terms[1]; ++t1) {
        const Complex<T>* row = job.function + outer.offset + term(1, 0, n1, t1).offset;
        LANEWISE_UNROLL
        for (int s2 = 0; s2 < 2; ++s2) {
          if (s2 == job.shifts[2]) break;
          Complex<T> sum{};
          for (int t2 = 0; t2 < job.terms[2]; ++t2)
            sum += row[term(2, 0, n2, t2).offset] * term(2, s2, n2, t2).weight;
          sum = sum * outer.weight;
          sums[0][s2] += sum * term(1, 0, n1, t1).weight;
          if (job.shifts[1] == 2) sums[1][s2] += sum * term(1, 1, n1, t1).weight;
        }
      }
    }
    Complex<T>* folded = job.folded + (((n0 * job.sizes[1]) + n1) * job.sizes[2]) + n2;
    LANEWISE_UNROLL
    for (int s = 0; s < 4; ++s) {
      if (s / 2 < job.shifts[1] && s % 2 < job.shifts[2])
        folded[((s / 2 * job.shifts[2]) + (s % 2)) * spacing] = sums[s / 2][s % 2];
    }
  });
}

template <class T>
void execute(const Context& context, const nufft::PlaceSpectrum<T>& job) {
  const Index spacing = volume(job.sizes);
  for_each_cell(context, job.sizes, [=] LANEWISE_HD(Index f0, Index f1, Index f2) {
    const Complex<T>* spectrum = job.spectra + (((f0 * job.sizes[1]) + f1) * job.sizes[2]) + f2;
    T* plane = job.placed + job.offsets[0][(f0 * job.shifts[0]) + job.first_shift];
    for (int s1 = 0; s1 < job.shifts[1]; ++s1) {
      for (int s2 = 0; s2 < job.shifts[2]; ++s2, spectrum += spacing) {
        const T value = job.floor > 0 ? 1 / (max(spectrum->re, job.floor) + job.lambda) : spectrum->re;
        plane[job.offsets[1][(f1 * job.shifts[1]) + s1] + job.offsets[2][(f2 * job.shifts[2]) + s2]] =
            value * job.scale;
      }
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nufft::SurveyTrajectory<float>)
LANEWISE_EXPORT_KERNEL(nufft::RefineWeights<float>)
LANEWISE_EXPORT_KERNEL(nufft::ShiftPhases<float>)
LANEWISE_EXPORT_KERNEL(nufft::Fold<float>)
LANEWISE_EXPORT_KERNEL(nufft::PlaceSpectrum<float>)

}  // namespace lanewise
