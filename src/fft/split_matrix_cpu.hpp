// The complex transform of one contiguous line by a `SplitPlan`.
#pragma once

#include "fft/columns_cpu.hpp"
#include "fft/split_plan.hpp"
#include "fft/workers.hpp"
#include "lanes/shuffle_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Complex numbers in a row, whose real and imaginary parts are multiplied by `factors` as they are moved.
template <class T>
struct ScaledLine {
  T* data;
  Index scalars;
  Complex<std::remove_const_t<T>> factors;
};

template <class T>
class SplitMatrix {
 public:
  /// `strips` has room for a strip of the first stage on each thread.
  SplitMatrix(const fft::SplitPlan<T>& plan, int threads, Point<T>* matrix, Point<T>* strips)
      : plan_(&plan), threads_(threads), matrix_(matrix), strips_(strips) {}

  /// `in` may be `out`.
  void transform(const ScaledLine<const T>& in, const ScaledLine<T>& out) const {
    if (!plan_->convolves()) {
      open<false>(in);
      close(out);
      return;
    }
    open<true>(in);
    for_each_strip(plan_->second, [&](int first, int count) {
      const auto* spectrum = reinterpret_cast<const Point<T>*>(plan_->spectrum.data());
      for (Index group = first; group < first + count; ++group) {
        transform_column(plan_->second.radices.passes(), spectrum + (group * plan_->second.pitch),
                         matrix_column(group));
      }
    });
    unopen(out);
  }

  void leave_spectrum(const ScaledLine<const T>& in) const {
    open<false>(in);
    for (int group = 0; group < plan_->second.groups; ++group)
      run_stage<fft::Sign::minus>(plan_->second, matrix_column(group));
  }

 private:
  static constexpr int lanes = lane_count<T>;
  using Square = std::array<Lane<T>, lanes>;

  [[nodiscard]] Point<T>* matrix_column(Index group) const { return matrix_ + (group * plan_->second.pitch); }
  [[nodiscard]] Point<T>* my_strip() const {
    return threads_ == 1 ? strips_
                         : strips_ + (omp_get_thread_num() * plan_->first.strip * plan_->first.pitch);
  }

  template <class Body>
  LANEWISE_INLINE void for_each_strip(const fft::SplitStage<T>& stage, const Body& body) const {
    fft::share_out(threads_, stage.groups, [&](Index first, Index end) {
      for (; first < end; first += stage.strip)
        body(static_cast<int>(first), static_cast<int>(min<Index>(stage.strip, end - first)));
    });
  }

  template <fft::Sign sign>
  static void run_stage(const fft::SplitStage<T>& stage, Point<T>* column) {
    const fft::Passes<T>& passes = stage.radices.passes();
    run_passes<T, sign>(passes, 0, passes.count, column, passes.size);
  }

  /// The first stage, from the line into the transposed matrix.
  template <bool chirped>
  void open(const ScaledLine<const T>& in) const {
    const fft::SplitStage<T>& stage = plan_->first;
    for_each_strip(stage, [&](int first, int count) {
      Point<T>* strip = my_strip();
      read<chirped>(in, first, count, strip);
      for (int c = 0; c < count; ++c) {
        Point<T>* column = strip + (c * stage.pitch);
        clear(column + stage.pitch - 1, column + stage.pitch);
        run_stage<fft::Sign::minus>(stage, column);
        exchange<true>(first + c, column);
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
      write<true>(out, stage, plan_->second.length, first, count, strip);
    });
  }

  /// The second stage, from the transposed matrix into the line.
  void close(const ScaledLine<T>& out) const {
    const fft::SplitStage<T>& stage = plan_->second;
    for_each_strip(stage, [&](int first, int count) {
      for (int c = 0; c < count; ++c) run_stage<fft::Sign::minus>(stage, matrix_column(first + c));
      write<false>(out, stage, plan_->first.length, first, count, matrix_column(first));
    });
  }

  /// Lanes past the last column take elements of the next row, and their results are never stored.
  template <bool chirped>
  void read(const ScaledLine<const T> in, int first, int count, Point<T>* strip) const {
    const int rows = plan_->first.length;
    const Index width = plan_->second.length;
    const Index pitch = plan_->first.pitch;
    const T* const chirp_re = plan_->chirp.re();
    const T* const chirp_im = plan_->chirp.im();
    const bool prefetches = !plan_->all_twiddles;
    Index start = Index{first} * lanes;
    for (int row = 0; row < rows; ++row, start += width) {
      if (prefetches) prefetch(in.data + (2 * (start + (prefetch_rows * width))), count * sizeof(Point<T>));
      for (Index c = 0, at = start; c < count; ++c, at += lanes) {
        Point<T> value = load_pairs(in.data + (2 * at), in.scalars - (2 * at));
        value.im = value.im * in.factors.im;
        if (chirped && 2 * at < in.scalars)
          value = value * Point<T>{load(chirp_re + at), load(chirp_im + at)};
        strip[(c * pitch) + row] = value;
      }
    }
  }

  /// Columns of a convolution are in order, and the others as their passes left them.
  template <bool chirped>
  void write(const ScaledLine<T> out, const fft::SplitStage<T>& stage, Index width, int first, int count,
             const Point<T>* strip) const {
    const Index pitch = stage.pitch;
    const int* const positions = stage.positions.data();
    const T* const chirp_re = plan_->chirp.re();
    const T* const chirp_im = plan_->chirp.im();
    const bool prefetches = !plan_->all_twiddles;
    Index start = Index{first} * lanes;
    const Index row_scalars = 2 * min(width - start, Index{count} * lanes);
    for (int row = 0; 2 * start < out.scalars; ++row, start += width) {
      if (prefetches) prefetch(out.data + (2 * (start + (prefetch_rows * width))), count * sizeof(Point<T>));
      const Point<T>* point = strip + (chirped ? row : positions[row]);
      Index at = start;
      for (Index left = min(row_scalars, out.scalars - (2 * start)); left > 0;
           left -= 2 * lanes, at += lanes, point += pitch) {
        const Point<T> value = chirped ? *point * Point<T>{load(chirp_re + at), load(chirp_im + at)} : *point;
        store_pairs(out.data + (2 * at), {value.re * out.factors.re, value.im * out.factors.im}, left);
      }
    }
  }

  /// Twiddles a column of the first stage and transposes it into the matrix, or does the adjoint.
  template <bool forward>
  void exchange(int group, Point<T>* column) const {
    const fft::SplitPlan<T>& plan = *plan_;
    const int squares = plan.second.groups;
    const auto* twiddles = reinterpret_cast<const Point<T>*>(plan.twiddles.data());
    const int* positions = plan.first.positions.data();
    const Index offset = Index{group} * lanes;
    if (plan.all_twiddles) {
      twiddles += offset * squares;
      for (int s = 0; s < squares; ++s, positions += lanes, twiddles += lanes) {
        exchange_square<forward>(column, positions, matrix_column(s) + offset,
                                 [&](int k) { return twiddles[k]; });
      }
      return;
    }
    std::array<double, lanes> near_re{};
    std::array<double, lanes> near_im{};
    for (int k = 0; k < min(lanes, plan.first.length); ++k) {
      near_re[k] = plan.roots[k * offset].re;
      near_im[k] = plan.roots[k * offset].im;
    }
    for (int s = 0; s < squares; ++s, positions += lanes, twiddles += lanes) {
      const Complex<double> far = plan.roots[s * offset * lanes];
      std::array<T, lanes> re;
      std::array<T, lanes> im;
#pragma omp simd
      for (int k = 0; k < lanes; ++k) {
        re[k] = static_cast<T>((near_re[k] * far.re) - (near_im[k] * far.im));
        im[k] = static_cast<T>((near_re[k] * far.im) + (near_im[k] * far.re));
      }
      exchange_square<forward>(column, positions, matrix_column(s) + offset,
                               [&](int k) { return twiddles[k] * Complex<T>{re[k], im[k]}; });
    }
  }

  template <bool forward, class Twiddle>
  LANEWISE_INLINE static void exchange_square(Point<T>* column, const int* positions, Point<T>* square,
                                              const Twiddle& twiddle) {
    Square re;
    Square im;
    LANEWISE_UNROLL
    for (int k = 0; k < lanes; ++k) {
      const Point<T> value = forward ? column[positions[k]] * twiddle(k) : square[k];
      re[k] = value.re;
      im[k] = value.im;
    }
    transpose(re);
    if constexpr (forward) {
      LANEWISE_UNROLL
      for (int k = 0; k < lanes; ++k) square[k].re = re[k];
    }
    transpose(im);
    LANEWISE_UNROLL
    for (int k = 0; k < lanes; ++k) {
      if constexpr (forward) {
        square[k].im = im[k];
      } else {
        column[positions[k]] = times_conj(Point<T>{re[k], im[k]}, twiddle(k));
      }
    }
  }

  const fft::SplitPlan<T>* plan_;
  int threads_;
  Point<T>* matrix_;
  Point<T>* strips_;
};

}  // namespace lanewise::LANEWISE_TARGET
