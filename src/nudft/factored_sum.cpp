#include "nudft/factored_sum.hpp"

#include <algorithm>
#include <limits>

#include "nudft/pace.hpp"

namespace lanewise::nudft {
namespace {

constexpr Index pairs_per_wait = Index{1} << 41;

/// A row of the factoring holds `block` cells along `axis`, and all of the later axes.
struct Cut {
  int axis;
  Index block;
  Factoring factoring;
};

Cut cheapest_cut(Target target, const Extent& image) {
  // An entry of a table costs about as much as this many multiply-adds of the product.
  const Index entry_cost = target == Target::cuda ? 200 : 40;
  constexpr Index longest_block = 1 << 15;  // the best is near the root of the number of voxels
  const Granule granule = granule_of(target);
  Cut best{};
  Index least = std::numeric_limits<Index>::max();
  Index tail = 1;
  for (int axis = 2; axis >= 0; tail *= image[axis--]) {
    for (Index block = 1; block <= std::min(image[axis], longest_block); ++block) {
      Factoring cut{};
      cut.line = image[axis] * tail;
      cut.blocks = ceil_div(image[axis], block);
      cut.width = block * tail;
      cut.rows = volume(image) / cut.line * cut.blocks;
      cut.padded_rows = round_up(cut.rows, granule.rows / 2);
      cut.padded_pairs = round_up(cut.pairs(), granule.columns / 2);
      const Index cost =
          (cut.padded_rows * cut.padded_pairs) + (entry_cost * (cut.padded_rows + cut.padded_pairs) / 2);
      if (cost >= least) continue;
      least = cost;
      best = {.axis = axis, .block = block, .factoring = cut};
    }
  }
  return best;
}

/// The tables of one chunk of samples: within a CPU's last cache, and long enough to keep a GPU busy.
Index table_bytes(Target target) {
  return Index{target == Target::cuda ? 128 : 16} << 20;
}

/// How many samples to take at once, each with `bytes` of tables.
Index chunk_for(Target target, Index samples, Index bytes) {
  const Index most = std::max(table_bytes(target) / bytes / Points::padding, Index{1}) * Points::padding;
  return std::min(most, round_up(samples, Points::padding));
}

/// A small product is cut along the samples too, so that there is work for every thread.
Index parts_for(Target target, const Factoring& grid, Index samples) {
  const Index busy_entries = target == Target::cuda ? 1 << 22 : 1 << 20;
  const Index most = std::min<Index>(128, ceil_div(samples, Points::padding));
  return std::clamp<Index>(busy_entries / (4 * grid.padded_rows * grid.padded_pairs), 1, most);
}

/// Rows a power of two apart would compete for a few sets of a CPU's caches.
Index product_pitch(Index columns) {
  return columns + 8;
}

/// An operand and its memory.
template <class T>
struct Matrix {
  Matrix(const Context& context, Index rows, Index columns)
      // As for `product_pitch`: the panels start an odd number of runs apart.
      : pitch(context.on_gpu() || rows < 256 ? rows : rows | 256), memory(context, pitch * columns) {}

  [[nodiscard]] Operand<T> operand() const { return {.values = memory.data(), .pitch = pitch}; }

  Index pitch;
  Buffer<T> memory;
};

/// The factor that keeps one member's values within an operand's range.
template <class T>
class Gain {
 public:
  explicit Gain(const Context& context) : scratch_(ReductionScratch::make(context)), gain_(context, 1) {}

  const T* find(const Context& context, const Complex<T>* values, Index count) const {
    run(context,
        FindGain<T>{.values = values, .count = count, .scratch = scratch_.data(), .gain = gain_.data()});
    return gain_.data();
  }

 private:
  Buffer<ReductionScratch> scratch_;
  Buffer<T> gain_;
};

}  // namespace

template <class T>
std::vector<Point> sample_points(const Context& context, const nufft::Coordinates<T>& coordinates) {
  std::vector<Point> points(coordinates.count);
  std::vector<T> host(coordinates.count);
  for (int axis = 0; axis < 3; ++axis) {
    if (coordinates.along[axis] == nullptr) continue;
    copy_bytes(context, host.data(), coordinates.along[axis], coordinates.count * Index{sizeof(T)});
    context.synchronize();
    for (Index i = 0; i < coordinates.count; ++i) points[i][axis] = host[i] * coordinates.scale[axis];
  }
  return points;
}

FactoredSum::FactoredSum(const Context& context, PointSet samples, const Extent& image, double scale,
                         const std::array<double, 3>& shift)
    : samples_(std::move(samples)), voxels_(volume(image)), scale_(scale / table_gain) {
  const Cut cut = cheapest_cut(context.target(), image);
  factoring_ = cut.factoring;

  // A row stands at the centre of its voxels, and the columns lie around 0.
  Extent rows = image;
  Extent steps{1, 1, 1};
  Extent columns{1, 1, 1};
  Point first_row = image_corner(image);
  for (int axis = 0; axis < 3; ++axis) first_row[axis] += shift[axis];
  Point first_column{};
  for (int axis = cut.axis; axis < 3; ++axis) {
    steps[axis] = columns[axis] = axis == cut.axis ? cut.block : image[axis];
    rows[axis] = ceil_div(image[axis], columns[axis]);
    first_column[axis] = -static_cast<double>(columns[axis] - 1) / 2;
    first_row[axis] -= first_column[axis];
  }
  rows_ = {context, grid_points(rows, first_row, steps)};
  std::vector<Point> pairs = grid_points(columns, first_column);
  pairs.resize(factoring_.pairs());
  pairs_ = {context, pairs};
}

Index FactoredSum::bytes_needed(Target target, const Extent& image, Index samples) {
  const Factoring grid = cheapest_cut(target, image).factoring;
  const Index per_sample = 2 * (grid.padded_rows + grid.padded_pairs) * Index{sizeof(double)};
  const Index products = parts_for(target, grid, samples) * 2 * grid.padded_rows *
                         product_pitch(2 * grid.padded_pairs) * Index{sizeof(double)};
  return products + (2 * per_sample * chunk_for(target, samples, per_sample));
}

template <class T>
void FactoredSum::forward(const Context& context, const Complex<T>* images, Complex<T>* values,
                          Index members) const {
  const Index rows = 2 * factoring_.padded_rows;
  const Index depth = 2 * factoring_.padded_pairs;
  const Index count = samples_.count();
  const Index chunk = chunk_for(context.target(), count, (depth * sizeof(T)) + (rows * sizeof(double)));
  const Matrix<T> folded(context, depth, rows);
  const Matrix<T> table(context, depth, chunk);
  const Buffer<double> row_sums(context, rows * product_pitch(chunk));
  const Gain<T> gains(context);
  Pace pace(context, members * count * voxels_, pairs_per_wait);

  for (Index member = 0; member < members; ++member) {
    const Complex<T>* image = images + (member * voxels_);
    const T* gain = gains.find(context, image, voxels_);
    run(context,
        FoldImage<T>{.factoring = factoring_, .image = image, .gain = gain, .folded = folded.operand()});
    for (Index first = 0; first < count; first += chunk) {
      const Points samples = samples_.points().slice(first, chunk);
      const Index columns = round_up(samples.count, granule_of(context.target()).columns);
      run(context, Tabulate<T>{.outer = pairs_.points(),
                               .inner = samples,
                               .rows = factoring_.padded_pairs,
                               .columns = columns,
                               .table = table.operand(),
                               .imaginary_row = factoring_.padded_pairs});
      run(context, MultiplyMatrices<T>{.left = folded.operand(),
                                       .right = table.operand(),
                                       .rows = rows,
                                       .columns = columns,
                                       .depth = depth,
                                       .share = depth,
                                       .accumulate = false,
                                       .product = row_sums.data(),
                                       .product_pitch = product_pitch(chunk)});
      run(context, SumPhasors<T>{.outer = rows_.points(),
                                 .inner = samples,
                                 .conjugate = true,
                                 .matrix = row_sums.data(),
                                 .matrix_pitch = product_pitch(chunk),
                                 .imaginary_row = factoring_.padded_rows,
                                 .scale = scale_,
                                 .gain = gain,
                                 .sums = values + (member * count) + first});
      pace.advance(samples.count * voxels_);
    }
  }
}

template <class T>
void FactoredSum::adjoint(const Context& context, const Complex<T>* values, Complex<T>* images,
                          Index members) const {
  const Index rows = 2 * factoring_.padded_rows;
  const Index columns = 2 * factoring_.padded_pairs;
  const Index count = samples_.count();
  const Index chunk = chunk_for(context.target(), count, (rows + columns) * sizeof(T));
  const Index share =
      round_up(ceil_div(chunk, parts_for(context.target(), factoring_, chunk)), Granule::depth);
  const Index parts = ceil_div(std::min(chunk, round_up(count, Granule::depth)), share);
  const Matrix<T> row_table(context, chunk, rows);
  const Matrix<T> pair_table(context, chunk, columns);
  const Buffer<double> product(context, parts * rows * product_pitch(columns));
  const Gain<T> gains(context);
  Pace pace(context, members * count * voxels_, pairs_per_wait);

  for (Index member = 0; member < members; ++member) {
    const T* gain = gains.find(context, values + (member * count), count);
    for (Index first = 0; first < count; first += chunk) {
      const Points samples = samples_.points().slice(first, chunk);
      const Index depth = round_up(samples.count, Granule::depth);
      run(context, Tabulate<T>{.outer = samples,
                               .inner = rows_.points(),
                               .rows = depth,
                               .columns = factoring_.padded_rows,
                               .weights = values + (member * count) + first,
                               .gain = gain,
                               .table = row_table.operand(),
                               .imaginary_column = factoring_.padded_rows});
      run(context, Tabulate<T>{.outer = samples,
                               .inner = pairs_.points(),
                               .rows = depth,
                               .columns = factoring_.padded_pairs,
                               .table = pair_table.operand(),
                               .imaginary_column = factoring_.padded_pairs});
      run(context, MultiplyMatrices<T>{.left = row_table.operand(),
                                       .right = pair_table.operand(),
                                       .rows = rows,
                                       .columns = columns,
                                       .depth = depth,
                                       .share = share,
                                       .accumulate = first > 0,
                                       .product = product.data(),
                                       .product_pitch = product_pitch(columns)});
      pace.advance(samples.count * voxels_);
    }
    run(context, UnfoldImage<T>{.factoring = factoring_,
                                .product = product.data(),
                                .product_pitch = product_pitch(columns),
                                .parts = parts,
                                .scale = scale_,
                                .gain = gain,
                                .image = images + (member * voxels_)});
  }
}

template std::vector<Point> sample_points(const Context&, const nufft::Coordinates<float>&);
template std::vector<Point> sample_points(const Context&, const nufft::Coordinates<double>&);
template void FactoredSum::forward(const Context&, const Complex<float>*, Complex<float>*, Index) const;
template void FactoredSum::forward(const Context&, const Complex<double>*, Complex<double>*, Index) const;
template void FactoredSum::adjoint(const Context&, const Complex<float>*, Complex<float>*, Index) const;
template void FactoredSum::adjoint(const Context&, const Complex<double>*, Complex<double>*, Index) const;

}  // namespace lanewise::nudft
