// The steps of a convolution along the strided axes. The number of columns is a multiple of every block's.
#include "fft/padded_line.cuh"

namespace lanewise::cuda {
namespace {

/// This thread's rows of the block's columns.
template <class Lines, class Element>
__device__ Rows<Element> own_rows(Element* block, Index columns) {
  return Rows<Element>(block + Lines::line(), columns).from(Lines::point());
}

template <class Lines, class T>
__device__ void store_points(Complex<T>* block, int length, Index columns, const typename Lines::Points& x) {
  const auto rows = own_rows<Lines>(block, columns);
  Lines::for_each_point(length, [&](int j, bool inside) {
    if (inside) rows[j * Lines::span] = x[j];
  });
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
  lines.open(Lines::load(own_rows<Lines>(step.in + block_offset<Lines>(step, step.length), step.columns),
                         step.length));
  const Rows out(step.out + block_offset<Lines>(step, Lines::size * step.passes.shifts) + Lines::line(),
                 step.columns);
  lines.for_each_last(
      [&](int /*line*/, int b, Strided<Complex<T>> legs) { Lines::finish(legs, out.from(b * Lines::last)); });
}

template <class Lines, class T>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    contract_kernel(const __grid_constant__ ColumnStep<T> step) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  const Rows in(step.in + block_offset<Lines>(step, Lines::size * step.passes.shifts) + Lines::line(),
                step.columns);
  lines.for_each_last(
      [&](int /*line*/, int b, Strided<Complex<T>> legs) { Lines::resume(legs, in.from(b * Lines::last)); });
  store_points<Lines>(step.out + block_offset<Lines>(step, step.length), step.length, step.columns,
                      lines.close());
}

/// Slices vary fastest from block to block, so they find the spectrum in the L2 cache.
template <class Lines, class T, class Factor>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    convolve_kernel(const __grid_constant__ ColumnStep<T> step) {
  const Lines lines(step.passes);
  const auto slices = static_cast<unsigned>(step.outer);
  const Index column = Index{blockIdx.x / slices} * Lines::lines;
  const Index slice = blockIdx.x % slices;
  const Rows spectrum(reinterpret_cast<const Factor*>(step.spectrum) + column + Lines::line(), step.columns);
  if (!step.await()) return;

  lines.open(Lines::load(
      own_rows<Lines>(step.in + (slice * step.length * step.columns) + column, step.columns), step.length));
  lines.for_each_last([&](int /*line*/, int b, Strided<Complex<T>> legs) {
    fft::filter<Lines::last>(legs, spectrum.from(b * Lines::last).template read<Lines::last>());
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
