// The steps of a convolution along the strided axes. The number of columns is a multiple of every block's.
#include "fft/padded_line.cuh"

namespace lanewise::cuda {
namespace {

/// This thread's points in an array of `length` rows. Rows past it are zeros.
template <class Lines, class T>
__device__ typename Lines::Points load_points(const Complex<T>* first, int length, Index columns) {
  first += (Lines::point() * columns) + Lines::line();
  typename Lines::Points x;
#pragma unroll
  for (int j = 0; j < Lines::first; ++j) {
    x[j] = Lines::point() + (j * Lines::span) < length ? first[j * Lines::span * columns] : Complex<T>{};
  }
  return x;
}

template <class Lines, class T>
__device__ void store_points(Complex<T>* first, int length, Index columns, const typename Lines::Points& x) {
  first += (Lines::point() * columns) + Lines::line();
#pragma unroll
  for (int j = 0; j < Lines::first; ++j) {
    if (Lines::point() + (j * Lines::span) < length) first[j * Lines::span * columns] = x[j];
  }
}

/// Where this block's columns start, in an array of `length` rows.
template <class Lines, class T>
__device__ Index block_offset(const ColumnStep<T>& step, int length) {
  const auto strips = static_cast<unsigned>(step.columns / Lines::lines);
  return (Index{blockIdx.x / strips} * length * step.columns) + (blockIdx.x % strips * Lines::lines);
}

template <class Lines, class T>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    expand_kernel(const __grid_constant__ ColumnStep<T> step) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  lines.open(load_points<Lines>(step.in + block_offset<Lines>(step, step.length), step.length, step.columns));
  Complex<T>* out = step.out + block_offset<Lines>(step, Lines::size * step.passes.shifts);
  lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
    auto spectrum = fft::read_legs<Lines::last>(legs);
    fft::dft<Lines::last, fft::Sign::minus>(spectrum);
    fft::write_legs<Lines::last, T>(
        {out + (b * Lines::last * step.columns) + line, static_cast<int>(step.columns)}, spectrum);
  });
}

template <class Lines, class T>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    contract_kernel(const __grid_constant__ ColumnStep<T> step) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  auto* in = const_cast<Complex<T>*>(step.in) + block_offset<Lines>(step, Lines::size * step.passes.shifts);
  lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
    auto spectrum = fft::read_legs<Lines::last, T>(
        {in + (b * Lines::last * step.columns) + line, static_cast<int>(step.columns)});
    fft::dft<Lines::last, fft::Sign::plus>(spectrum);
    fft::write_legs<Lines::last>(legs, spectrum);
  });
  store_points<Lines>(step.out + block_offset<Lines>(step, step.length), step.length, step.columns,
                      lines.close());
}

/// Slices vary fastest from block to block, so they find the spectrum in the L2 cache.
template <class Lines, class T, class Factor>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    convolve_kernel(const __grid_constant__ ColumnStep<T> step) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  const auto slices = static_cast<unsigned>(step.outer);
  const Index column = Index{blockIdx.x / slices} * Lines::lines;
  const Index slice = blockIdx.x % slices;
  lines.open(
      load_points<Lines>(step.in + (slice * step.length * step.columns) + column, step.length, step.columns));
  lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
    const Factor* __restrict__ first =
        reinterpret_cast<const Factor*>(step.spectrum) + (b * Lines::last * step.columns) + column + line;
    std::array<Factor, Lines::last> spectrum;
#pragma unroll
    for (int k = 0; k < Lines::last; ++k) spectrum[k] = first[k * step.columns];
    fft::filter<Lines::last>(legs, spectrum);
  });
  store_points<Lines>(step.out + (slice * step.result_length * step.columns) + column, step.result_length,
                      step.columns, lines.close());
}

template <class Lines, class T>
LaunchShape column_shape(const ColumnStep<T>& step) {
  return shape_for<Lines>(static_cast<unsigned>(step.outer * step.columns / Lines::lines));
}

template <class T, class Index>
using Columns = PaddedLines<T, Index::value, Walk::across>;

}  // namespace

template <class T>
void expand_columns(const Context& context, const ColumnStep<T>& step) {
  with_line_index<T>(step.passes.size, [&](auto index) {
    using Lines = Columns<T, decltype(index)>;
    launch<expand_kernel<Lines, T>>(context, column_shape<Lines>(step), step);
  });
}

template <class T>
void contract_columns(const Context& context, const ColumnStep<T>& step) {
  with_line_index<T>(step.passes.size, [&](auto index) {
    using Lines = Columns<T, decltype(index)>;
    launch<contract_kernel<Lines, T>>(context, column_shape<Lines>(step), step);
  });
}

template <class T>
void convolve_columns(const Context& context, const ColumnStep<T>& step) {
  with_line_index<T>(step.passes.size, [&](auto index) {
    using Lines = Columns<T, decltype(index)>;
    if (step.complex_spectrum) {
      launch<convolve_kernel<Lines, T, Complex<T>>>(context, column_shape<Lines>(step), step);
    } else {
      launch<convolve_kernel<Lines, T, T>>(context, column_shape<Lines>(step), step);
    }
  });
}

template void expand_columns(const Context&, const ColumnStep<float>&);
template void expand_columns(const Context&, const ColumnStep<double>&);
template void contract_columns(const Context&, const ColumnStep<float>&);
template void contract_columns(const Context&, const ColumnStep<double>&);
template void convolve_columns(const Context&, const ColumnStep<float>&);
template void convolve_columns(const Context&, const ColumnStep<double>&);

}  // namespace lanewise::cuda
