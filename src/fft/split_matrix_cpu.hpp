// The complex transform of one contiguous line by a `SplitPlan`.
#pragma once

#include "fft/edge_passes_cpu.hpp"
#include "fft/split_squares_cpu.hpp"
#include "fft/workers.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Complex numbers in a row, whose real and imaginary parts are multiplied by `factors` as they are moved.
template <class T>
struct ScaledLine {
  T* data;
  Index scalars;
  Complex<std::remove_const_t<T>> factors;
  /// The distance to a line that is worth prefetching, or 0.
  Index ahead = 0;
};

template <class T>
class SplitMatrix {
 public:
  /// `strips` has room for a strip on each thread. With no `matrix`, the output stands in for it.
  SplitMatrix(const fft::SplitPlan<T>& plan, int threads, T* matrix, T* strips)
      : plan_(&plan), threads_(threads), matrix_(reinterpret_cast<Point<T>*>(matrix)), strips_(strips) {}

  /// `in` may be `out`.
  void transform(const ScaledLine<const T>& in, const ScaledLine<T>& out) const {
    if (plan_->convolves()) {
      convolve(in, out);
    } else if (matrix_ == nullptr) {
      open<false>(in, out.data);
      close_in_place(out);
    } else if (plan_->first.width == lanes && is_whole(out)) {
      transform_narrow(in, out);
    } else {
      open<false>(in);
      close(out);
    }
  }

  void leave_spectrum(const ScaledLine<const T>& in) const {
    open<false>(in);
    for (int group = 0; group < plan_->second.groups; ++group)
      run_stage<fft::Sign::minus>(plan_->second, matrix_column(group));
  }

 private:
  static constexpr int lanes = lane_count<T>;

  [[nodiscard]] Point<T>* matrix_column(Index group) const { return matrix_ + (group * plan_->second.pitch); }
  [[nodiscard]] Point<T>* my_strip() const {
    return reinterpret_cast<Point<T>*>(strips_ +
                                       (threads_ == 1 ? 0 : omp_get_thread_num() * plan_->strip_size()));
  }

  template <class E>
  [[nodiscard]] bool is_whole(const ScaledLine<E>& line) const {
    return line.scalars == 2 * Index{plan_->first.length} * plan_->first.width;
  }

  /// The last two groups may overlap, so they go in one strip.
  template <class Body>
  LANEWISE_INLINE void for_each_strip(const fft::SplitStage<T>& stage, const Body& body) const {
    const Index whole = max(1, stage.width / lanes);
    fft::share_out(threads_, whole, [&](Index first, Index end) {
      if (end == whole) end = stage.groups;
      while (first < end) {
        Index count = min<Index>(stage.strip, end - first);
        if (first + count == whole && end > whole) --count;
        body(static_cast<int>(first), static_cast<int>(count));
        first += count;
      }
    });
  }

  /// Prefetches the next rows of a large matrix, and the next line in place of a small one.
  template <class E>
  [[nodiscard]] Rows<E> rows_of(const ScaledLine<E>& line, const fft::SplitStage<T>& stage, int first,
                                int count) const {
    const Index step = 2 * Index{stage.width};
    return {.data = line.data + (2 * Index{first} * lanes),
            .step = step,
            .width = min(count * lanes, stage.width - (first * lanes)),
            .ahead = plan_->all_twiddles ? line.ahead : step};
  }

  /// Leaves out `done` passes at the start and `later` at the end.
  template <fft::Sign sign>
  static void run_stage(const fft::SplitStage<T>& stage, Point<T>* column, int done = 0, int later = 0) {
    const fft::Passes<T>& passes = stage.radices.passes();
    if (done + later < passes.count)
      run_passes<T, sign>(passes, done, passes.count - later, column, passes.size);
  }

  /// Fills a strip of the first stage, and returns how many passes that included.
  template <bool chirped>
  int fill(const ScaledLine<const T>& in, int first, int count, Point<T>* strip) const {
    const fft::SplitStage<T>& stage = plan_->first;
    if (chirped || stage.width < lanes || stage.length == 1 || !is_whole(in)) {
      read<chirped>(in, first, count, strip);
      return 0;
    }
    read_pass(stage.radices.passes(), rows_of(in, stage, first, count), in.factors.im, strip, stage.pitch);
    return 1;
  }

  /// With one vector across, each square is all of its second stage, and needs no matrix.
  void transform_narrow(const ScaledLine<const T>& in, const ScaledLine<T> out) const {
    const fft::SplitStage<T>& stage = plan_->first;
    auto* const column = reinterpret_cast<Point<T>*>(strips_);
    clear(column + stage.pitch - 1, column + stage.pitch);
    run_stage<fft::Sign::minus>(stage, column, fill<false>(in, 0, 1, column));
    const auto* twiddles = reinterpret_cast<const Point<T>*>(plan_->twiddles.data());
    const int* positions = stage.positions.data();
    const Index rows = stage.length;
    for (Index s = 0; s * lanes < rows; ++s) {
      const Index start = max<Index>(0, vector_start<T>(s, rows));
      if (out.ahead != 0) prefetch(out.data + out.ahead + (2 * start * lanes), lanes * sizeof(Point<T>));
      fft::Legs<Lane<T>, lanes> x;
      exchange_square<true>(column, positions + start, x.data(), [&](int k) { return twiddles[start + k]; });
      fft::dft<lanes, fft::Sign::minus>(x);
      T* leg = out.data + (2 * start);
      const auto store_legs = [&](Index scalars) __attribute__((always_inline)) {
        LANEWISE_UNROLL
        for (int k = 0; k < lanes; ++k, leg += 2 * rows)
          store_pairs(leg, {x[k].re * out.factors.re, x[k].im * out.factors.im}, scalars);
      };
      if (rows >= lanes) {
        store_legs(2 * lanes);
      } else {
        store_legs(2 * rows);
      }
    }
  }

  void convolve(const ScaledLine<const T>& in, const ScaledLine<T>& out) const {
    const fft::SplitStage<T>& stage = plan_->second;
    const auto* spectrum = reinterpret_cast<const Point<T>*>(plan_->spectrum.data());
    open<true>(in);
    for_each_strip(stage, [&](int first, int count) {
      for (Index group = first; group < first + count; ++group)
        transform_column(stage.radices.passes(), spectrum + (group * stage.pitch), matrix_column(group));
    });
    unopen(out);
  }

  /// The first stage, from the line into the transposed matrix, or into `rows` of complex numbers.
  template <bool chirped>
  void open(const ScaledLine<const T>& in, T* rows = nullptr) const {
    const fft::SplitStage<T>& stage = plan_->first;
    for_each_strip(stage, [&](int first, int count) {
      Point<T>* strip = my_strip();
      const int done = fill<chirped>(in, first, count, strip);
      for (int c = 0; c < count; ++c) {
        Point<T>* column = strip + (c * stage.pitch);
        clear(column + stage.pitch - 1, column + stage.pitch);
        run_stage<fft::Sign::minus>(stage, column, done);
        if (rows == nullptr) {
          exchange<true>(first + c, column);
        } else {
          transpose_into(rows, first + c, column);
        }
      }
    });
  }

  /// The adjoint of `open<true>`, but for the chirp.
  void unopen(const ScaledLine<T>& out) const {
    const fft::SplitStage<T>& stage = plan_->first;
    for_each_strip(stage, [&](int first, int count) {
      Point<T>* strip = my_strip();
      for (int c = 0; c < count; ++c) {
        exchange<false>(first + c, strip + (c * stage.pitch));
        run_stage<fft::Sign::plus>(stage, strip + (c * stage.pitch));
      }
      write<true>(out, stage, first, count, strip);
    });
  }

  /// The second stage, from the transposed matrix into the line.
  void close(const ScaledLine<T>& out) const {
    const fft::SplitStage<T>& stage = plan_->second;
    const bool fused = stage.width >= lanes && stage.length > 1 && is_whole(out);
    for_each_strip(stage, [&](int first, int count) {
      for (int c = 0; c < count; ++c)
        run_stage<fft::Sign::minus>(stage, matrix_column(first + c), 0, fused ? 1 : 0);
      if (fused) {
        write_pass(stage.radices.passes(), stage.positions.data(), matrix_column(first), stage.pitch,
                   out.factors, rows_of(out, stage, first, count));
      } else {
        write<false>(out, stage, first, count, matrix_column(first));
      }
    });
  }

  void close_in_place(const ScaledLine<T>& out) const {
    const fft::SplitStage<T>& stage = plan_->second;
    for_each_strip(stage, [&](int first, int count) {
      Point<T>* strip = my_strip();
      const Rows<T> rows = rows_of(out, stage, first, count);
      read_pass<T>(stage.radices.passes(), {rows.data, rows.step, rows.width, rows.ahead}, 1, strip,
                   stage.pitch);
      for (int c = 0; c < count; ++c) run_stage<fft::Sign::minus>(stage, strip + (c * stage.pitch), 1, 1);
      write_pass(stage.radices.passes(), stage.positions.data(), strip, stage.pitch, out.factors, rows);
    });
  }

  /// In a matrix narrower than a vector, the spare lanes take elements of the next rows, to no effect.
  template <bool chirped>
  void read(const ScaledLine<const T> in, int first, int count, Point<T>* strip) const {
    const fft::SplitStage<T>& stage = plan_->first;
    const T* const chirp_re = plan_->chirp.re();
    const T* const chirp_im = plan_->chirp.im();
    const auto rows =
        static_cast<int>(min<Index>(stage.length, ceil_div(in.scalars, 2 * Index{stage.width})));
    for_each_vector(stage, rows, first, count, in.data, [=](int row, Index column, Index at) {
      Point<T> value = load_pairs(in.data + (2 * at), in.scalars - (2 * at));
      value.im = value.im * in.factors.im;
      if (chirped && 2 * at < in.scalars) value = value * Point<T>{load(chirp_re + at), load(chirp_im + at)};
      strip[column + row] = value;
    });
    for (int c = 0; c < count; ++c)
      clear(strip + (c * stage.pitch) + rows, strip + (c * stage.pitch) + stage.length);
  }

  /// Columns of a convolution are in order, and the others as their passes left them.
  template <bool chirped>
  void write(const ScaledLine<T> out, const fft::SplitStage<T>& stage, int first, int count,
             const Point<T>* strip) const {
    const int* const positions = stage.positions.data();
    const T* const chirp_re = plan_->chirp.re();
    const T* const chirp_im = plan_->chirp.im();
    const Index row_scalars = 2 * Index{stage.width};
    const auto rows = static_cast<int>(ceil_div(out.scalars, row_scalars));
    for_each_vector(stage, rows, first, count, out.data, [=](int row, Index column, Index at) {
      if (2 * at >= out.scalars) return;
      const Point<T> value = chirped
                                 ? strip[column + row] * Point<T>{load(chirp_re + at), load(chirp_im + at)}
                                 : strip[column + positions[row]];
      store_pairs(out.data + (2 * at), {value.re * out.factors.re, value.im * out.factors.im},
                  min(row_scalars, out.scalars - (2 * at)));
    });
  }

  /// Calls `visit(row, column, at)` with the offset of a column in its strip, and of its vector in the line.
  template <class Visit>
  LANEWISE_INLINE void for_each_vector(const fft::SplitStage<T>& stage, int rows, int first, int count,
                                       const T* line, const Visit& visit) const {
    const Index width = stage.width;
    const Index pitch = stage.pitch;
    const Index last_start = max<Index>(0, width - lanes);
    const int batch = plan_->all_twiddles ? rows : 1;
    for (int top = 0; top < rows; top += batch) {
      if (batch == 1)
        prefetch(line + (2 * (((top + prefetch_rows) * width) + (Index{first} * lanes))),
                 count * sizeof(Point<T>));
      for (Index c = 0; c < count; ++c) {
        const Index start = min((first + c) * lanes, last_start);
        for (int row = top; row < top + batch; ++row) visit(row, c * pitch, start + (row * width));
      }
    }
  }

  /// Twiddles a column of the first stage and transposes it into the matrix, or does the adjoint.
  template <bool forward>
  void exchange(int group, Point<T>* column) const {
    const int* positions = plan_->first.positions.data();
    Point<T>* const squares = matrix_ + plan_->first.start(group, lanes);
    const Index pitch = plan_->second.pitch;
    for_each_square(*plan_, group,
                    [=](Index s, Index start, const auto& twiddle) __attribute__((always_inline)) {
                      exchange_square<forward>(column, positions + start, squares + (s * pitch), twiddle);
                    });
  }

  void transpose_into(T* rows, int group, Point<T>* column) const {
    const int* positions = plan_->first.positions.data();
    const Index step = 2 * Index{plan_->first.length};
    rows += plan_->first.start(group, lanes) * step;
    for_each_square(*plan_, group,
                    [=](Index /*s*/, Index start, const auto& twiddle) __attribute__((always_inline)) {
                      fft::Legs<Lane<T>, lanes> square;
                      exchange_square<true>(column, positions + start, square.data(), twiddle);
                      T* row = rows + (2 * start);
                      LANEWISE_UNROLL
                      for (int k = 0; k < lanes; ++k, row += step) {
                        prefetch(row + (4 * lanes), sizeof(Point<T>));
                        store_pairs(row, square[k]);
                      }
                    });
  }

  const fft::SplitPlan<T>* plan_;
  int threads_;
  Point<T>* matrix_;
  T* strips_;
};

}  // namespace lanewise::LANEWISE_TARGET
