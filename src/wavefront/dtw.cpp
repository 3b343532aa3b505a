#include "core/require.hpp"
#include "lanewise/wavefront.hpp"
#include "wavefront/rules.hpp"
#include "wavefront/staged.hpp"
#include "wavefront/survey.hpp"
#include "wavefront/traceback.hpp"

namespace lanewise {
namespace {

using namespace wavefront;

int checked_radius(std::optional<Index> radius) {
  require(radius.value_or(0) >= 0, "radius is {}; expected 0 or more", radius.value_or(0));
  return static_cast<int>(std::min<Index>(radius.value_or(longest_sequence), longest_sequence));
}

void require_steps(const Layout& layout, std::string_view name) {
  const auto empty = std::ranges::find(layout.members, 0, &Member::length);
  if (empty != layout.members.end()) fail("{}[{}] is empty; expected at least one step", name, empty->index);
}

/// One argument's values on the context's device.
template <class T>
class Series {
 public:
  Series(const Context& context, Side<T> side, int channels)
      : context_(&context), side_(side), channels_(channels) {}

  [[nodiscard]] Side<T> side() const { return side_; }

  /// Throws if a value is not finite.
  [[nodiscard]] double largest_magnitude(std::string_view name) const {
    const auto largest = std::bit_cast<double>(largest_bits());
    if (std::isfinite(largest)) return largest;
    const std::vector<T> values = on_host();
    const Index at =
        std::ranges::find_if(values, [](T value) { return !std::isfinite(value); }) - values.begin();
    const Member& member =
        *(std::ranges::upper_bound(side_.members, at / channels_, {}, &Member::first_step) - 1);
    fail("{}[{}] holds {} at step {}; expected finite numbers", name, member.index, values[at],
         (at / channels_) - member.first_step);
  }

  void divide_by_power_of_two(int exponent) {
    std::vector<T> values = on_host();
    for (T& value : values) value = std::ldexp(value, -exponent);
    scaled_ = {*context_, values};
    side_.data = scaled_.data();
  }

 private:
  [[nodiscard]] Index size() const {
    return (side_.members.back().first_step + side_.members.back().length) * channels_;
  }

  [[nodiscard]] std::vector<T> on_host() const {
    std::vector<T> values(size());
    copy_bytes(*context_, values.data(), side_.data, size() * Index{sizeof(T)});
    context_->synchronize();
    return values;
  }

  [[nodiscard]] std::uint64_t largest_bits() const {
#if LANEWISE_WITH_CUDA
    if (context_->on_gpu()) {
      const auto largest = Buffer<unsigned long long>::zeros(*context_, 1);
      run_on<Target::cuda>(*context_, Survey<T>{side_.data, size(), largest.data()});
      return largest.to_host(*context_).front();
    }
#endif
    std::uint64_t largest = 0;
    for (const T value : std::span(side_.data, size())) largest = std::max(largest, magnitude_bits(value));
    return largest;
  }

  const Context* context_;
  Side<T> side_;
  int channels_;
  Buffer<T> scaled_;
};

/// A checked call. Series whose squares would overflow or vanish are scaled by a power of two.
template <class T>
struct Problem {
  Problem(const Context& context, const Staged<T>& staged, int radius)
      : xs(context, staged.xs(), staged.channels()), ys(context, staged.ys(), staged.channels()) {
    rule.channels = staged.channels();
    rule.radius = radius;
    rule.symmetric = true;
    const bool are_same = xs.side().is(ys.side());
    const double x_largest = xs.largest_magnitude("xs");
    const double largest = are_same ? x_largest : std::max(x_largest, ys.largest_magnitude("ys"));
    constexpr int range = std::numeric_limits<T>::max_exponent;
    if (largest == 0 || (std::ilogb(largest) > -range / 8 && std::ilogb(largest) < (range / 2) - 24)) return;
    // The largest value is put near the top of the range, so that the fewest small differences vanish.
    const int exponent = std::max(std::ilogb(largest) - ((range / 2) - 25), 4 - range);
    rule.scale = std::ldexp(T{1}, exponent);
    xs.divide_by_power_of_two(exponent);
    ys.divide_by_power_of_two(exponent);
  }

  Warping<T> rule;
  Series<T> xs;
  Series<T> ys;
};

template <class T>
Layouts<T> checked_layouts(const Sequences<T>& xs, const Sequences<T>& ys) {
  Layouts<T> layouts(xs, ys);
  require_steps(layouts.xs, "xs");
  require_steps(layouts.ys, "ys");
  return layouts;
}

Sequences<double> one_series(const View<const double>& series, std::string_view name) {
  require(series.rank() == 1 || series.rank() == 2, "{} has shape {}; expected (step) or (step, channel)",
          name, series.shape);
  return {.values = series, .lengths = {series.shape[0]}};
}

}  // namespace

template <class T>
void dtw(const Sequences<T>& xs, const Sequences<T>& ys, const View<T>& distances, const DtwOptions& options,
         const Execution& execution) {
  const int radius = checked_radius(options.radius);
  Layouts<T> layouts = checked_layouts(xs, ys);
  const Shape shape = result_shape(xs.size(), ys.size(), options.pairing);
  require(distances.shape == shape, "the result has shape {}; expected {}", distances.shape, shape);
  constexpr double bytes_a_second = 1.2e11;
  const double band_width = (2.0 * radius) + 16;
  const double cells = count_cells(layouts.xs.members, layouts.ys.members, options.pairing, band_width);
  // A few narrow bands leave a GPU too little to do at once, however long they are.
  const bool is_serial = band_width * static_cast<double>(distances.size()) < 2048;
  const double seconds = is_serial ? 0 : cells * layouts.xs.channels * sizeof(T) / bytes_a_second;
  const Index bytes = (distances.size() + (2 * (xs.values.size() + ys.values.size()))) * Index{sizeof(T)};
  const Context context(execution,
                        choose_device(execution, {xs.values.device, ys.values.device}, seconds, bytes));
  if (distances.size() == 0) return;

  const Staged<T> staged(context, std::move(layouts), xs.values, ys.values);
  const Problem<T> problem(context, staged, radius);
  const Output<T> output(context, distances, overlap(distances, xs.values) || overlap(distances, ys.values));
  run(context, plan_sweep(context, problem.rule, problem.xs.side(), problem.ys.side(), options.pairing,
                          output.data()));
  output.deliver(context);
}

template void dtw(const Sequences<float>&, const Sequences<float>&, const View<float>&, const DtwOptions&,
                  const Execution&);
template void dtw(const Sequences<double>&, const Sequences<double>&, const View<double>&, const DtwOptions&,
                  const Execution&);

WarpingPath dtw_path(const View<const double>& x, const View<const double>& y, std::optional<Index> radius,
                     const Execution& execution) {
  const Context context(execution, Device::cpu());
  const Staged<double> staged(context, checked_layouts(one_series(x, "x"), one_series(y, "y")), x, y);
  const Problem<double> problem(context, staged, checked_radius(radius));
  const auto m = static_cast<int>(x.shape[0]);
  const auto n = static_cast<int>(y.shape[0]);
  const double* const xs = problem.xs.side().data;
  const double* const ys = problem.ys.side().data;
  const auto cost = [xs, ys, band = Band(m, n, problem.rule.radius), width = Index{staged.channels()}](
                        int i, int j) {
    if (!band.holds(j - i, j - i)) return Warping<double>::outside;
    double sum = 0;
    for (Index c = 0; c < width; ++c)
      sum += Warping<double>::compare(xs[(i * width) + c], ys[(j * width) + c]);
    return sum;
  };
  Traceback table(context, problem.rule, xs, m, ys, n, cost);

  WarpingPath path{.distance = table.score(), .steps = {}};
  for (int i = m - 1, j = n - 1; i >= 0 && j >= 0;) {
    path.steps.push_back({i, j});
    const auto cells = table.around(i, j);
    const bool diagonal = cells.north_west <= std::min(cells.north, cells.west);
    const bool up = cells.north <= cells.west;
    i -= diagonal || up ? 1 : 0;
    j -= diagonal || !up ? 1 : 0;
  }
  std::ranges::reverse(path.steps);
  return path;
}

}  // namespace lanewise
