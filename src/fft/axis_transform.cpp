#include "fft/axis_transform.hpp"

#include <algorithm>
#include <cstdlib>

#include "fft/workers.hpp"

namespace lanewise::fft {
namespace {

/// Longer lines always go one at a time, which needs less memory.
constexpr Index longest_column = Index{1} << 20;
/// Fewer points than this are done sooner than threads can share them.
constexpr Index least_shared_points = Index{1} << 15;

/// Puts the nearest loop first, and joins those that are one run on both sides.
std::span<Loop> merged(std::span<Loop> loops) {
  if (loops.size() < 2) return loops;
  std::ranges::sort(loops, {}, [](const Loop& loop) { return std::abs(loop.out_stride); });
  std::size_t last = 0;
  for (const Loop& loop : loops.subspan(1)) {
    if (loop.in_stride == loops[last].in_stride * loops[last].length &&
        loop.out_stride == loops[last].out_stride * loops[last].length) {
      loops[last].length *= loop.length;
    } else {
      loops[++last] = loop;
    }
  }
  return loops.first(last + 1);
}

template <class T>
void spread_along(Lines<T>& lines, const Loop& loop) {
  lines.count = loop.length;
  lines.in.stride = loop.in_stride;
  lines.out.stride = loop.out_stride;
}

Index count_of(std::span<const Loop> loops) {
  Index count = 1;
  for (const Loop& loop : loops) count *= loop.length;
  return count;
}

/// Numbers the groups of `group` lines through all the loops, and visits the lines of groups [first, end).
template <class T, class Visit>
void for_each_run(const Lines<T>& lines, std::span<const Loop> loops, Index group, Index first, Index end,
                  const Visit& visit) {
  const Index groups = ceil_div(lines.count, group);
  while (first < end) {
    const Index start = first % groups;
    const Index taken = std::min(end - first, groups - start);
    Lines<T> run = lines;
    run.count = std::min(taken * group, lines.count - (start * group));
    run.in = lines.in.from_line(start * group);
    run.out = lines.out.from_line(start * group);
    Index rest = first / groups;
    for (const Loop& loop : loops) {
      run.in.data += rest % loop.length * loop.in_stride;
      run.out.data += rest % loop.length * loop.out_stride;
      rest /= loop.length;
    }
    visit(run);
    first += taken;
  }
}

}  // namespace

template <class T>
AxisTransform<T>::AxisTransform(const Context& context, Index length, bool real)
    : length_(length),
      real_(real),
      points_(complex_length(length, real)),
      lanes_(vector_bytes(context.target()) / static_cast<int>(sizeof(T))),
      split_(choose_split(points_, lanes_, context.target())),
      column_cycles_(points_ <= longest_column ? column_cycles(points_, context.target())
                                               : std::numeric_limits<double>::infinity()) {
  if (!real) run_on_cpu(context, FindShortRows<T>{length, &short_rows_});
}

template <class T>
void AxisTransform<T>::apply(const Context& context, int threads, Lines<T>& lines,
                             std::span<Loop> loops) const {
  loops = merged(loops);
  if (count_of(loops) * points_ < least_shared_points) threads = 1;
  if (are_short_rows(lines, loops)) {
    // A group at a time, so that the rows left over from whole vectors do not depend on the threads.
    constexpr Index group = 1024;
    spread_along(lines, loops.front());
    loops = loops.subspan(1);
    share_out(threads, ceil_div(lines.count, group) * count_of(loops), [&](Index first, Index end) {
      for (; first < end; ++first) for_each_run(lines, loops, group, first, first + 1, short_rows_);
    });
    return;
  }
  Loop* lane_loop = choose_lane_loop(lines, loops);
  if (lane_loop != nullptr) std::rotate(loops.data(), lane_loop, lane_loop + 1);
  if (!loops.empty()) {
    spread_along(lines, loops.front());
    loops = loops.subspan(1);
  }
  if (lane_loop != nullptr) {
    by_columns(context, threads, lines, loops);
  } else {
    by_splitting(context, threads, lines, loops);
  }
}

template <class T>
bool AxisTransform<T>::are_short_rows(const Lines<T>& lines, std::span<const Loop> loops) const {
  const Index scalars = 2 * length_;
  return short_rows_ != nullptr && lines.flow == Flow::complex && !loops.empty() &&
         loops[0].length >= lanes_ && lines.in.is_contiguous() && lines.out.is_contiguous() &&
         lines.in.scalars == scalars && loops[0].in_stride == scalars && loops[0].out_stride == scalars;
}

template <class T>
Loop* AxisTransform<T>::choose_lane_loop(Lines<T>& lines, std::span<Loop> loops) const {
  if (loops.empty()) return nullptr;
  const auto points = static_cast<double>(points_);
  const auto packing = [&](const auto& side) { return side.is_contiguous() ? 0 : 3 * points; };
  const auto moving = [&](const auto& side) {
    if (side.is_side_by_side()) return 2.5 * points;
    return (side.is_contiguous() ? 2 + (lanes_ / 4.0) : 8 + (3.0 * lanes_)) * points;
  };
  double least = split_.cycles + (fits_registers(points_, lanes_) ? 0 : 60) + packing(lines.in) +
                 packing(lines.out) + (real_ ? points / 2 : 0);
  Loop* best = nullptr;
  for (Loop& loop : loops) {
    spread_along(lines, loop);
    const double columns_per_line =
        static_cast<double>(ceil_div<Index>(loop.length, lanes_)) / static_cast<double>(loop.length);
    const double cycles = columns_per_line * (column_cycles_ + moving(lines.in) + moving(lines.out));
    if (cycles < least) {
      least = cycles;
      best = &loop;
    }
  }
  return best;
}

template <class T>
void AxisTransform<T>::by_columns(const Context& context, int threads, const Lines<T>& lines,
                                  std::span<Loop> loops) const {
  const ColumnPlan<T>& plan = column_plan_.get(context, length_, real_);
  const auto groups = ceil_div<Index>(lines.count, lanes_);
  const bool across = lines.in.is_side_by_side() || lines.out.is_side_by_side();
  // Short lines go several columns at a time too, which spreads the cost of each call.
  const Index together =
      across ? columns_together(plan.pitch() - 1, context.target()) : ceil_div<Index>(48, plan.pitch());
  const auto columns = static_cast<int>(std::min(groups, together));
  share_out(threads, groups * count_of(loops), [&](Index first, Index end) {
    const LocalScratch scratch(context, columns * plan.pitch() * lanes_ * Index{sizeof(Complex<T>)});
    for_each_run(lines, loops, lanes_, first, end, [&](const Lines<T>& run) {
      run_on_cpu(context, TransformColumns<T>{plan, run, columns, scratch.as<void>()});
    });
  });
}

template <class T>
void AxisTransform<T>::by_splitting(const Context& context, int threads, const Lines<T>& lines,
                                    std::span<Loop> loops) const {
  const SplitPlan<T>& plan = split_plan_.get(context, length_, real_, split_);
  const Index count = lines.count * count_of(loops);
  // Threads that share a long line also share its matrix, which then stays in the cache.
  const bool shares_lines = split_.size() >= (count < threads ? 1 : 16) * least_shared_points;
  const int line_threads = shares_lines ? threads : 1;
  share_out(shares_lines ? 1 : threads, count, [&](Index first, Index end) {
    const LocalScratch scratch(context, plan.scratch_bytes(lines, line_threads));
    const auto transform = [&](const Lines<T>& run) {
      run_on_cpu(context, TransformSplit<T>{plan, run, line_threads, scratch.as<void>()});
    };
    if (count == 1) {
      transform(lines);
    } else {
      for_each_run(lines, loops, 1, first, end, transform);
    }
  });
}

template class AxisTransform<float>;
template class AxisTransform<double>;

}  // namespace lanewise::fft
