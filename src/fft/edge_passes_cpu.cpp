#include "fft/edge_passes_cpu.hpp"

#include "lanes/shuffle_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {
namespace {

template <int radix, class T>
LANEWISE_INLINE void prefetch_legs(const T* first, Index step) {
  LANEWISE_UNROLL
  for (int j = 0; j < radix; ++j, first += step) prefetch(first, sizeof(Point<T>));
}

template <int radix, class T>
[[gnu::noinline]] void read_butterflies(const fft::Passes<T>& passes, const Rows<const T> rows, T flip,
                                        Point<T>* columns, Index pitch) {
  const int span = passes.list[0].span;
  const Index leg_step = span * rows.step;
  const Complex<T>* twiddles = passes.twiddles;
  for (int i = 0; i < span; ++i, twiddles += radix) {
    for (int c = 0; c * lane_count<T> < rows.width; ++c) {
      const T* leg = rows.data + (i * rows.step) + (2 * vector_start<T>(c, rows.width));
      if (rows.ahead != 0) prefetch_legs<radix>(leg + rows.ahead, leg_step);
      fft::Legs<Lane<T>, radix> x;
      LANEWISE_UNROLL
      for (int j = 0; j < radix; ++j, leg += leg_step) {
        x[j] = load_pairs(leg);
        x[j].im = x[j].im * flip;
      }
      fft::open<radix, false, Lane<T>, T>(x, {columns + (c * pitch) + i, span}, {twiddles, 1});
    }
  }
}

template <int radix, class T>
[[gnu::noinline]] void write_butterflies(int count, const int* positions, const Point<T>* columns,
                                         Index pitch, Complex<T> factors, const Rows<T> rows) {
  const Index leg_step = count * rows.step;
  for (int i = 0; i < count; ++i) {
    for (int c = 0; c * lane_count<T> < rows.width; ++c) {
      T* leg = rows.data + (i * rows.step) + (2 * vector_start<T>(c, rows.width));
      if (rows.ahead != 0) prefetch_legs<radix>(leg + rows.ahead, leg_step);
      fft::Legs<Lane<T>, radix> x;
      LANEWISE_UNROLL
      for (int j = 0; j < radix; ++j) x[j] = columns[(c * pitch) + positions[i] + j];
      fft::dft<radix, fft::Sign::minus>(x);
      LANEWISE_UNROLL
      for (int k = 0; k < radix; ++k, leg += leg_step)
        store_pairs(leg, {x[k].re * factors.re, x[k].im * factors.im});
    }
  }
}

}  // namespace

template <class T>
void read_pass(const fft::Passes<T>& passes, const Rows<const T>& rows, T flip, Point<T>* columns,
               Index pitch) {
  fft::with_radix(passes.list[0].radix,
                  [&](auto radix) { read_butterflies<radix>(passes, rows, flip, columns, pitch); });
}

template <class T>
void write_pass(const fft::Passes<T>& passes, const int* positions, const Point<T>* columns, Index pitch,
                Complex<T> factors, const Rows<T>& rows) {
  fft::with_radix(passes.list[passes.count - 1].radix, [&](auto radix) {
    write_butterflies<radix>(passes.size / radix, positions, columns, pitch, factors, rows);
  });
}

template void read_pass(const fft::Passes<float>&, const Rows<const float>&, float, Point<float>*, Index);
template void read_pass(const fft::Passes<double>&, const Rows<const double>&, double, Point<double>*, Index);
template void write_pass(const fft::Passes<float>&, const int*, const Point<float>*, Index, Complex<float>,
                         const Rows<float>&);
template void write_pass(const fft::Passes<double>&, const int*, const Point<double>*, Index, Complex<double>,
                         const Rows<double>&);

}  // namespace lanewise::LANEWISE_TARGET
