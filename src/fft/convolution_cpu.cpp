// A plane is convolved in three steps: its columns are expanded and transposed into bands, each band is
// convolved, and the bands are transposed back and contracted. A volume is first expanded along its slowest
// axis, which leaves planes that are independent and fit the cache.
#include <hwy/cache_control.h>

#include "fft/convolution.hpp"
#include "fft/padded_column_cpu.hpp"
#include "lanes/shuffle_cpu.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
LANEWISE_INLINE void transpose_points(const Point<T>* from, Point<T>* to) {
  for (const auto part : {&Point<T>::re, &Point<T>::im}) {
    std::array<Lane<T>, lane_count<T>> tile;
    LANEWISE_UNROLL
    for (int i = 0; i < lane_count<T>; ++i) tile[i] = from[i].*part;
    transpose(tile);
    LANEWISE_UNROLL
    for (int i = 0; i < lane_count<T>; ++i) to[i].*part = tile[i];
  }
}

/// A block is a vector's width of an image's columns; a band is as many rows of its half-transformed plane.
template <class T>
class Plane {
 public:
  static constexpr int lanes = lane_count<T>;

  explicit Plane(const fft::Convolve<T>& job)
      : down_(job.axes[1]),
        across_(job.axes[2]),
        rows_(job.extent[1]),
        columns_(job.extent[2]),
        bands_per_shift_(ceil_div(down_.size, lanes)),
        pitch_(round_up(max(down_.size, across_.size), lanes) + 1),
        band_pitch_(round_up(across_.size, lanes) + 1),
        complex_spectrum_(job.complex_spectrum) {}

  static Index blocks(const Extent& extent) { return ceil_div<Index>(extent[2], lanes); }
  [[nodiscard]] Index bands() const { return bands_per_shift_ * down_.shifts; }
  [[nodiscard]] Index band_points() const { return bands() * band_pitch_; }
  [[nodiscard]] Index scratch_points() const { return 2 * pitch_; }

  /// The block is in the first points of `scratch`.
  void expand(Index block, Point<T>* scratch, Point<T>* bands) const {
    const PaddedColumn<T> column(down_, rows_, scratch, scratch + pitch_);
    column.expand();
    for (int shift = 0; shift < down_.shifts; ++shift) {
      clear(column.half(shift) + down_.size, column.half(shift) + (bands_per_shift_ * lanes));
      for (Index band = 0; band < bands_per_shift_; ++band) {
        transpose_points(column.half(shift) + (band * lanes), bands + tile_offset(shift, band, block));
      }
    }
  }

  /// `plane` counts the planes of the spectrum.
  void convolve(Index plane, Index band, Point<T>* scratch, Point<T>* all_bands, const T* spectrum) const {
    const PaddedColumn<T> column(across_, columns_, all_bands + (band * band_pitch_), scratch);
    const Index first = ((plane * bands()) + band) * across_.size * across_.shifts;
    if (complex_spectrum_) {
      column.convolve(reinterpret_cast<const Point<T>*>(spectrum) + first);
    } else {
      column.convolve(reinterpret_cast<const Lane<T>*>(spectrum) + first);
    }
  }

  /// Leaves the block in the first points of `scratch`.
  void contract(Index block, Point<T>* scratch, const Point<T>* bands) const {
    const PaddedColumn<T> column(down_, rows_, scratch, scratch + pitch_);
    for (int shift = 0; shift < down_.shifts; ++shift) {
      for (Index band = 0; band < bands_per_shift_; ++band) {
        transpose_points(bands + tile_offset(shift, band, block), column.half(shift) + (band * lanes));
      }
    }
    column.contract();
  }

 private:
  [[nodiscard]] Index tile_offset(int shift, Index band, Index block) const {
    return (((shift * bands_per_shift_) + band) * band_pitch_) + (block * lanes);
  }

  fft::Passes<T> down_;
  fft::Passes<T> across_;
  Index rows_;
  Index columns_;
  Index bands_per_shift_;
  // Odd, so that rows a power of two long do not share cache sets.
  Index pitch_;
  Index band_pitch_;
  bool complex_spectrum_;
};

/// The first load and the last store of one slice, with its map and the sum over coils.
template <class T>
class Slice {
 public:
  Slice(const fft::Convolve<T>& job, Index slice)
      : image_(job.image), result_(job.result), lambda_(job.lambda) {
    const Index offset = slice * volume(job.extent);
    if (job.maps != nullptr) {
      map_ = job.maps + offset;
      starts_sum_ = slice == 0 && !job.continues;
    } else {
      image_ += offset;
      result_ += slice * volume(job.result_extent);
    }
  }

  /// Fills `columns`, `pitch` apart, from `count` rows of `width` elements.
  void gather(Index at, Index step, Index count, int width, Point<T>* columns, Index pitch) const {
    const Slice local = *this;
    for (Index i = 0; i < count; ++i, at += step) {
      if (i + prefetch_rows < count) local.prefetch_row(local.image_, at + (prefetch_rows * step), width);
      for (int x = 0; x < width; x += lane_count<T>) {
        const Point<T> value = load(local.image_ + at + x, width - x);
        columns[(x / lane_count<T> * pitch) + i] =
            local.map_ != nullptr ? value * load(local.map_ + at + x, width - x) : value;
      }
    }
  }

  void scatter(Index at, Index step, Index count, int width, const Point<T>* columns, Index pitch) const {
    const Slice local = *this;
    const bool adds = !starts_sum_ || lambda_ != 0;
    const Complex<T>* so_far = starts_sum_ && adds ? image_ : result_;
    const Lane<T> weight = starts_sum_ ? lambda_ : T{1};
    for (Index i = 0; i < count; ++i, at += step) {
      if (i + prefetch_rows < count) local.prefetch_row(so_far, at + (prefetch_rows * step), width);
      for (int x = 0; x < width; x += lane_count<T>) {
        Point<T> value = columns[(x / lane_count<T> * pitch) + i];
        if (local.map_ != nullptr) value = times_conj(value, load(local.map_ + at + x, width - x));
        if (adds) value += load(so_far + at + x, width - x) * weight;
        store(local.result_ + at + x, value, width - x);
      }
    }
  }

 private:
  LANEWISE_INLINE void prefetch_row(const Complex<T>* values, Index at, int width) const {
    prefetch(values + at, width * sizeof(Complex<T>));
    if (map_ != nullptr) prefetch(map_ + at, width * sizeof(Complex<T>));
  }

  const Complex<T>* image_;
  Complex<T>* result_;
  const Complex<T>* map_ = nullptr;
  T lambda_;
  bool starts_sum_ = true;
};

/// How many elements of a row there are from `block` on, up to `blocks` vectors.
template <class T>
int width_from(const Extent& extent, Index block, Index blocks) {
  return static_cast<int>(min(blocks * lane_count<T>, extent[2] - (block * lane_count<T>)));
}

/// Each thread has a slice of its own where there are enough, so the bands stay in its cache.
template <class T>
void convolve_planes(const Context& context, const fft::Convolve<T>& job) {
  const Plane<T> plane(job);
  const Extent& in = job.extent;
  const Extent& out = job.result_extent;
  const Index group = min<Index>(job.group, context.threads());
  // Neighbouring blocks share their reads of each row, as long as that leaves every thread work.
  const Index strip =
      std::clamp<Index>(plane.blocks(out) / (2 * Index{context.threads()}), 1, strip_columns<T> / 2);
  const Index pitch = plane.scratch_points();
  auto* all_bands = reserve<Point<T>>(context, *job.workspace,
                                      (group * plane.band_points()) + (context.threads() * strip * pitch));
  const auto bands_of = [&](Index member) { return all_bands + (member * plane.band_points()); };

  in_parallel(context, 4 * group * volume(in), [&] {
    Point<T>* scratch = bands_of(group) + (omp_get_thread_num() * strip * pitch);
    for (Index first = 0; first < job.slices(); first += group) {
      const Index members = min(group, job.slices() - first);
#pragma omp for collapse(2) schedule(static)
      for (Index member = 0; member < members; ++member) {
        for (Index block = 0; block < plane.blocks(in); block += strip) {
          const int width = width_from<T>(in, block, strip);
          Slice<T>(job, first + member).gather(block * plane.lanes, in[2], in[1], width, scratch, pitch);
          for (Index c = 0; c * plane.lanes < width; ++c)
            plane.expand(block + c, scratch + (c * pitch), bands_of(member));
        }
      }
#pragma omp for collapse(2) schedule(static)
      for (Index member = 0; member < members; ++member) {
        for (Index band = 0; band < plane.bands(); ++band)
          plane.convolve(0, band, scratch, bands_of(member), job.spectrum);
      }
      // One thread adds all the coils of a block, in order.
#pragma omp for schedule(static)
      for (Index block = 0; block < plane.blocks(out); block += strip) {
        const int width = width_from<T>(out, block, strip);
        for (Index member = 0; member < members; ++member) {
          for (Index c = 0; c * plane.lanes < width; ++c)
            plane.contract(block + c, scratch + (c * pitch), bands_of(member));
          Slice<T>(job, first + member).scatter(block * plane.lanes, out[2], out[1], width, scratch, pitch);
        }
      }
    }
  });
}

/// Holds a group of slices, expanded along the slowest axis, as planes of rows of blocks.
template <class T>
class Volumes {
 public:
  Volumes(const Context& context, const fft::Convolve<T>& job)
      : job_(&job),
        plane_(job),
        deep_(job.axes[0]),
        row_pitch_(max(plane_.blocks(job.extent), plane_.blocks(job.result_extent))),
        plane_pitch_((max(job.extent[1], job.result_extent[1]) * row_pitch_) + strip_columns<T> + 1),
        column_pitch_(deep_.size + 1),
        scratch_points_(
            max(2 * strip_columns<T> * column_pitch_, plane_.scratch_points() + plane_.band_points())),
        points_(reserve<Point<T>>(
            context, *job.workspace,
            (job.group * planes() * plane_pitch_) + (context.threads() * scratch_points_))) {}

  [[nodiscard]] Index planes() const { return Index{deep_.size} * deep_.shifts; }
  static Index strips(const Extent& extent) { return extent[1] * strips_per_row(extent); }

  void expand(Index strip, Index slice, Index member) const {
    const Extent& in = job_->extent;
    const Strip where = locate(in, strip);
    Slice<T>(*job_, slice).gather(where.element, in[1] * in[2], in[0], where.width, scratch(), column_pitch_);
    for (int c = 0; c < where.columns; ++c) column(c).expand();
    if (outgrows_cache()) {
      // Stores that bypass the cache need not read the memory first.
      exchange<false>(where, member, [](Point<T>& in_plane, const Point<T>& in_column) {
        hn::Stream(in_column.re.raw, Tag<T>{}, reinterpret_cast<T*>(&in_plane.re));
        hn::Stream(in_column.im.raw, Tag<T>{}, reinterpret_cast<T*>(&in_plane.im));
      });
      hwy::FlushStream();
    } else {
      exchange<true>(where, member,
                     [](Point<T>& in_plane, const Point<T>& in_column) { in_plane = in_column; });
    }
  }

  void contract(Index strip, Index slice, Index member) const {
    const Extent& out = job_->result_extent;
    const Strip where = locate(out, strip);
    exchange<true>(where, member,
                   [](const Point<T>& in_plane, Point<T>& in_column) { in_column = in_plane; });
    for (int c = 0; c < where.columns; ++c) column(c).contract();
    Slice<T>(*job_, slice)
        .scatter(where.element, out[1] * out[2], out[0], where.width, scratch(), column_pitch_);
  }

  /// Meanwhile fetches the plane that follows in memory, which is the next one that this thread takes.
  void convolve(Index index, Index member, Index members) const {
    Point<T>* const points = plane_at(index, member);
    Point<T>* const block_points = scratch();
    Point<T>* const bands = block_points + plane_.scratch_points();
    const Index pitch = row_pitch_;
    for (Index block = 0; block < plane_.blocks(job_->extent); ++block) {
      for (Index row = 0, rows = job_->extent[1]; row < rows; ++row)
        block_points[row] = points[(row * pitch) + block];
      plane_.expand(block, block_points, bands);
    }
    const Point<T>* next = member + 1 < members ? plane_at(index, member + 1) : plane_at(index + 1, 0);
    const Index share = ceil_div(plane_pitch_, plane_.bands());
    for (Index band = 0; band < plane_.bands(); ++band) {
      prefetch(next + (band * share), share * sizeof(Point<T>));
      plane_.convolve(index, band, block_points, bands, job_->spectrum);
    }
    for (Index block = 0; block < plane_.blocks(job_->result_extent); ++block) {
      plane_.contract(block, block_points, bands);
      for (Index row = 0, rows = job_->result_extent[1]; row < rows; ++row)
        points[(row * pitch) + block] = block_points[row];
    }
  }

 private:
  struct Strip {
    Index element;
    Index point;
    int width;
    int columns;
  };

  static Index strips_per_row(const Extent& extent) {
    return ceil_div<Index>(Plane<T>::blocks(extent), strip_columns<T>);
  }
  [[nodiscard]] Point<T>* plane_at(Index index, Index member) const {
    return points_ + (((index * job_->group) + member) * plane_pitch_);
  }
  [[nodiscard]] Point<T>* scratch() const {
    return plane_at(planes(), 0) + (omp_get_thread_num() * scratch_points_);
  }
  [[nodiscard]] PaddedColumn<T> column(int c) const {
    return {deep_, job_->extent[0], scratch() + (c * column_pitch_),
            scratch() + ((strip_columns<T> + c) * column_pitch_)};
  }

  [[nodiscard]] Strip locate(const Extent& extent, Index strip) const {
    const Index row = strip / strips_per_row(extent);
    const Index block = strip % strips_per_row(extent) * strip_columns<T>;
    const int width = width_from<T>(extent, block, strip_columns<T>);
    return {.element = (row * extent[2]) + (block * plane_.lanes),
            .point = (row * row_pitch_) + block,
            .width = width,
            .columns = ceil_div(width, plane_.lanes)};
  }

  [[nodiscard]] bool outgrows_cache() const {
    constexpr Index cache_bytes = Index{48} << 20;
    return job_->group * planes() * plane_pitch_ * Index{sizeof(Point<T>)} > cache_bytes;
  }

  template <bool prefetches, class Move>
  void exchange(const Strip where, Index member, const Move& move) const {
    const Index plane_step = job_->group * plane_pitch_;
    const Index pitch = column_pitch_;
    const int size = deep_.size;
    Point<T>* in_planes = plane_at(0, member) + where.point;
    for (int shift = 0; shift < deep_.shifts; ++shift) {
      Point<T>* in_columns = column(0).half(shift);
      for (int i = 0; i < size; ++i, in_planes += plane_step) {
        if (prefetches) prefetch(in_planes + (prefetch_rows * plane_step), where.columns * sizeof(Point<T>));
        for (int c = 0; c < where.columns; ++c) move(in_planes[c], in_columns[(c * pitch) + i]);
      }
    }
  }

  const fft::Convolve<T>* job_;
  Plane<T> plane_;
  fft::Passes<T> deep_;
  Index row_pitch_;
  Index plane_pitch_;
  Index column_pitch_;
  Index scratch_points_;
  Point<T>* points_;
};

template <class T>
void convolve_volumes(const Context& context, const fft::Convolve<T>& job) {
  const Volumes<T> volumes(context, job);
  in_parallel(context, 8 * job.group * volume(job.extent), [&] {
    for (Index first = 0; first < job.slices(); first += job.group) {
      const Index members = min(job.group, job.slices() - first);
#pragma omp for schedule(dynamic, 2)
      for (Index strip = 0; strip < volumes.strips(job.extent); ++strip) {
        for (Index member = 0; member < members; ++member) volumes.expand(strip, first + member, member);
      }
#pragma omp for schedule(dynamic, 2)
      for (Index plane = 0; plane < volumes.planes(); ++plane) {
        for (Index member = 0; member < members; ++member) volumes.convolve(plane, member, members);
      }
#pragma omp for schedule(dynamic, 2)
      for (Index strip = 0; strip < volumes.strips(job.result_extent); ++strip) {
        for (Index member = 0; member < members; ++member) volumes.contract(strip, first + member, member);
      }
    }
  });
}

template <class T>
void execute(const Context& context, const fft::Convolve<T>& job) {
  if (job.axes[0].size == 1) {
    convolve_planes(context, job);
  } else {
    convolve_volumes(context, job);
  }
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::Convolve<float>)
LANEWISE_EXPORT_KERNEL(fft::Convolve<double>)

}  // namespace lanewise
