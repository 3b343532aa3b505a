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
    store(job.values + i, phasor(load(rest.data())) * job.weight, active);
  });
}

template <class T>
void execute(const Context& context, const nufft::ResizeLines<T>& job) {
  const bool pads = job.to_length > job.from_length;
  const Index pixels = pads ? job.from_length : job.to_length;
  const Index cells = pads ? job.to_length : job.from_length;
  for_each_cell(context, {1, job.lines, job.to_length},
                [=] LANEWISE_HD(Index /*plane*/, Index line, Index i) {
                  Index source = pads ? i + (pixels / 2) : i + cells - (pixels / 2);
                  if (source >= cells) source -= cells;
                  job.to[(line * job.to_length) + i] =
                      source < job.from_length
                          ? job.from[(line * job.from_length) + source] * job.scale[pads ? source : i]
                          : Complex<T>{};
                });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nufft::SurveyTrajectory<float>)
LANEWISE_EXPORT_KERNEL(nufft::SurveyTrajectory<double>)
LANEWISE_EXPORT_KERNEL(nufft::RefineWeights<float>)
LANEWISE_EXPORT_KERNEL(nufft::RefineWeights<double>)
LANEWISE_EXPORT_KERNEL(nufft::ShiftPhases<float>)
LANEWISE_EXPORT_KERNEL(nufft::ShiftPhases<double>)
LANEWISE_EXPORT_KERNEL(nufft::ResizeLines<float>)
LANEWISE_EXPORT_KERNEL(nufft::ResizeLines<double>)

}  // namespace lanewise
