// The zero-padded transform of one column, and its adjoint, as the halves of a convolution.
#pragma once

#include "fft/columns_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// The unshifted half of the spectrum takes the place of the data, and the shifted half goes to `shifted`.
template <class T>
class PaddedColumn {
 public:
  PaddedColumn(const fft::Passes<T>& passes, Index length, Point<T>* data, Point<T>* shifted)
      : passes_(&passes), length_(length), halves_{data, shifted} {}

  [[nodiscard]] Point<T>* half(int shift) const { return halves_[shift]; }

  void expand() const {
    open();
    for (int shift = 0; shift < passes_->shifts; ++shift)
      inner_passes<fft::Sign::minus>(shift, passes_->count);
  }

  void contract() const {
    for (int shift = 0; shift < passes_->shifts; ++shift)
      inner_passes<fft::Sign::plus>(shift, passes_->count);
    close();
  }

  /// `expand`, the product with `spectrum`, and `contract`.
  template <class Factor>
  void convolve(const Factor* spectrum) const {
    open();
    for (int shift = 0; shift < passes_->shifts; ++shift) {
      inner_passes<fft::Sign::minus>(shift, passes_->count - 1);
      fft::with_radix(passes_->list[passes_->count - 1].radix, [&](auto radix) {
        filter<radix>(half(shift), passes_->size, spectrum + (shift * passes_->size));
      });
      inner_passes<fft::Sign::plus>(shift, passes_->count - 1);
    }
    close();
  }

 private:
  template <fft::Sign sign>
  void inner_passes(int shift, int end) const {
    run_passes<T, sign>(*passes_, 1, end, half(shift), passes_->size);
  }

  template <int radix, class Factor>
  [[gnu::noinline]] static void filter(Point<T>* column, int length, const Factor* spectrum) {
    for (int at = 0; at < length; at += radix) fft::filter<radix, Lane<T>>({column + at, 1}, spectrum + at);
  }

  template <int radix>
  [[gnu::noinline]] static void open_both(const fft::Passes<T>& passes, Point<T>* data, Point<T>* shifted) {
    const fft::Pass pass{.radix = radix, .span = passes.list[0].span, .first_twiddle = 0};
    for (int i = 0; i < pass.span; ++i) {
      const Strided<Point<T>> legs{data + i, pass.span};
      fft::open<radix, true>(fft::read_legs<radix>(legs), {shifted + i, pass.span},
                             passes.twiddles_of(pass, i, 1));
      fft::step<radix, fft::Sign::minus>(legs, passes.twiddles_of(pass, i));
    }
  }

  template <int radix>
  [[gnu::noinline]] static void close_both(const fft::Passes<T>& passes, Point<T>* data, Point<T>* shifted) {
    const fft::Pass pass{.radix = radix, .span = passes.list[0].span, .first_twiddle = 0};
    for (int i = 0; i < pass.span; ++i) {
      const Strided<Point<T>> legs{data + i, pass.span};
      fft::step<radix, fft::Sign::plus>(legs, passes.twiddles_of(pass, i));
      const auto rest =
          fft::close<radix, true, Lane<T>>({shifted + i, pass.span}, passes.twiddles_of(pass, i, 1));
      LANEWISE_UNROLL
      for (int j = 0; j < radix; ++j) legs[j] += rest[j];
    }
  }

  void open() const {
    clear(half(0) + length_, half(0) + passes_->size);
    if (passes_->shifts == 1) {
      run_passes<T, fft::Sign::minus>(*passes_, 0, 1, half(0), passes_->size);
    } else {
      with_constant<2, 4, 8>(passes_->list[0].radix,
                             [&](auto radix) { open_both<radix>(*passes_, half(0), half(1)); });
    }
  }

  void close() const {
    if (passes_->shifts == 1) {
      run_passes<T, fft::Sign::plus>(*passes_, 0, 1, half(0), passes_->size);
    } else {
      with_constant<2, 4, 8>(passes_->list[0].radix,
                             [&](auto radix) { close_both<radix>(*passes_, half(0), half(1)); });
    }
  }

  const fft::Passes<T>* passes_;
  Index length_;
  std::array<Point<T>*, 2> halves_;
};

}  // namespace lanewise::LANEWISE_TARGET
