#include "nufft/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "nufft/kernels.hpp"

namespace lanewise::nufft {
namespace {

/// The cells along each axis of a tile, at most.
template <class T>
std::array<int, 3> tile_sizes(bool on_gpu, const Extent& grid, int width) {
  if (grid[1] == 1) return {1, 1, 240};
  if (on_gpu) {
    if (grid[0] == 1) return {1, 16, 16};
    // Two boxes fit the shared memory of one multiprocessor.
    constexpr double box_bytes = 88'000;
    const double cells =
        box_bytes / static_cast<double>(members_per_pass<T>(true, width) * sizeof(Complex<T>));
    const int side = std::min(8, static_cast<int>(std::cbrt(cells)) + 1 - width);
    return {side, side, side};
  }
  // A box of a pass's members fits the L2 cache, and its rows fill whole vectors. A tile is never cut to less
  // than half its size, which must still hold a neighbour's margin.
  const int side = std::max(grid[0] == 1 ? 24 : 12, 2 * (width - 1));
  return {side, side, std::max(33 - width, 2 * (width - 1))};
}

template <class T>
Tiling make_tiling(bool on_gpu, const WindowDesign& design) {
  const auto sizes = tile_sizes<T>(on_gpu, design.grid, design.width);
  Tiling tiling{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto cells = static_cast<int>(design.grid[axis]);
    tiling.grid[axis] = cells;
    // On a GPU a box that wrapped round onto itself would be added in no fixed order.
    const bool is_whole = cells <= (on_gpu ? 1 : sizes[axis]);
    tiling.tiles[axis] = is_whole ? 1 : round_up(ceil_div(cells, sizes[axis]), 2);
    tiling.per_cell[axis] = 1.0 / cells;
    tiling.per_tile[axis] = 1.0 / tiling.tiles[axis];
    tiling.taps[axis] = cells == 1 ? 1 : design.width;
    tiling.box[axis] = ceil_div(cells, tiling.tiles[axis]) + tiling.taps[axis] - 1;
  }
  return tiling;
}

/// A CPU takes one pass's members, which keeps their grids in cache. A GPU takes more, to fill the card.
template <class T>
Index choose_members(bool on_gpu, const WindowDesign& design, Index most_bytes) {
  constexpr Index enough_bytes = 64'000'000;
  const Index bytes = volume(design.grid) * Index{sizeof(Complex<T>)};
  const Index wanted =
      std::clamp<Index>(on_gpu ? enough_bytes / bytes : 1, members_per_pass<T>(on_gpu, design.width), 4096);
  return static_cast<Index>(std::bit_floor<std::size_t>(std::clamp<Index>(most_bytes / bytes, 1, wanted)));
}

/// Divides out the window, and gives the transform its scale.
std::vector<double> image_scale(const WindowDesign& design, Index pixels, Index cells) {
  std::vector<double> scale(pixels);
  const Index centre = pixels / 2;
  for (Index n = 0; n <= centre; ++n) {
    scale[centre - n] =
        1 / (design.transform(static_cast<double>(n) / static_cast<double>(cells)) * std::sqrt(pixels));
    if (centre + n < pixels) scale[centre + n] = scale[centre - n];
  }
  return scale;
}

/// From the grid to the image, or back.
std::array<fft::LineSpec, 3> line_specs(const WindowDesign& design, const Extent& image, fft::Sign sign) {
  std::array<fft::LineSpec, 3> specs;
  for (int axis = 0; axis < 3; ++axis) {
    const auto cells = static_cast<int>(design.grid[axis]);
    const auto pixels = static_cast<int>(image[axis]);
    fft::LineSpec& spec = specs[axis] = {.length = cells,
                                         .sign = sign,
                                         .inputs = cells,
                                         .outputs = pixels,
                                         .in_centre = cells / 2,
                                         .out_centre = pixels / 2,
                                         .out_scale = image_scale(design, pixels, cells)};
    if (sign == fft::Sign::minus) {
      std::swap(spec.inputs, spec.outputs);
      std::swap(spec.in_centre, spec.out_centre);
      std::swap(spec.in_scale, spec.out_scale);
    }
  }
  return specs;
}

}  // namespace

template <class T>
Index Plan<T>::bytes_needed(bool on_gpu, const Extent& image, Index samples, const PlanOptions& options,
                            Index members) {
  const WindowDesign design = design_window<T>(image, samples, options.tolerance);
  members = std::min(members, choose_members<T>(on_gpu, design, options.grid_bytes));
  return (samples * Index{sizeof(Sample<T>)}) +
         (members * (volume(design.grid) + volume(image)) * Index{sizeof(Complex<T>)});
}

template <class T>
Plan<T>::Plan(const Context& context, const Coordinates<T>& points, const Extent& image,
              const PlanOptions& options)
    : points_(points),
      image_(image),
      design_(design_window<T>(image, points.count, options.tolerance)),
      window_(fit_window<T>(design_)),
      tiling_(make_tiling<T>(context.on_gpu(), design_)),
      members_at_once_(choose_members<T>(context.on_gpu(), design_, options.grid_bytes)),
      repeatable_(options.repeatable) {
  // First, so that a GPU sorts while the host plans.
  run(context, SortSamples<T>{.tiling = tiling_,
                              .points = points,
                              .band_limited = options.band_limited,
                              .repeatable = repeatable_,
                              .sorted = &sorted_});
  if (image[1] == 1) {
    line_.emplace(context, image_scale(design_, image[2], design_.grid[2]), design_.grid[2]);
    return;
  }
  to_grid_ = {context, line_specs(design_, image, fft::Sign::minus)};
  to_image_ = {context, line_specs(design_, image, fft::Sign::plus)};
}

template <class T>
GridTransfer<T> Plan<T>::transfer(Index members) const {
  return {.tiling = tiling_,
          .window = window_,
          .samples = sorted_.samples.data(),
          .batches = sorted_.batches.data(),
          .batch_count = sorted_.batches.size(),
          .count = points_.count,
          .members = static_cast<int>(members)};
}

template <class T>
void Plan<T>::spread(const Context& context, const Complex<T>* values, Complex<T>* grids,
                     Index members) const {
  fill_zero_bytes(context, grids, members * tiling_.cells() * sizeof(Complex<T>));
  run(context, Spread<T>{transfer(members), values, grids, repeatable_});
}

template <class T>
void Plan<T>::in_passes(const Context& context, Index members,
                        const std::function<void(Index, Index, Complex<T>*)>& pass) const {
  workspace_.use(context, [&](Buffer<std::byte>& workspace) {
    auto* grids =
        reserve<Complex<T>>(context, workspace, std::min(members, members_at_once_) * tiling_.cells());
    for (Index first = 0; first < members; first += members_at_once_) {
      context.report("transforming", first, members);
      pass(first, std::min(members_at_once_, members - first), grids);
    }
  });
}

template <class T>
void Plan<T>::forward(const Context& context, const Complex<T>* images, Complex<T>* values,
                      Index members) const {
  in_passes(context, members, [&](Index first, Index group, Complex<T>* grids) {
    if (line_) {
      line_->to_grid(context, group, images + (first * volume(image_)), grids);
    } else {
      to_grid_.apply(context, group, images + (first * volume(image_)), grids);
    }
    run(context, Interpolate<T>{transfer(group), grids, values + (first * points_.count)});
  });
}

template <class T>
void Plan<T>::adjoint(const Context& context, const Complex<T>* values, Complex<T>* images,
                      Index members) const {
  in_passes(context, members, [&](Index first, Index group, Complex<T>* grids) {
    spread(context, values + (first * points_.count), grids, group);
    if (line_) {
      line_->to_image(context, group, grids, images + (first * volume(image_)));
    } else {
      to_image_.apply(context, group, grids, images + (first * volume(image_)));
    }
  });
}

template <class T>
void Plan<T>::density_compensation(const Context& context, T* weights) const {
  constexpr int iterations = 12;
  // What spreading and interpolating make of one sample in each cell.
  double unit = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (design_.grid[axis] == 1) continue;
    unit *= std::pow(design_.transform(0), 2) * static_cast<double>(image_[axis]) /
            static_cast<double>(design_.grid[axis]);
  }
  const Buffer<Complex<T>> grid(context, tiling_.cells());
  const Buffer<Complex<T>> values(context, points_.count);
  RefineWeights<T> refine{.count = points_.count, .unit = 0, .weights = weights, .values = values.data()};
  run(context, refine);
  refine.unit = static_cast<T>(unit);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    context.report("weighting", iteration, iterations);
    spread(context, values.data(), grid.data(), 1);
    run(context, Interpolate<T>{transfer(1), grid.data(), values.data()});
    run(context, refine);
  }
}

template class Plan<float>;
template class Plan<double>;

}  // namespace lanewise::nufft
