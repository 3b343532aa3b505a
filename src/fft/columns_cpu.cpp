#include "fft/columns_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {
namespace {

template <int radix, fft::Sign sign, class T>
[[gnu::noinline]] void run_pass(const fft::Passes<T>& passes, int span, int first_twiddle, Point<T>* column,
                                int length) {
  const fft::Pass pass{.radix = radix, .span = span, .first_twiddle = first_twiddle};
  Point<T>* const end = column + length;
  if (span == 1) {
    for (; column < end; column += radix) fft::innermost_step<radix, sign, Lane<T>>({column, 1});
    return;
  }
  for (; column < end; column += radix * span) {
    for (int i = 0; i < span; ++i)
      fft::step<radix, sign, Lane<T>>({column + i, span}, passes.twiddles_of(pass, i));
  }
}

}  // namespace

template <class T, fft::Sign sign>
void run_passes(const fft::Passes<T>& passes, int first, int end, Point<T>* column, int length) {
  // Each block of a long column goes through its remaining passes while it is in the first cache.
  constexpr int cached_points = (std::size_t{32} << 10) / sizeof(Point<T>);
  if (length > cached_points && end - first > 1) {
    const int block = passes.list[first].radix * passes.list[first].span;
    if (length > block) {
      const int piece = max(1, cached_points / block) * block;
      for (int at = 0; at < length; at += piece)
        run_passes<T, sign>(passes, first, end, column + at, min(piece, length - at));
    } else if (sign == fft::Sign::minus) {
      run_passes<T, sign>(passes, first, first + 1, column, length);
      run_passes<T, sign>(passes, first + 1, end, column, length);
    } else {
      run_passes<T, sign>(passes, first + 1, end, column, length);
      run_passes<T, sign>(passes, first, first + 1, column, length);
    }
    return;
  }
  for (int done = 0; done < end - first; ++done) {
    const fft::Pass& pass = passes.list[sign == fft::Sign::minus ? first + done : end - 1 - done];
    fft::with_radix(pass.radix, [&](auto radix) {
      run_pass<radix, sign>(passes, pass.span, pass.first_twiddle, column, length);
    });
  }
}

template void run_passes<float, fft::Sign::minus>(const fft::Passes<float>&, int, int, Point<float>*, int);
template void run_passes<double, fft::Sign::minus>(const fft::Passes<double>&, int, int, Point<double>*, int);
template void run_passes<float, fft::Sign::plus>(const fft::Passes<float>&, int, int, Point<float>*, int);
template void run_passes<double, fft::Sign::plus>(const fft::Passes<double>&, int, int, Point<double>*, int);

}  // namespace lanewise::LANEWISE_TARGET
