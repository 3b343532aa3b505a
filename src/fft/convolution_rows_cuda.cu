// The first and last steps of a convolution, along the contiguous axis.
#include "fft/padded_line.cuh"

namespace lanewise::cuda {
namespace {

/// A block takes a few coils of each of a few rows, so that it can share the image and add up the coils.
struct RowBlock {
  int coil_bits;

  template <class Lines>
  __device__ Index row(int line) const {
    return (Index{blockIdx.x} * (Lines::lines >> coil_bits)) + (line >> coil_bits);
  }
  __device__ int coil(int line) const { return line & ((1 << coil_bits) - 1); }
};

template <class Lines>
RowBlock row_block(int coils) {
  // No more than divide the coils evenly, or lines would idle.
  return RowBlock{std::countr_zero<unsigned>(coils | Lines::lines)};
}

template <class Lines, class T>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    expand_kernel(const __grid_constant__ RowStep<T> step, RowBlock block) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  const int first_coil = static_cast<int>(blockIdx.y) << block.coil_bits;
  const Index row = block.row<Lines>(Lines::line());
  const int available = row < step.rows ? step.length - Lines::point() : 0;
  const Index at = (row * step.length) + Lines::point();

  typename Lines::Points x;
#pragma unroll
  for (int j = 0; j < Lines::first; ++j) {
    x[j] = j * Lines::span < available ? step.in[at + (j * Lines::span)] : Complex<T>{};
  }
  if (step.maps != nullptr) {
    const Complex<T>* map =
        step.maps + ((first_coil + block.coil(Lines::line())) * step.rows * step.length) + at;
#pragma unroll
    for (int j = 0; j < Lines::first; ++j) {
      x[j] = x[j] * (j * Lines::span < available ? map[j * Lines::span] : Complex<T>{});
    }
  }
  lines.open(x);

  const int butterflies = Lines::size / Lines::last * step.passes.shifts;
  lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
    if (block.row<Lines>(line) >= step.rows) return;
    auto spectrum = fft::read_legs<Lines::last>(legs);
    fft::dft<Lines::last, fft::Sign::minus>(spectrum);
    const Index out_row = ((first_coil + block.coil(line)) * step.rows) + block.row<Lines>(line);
    fft::write_legs<Lines::last, T>({step.out + (out_row * butterflies * Lines::last) + b, butterflies},
                                    spectrum);
  });
}

template <class Lines, class T>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    contract_kernel(const __grid_constant__ RowStep<T> step, RowBlock block) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  const int butterflies = Lines::size / Lines::last * step.passes.shifts;
  const int coils_at_once = 1 << block.coil_bits;

  for (int first_coil = 0; first_coil < step.coils; first_coil += coils_at_once) {
    lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
      const Index in_row =
          ((first_coil + block.coil(line)) * step.rows) + min(block.row<Lines>(line), step.rows - 1);
      auto spectrum = fft::read_legs<Lines::last, T>(
          {const_cast<Complex<T>*>(step.in) + (in_row * butterflies * Lines::last) + b, butterflies});
      fft::dft<Lines::last, fft::Sign::plus>(spectrum);
      fft::write_legs<Lines::last>(legs, spectrum);
    });
    typename Lines::Points x = lines.close();

    const Index row = block.row<Lines>(Lines::line());
    if (step.maps != nullptr) {
      const int available = row < step.rows ? step.length - Lines::point() : 0;
      const Complex<T>* map = step.maps +
                              ((((first_coil + block.coil(Lines::line())) * step.rows) + row) * step.length) +
                              Lines::point();
#pragma unroll
      for (int j = 0; j < Lines::first; ++j) {
        x[j] = times_conj(x[j], j * Lines::span < available ? map[j * Lines::span] : Complex<T>{});
      }
    }
    __syncthreads();
    fft::write_legs<Lines::first, T>({Lines::spare(Lines::line()) + Lines::point(), Lines::span}, x);
    __syncthreads();

    // The threads of a row's coils share out its points.
    const int first_line = Lines::line() - block.coil(Lines::line());
    const Complex<T>* so_far = (first_coil == 0 ? step.so_far : step.out) + (row * step.length);
    const T weight = first_coil == 0 ? step.weight : T{1};
    const int first_point = (block.coil(Lines::line()) * Lines::span) + Lines::point();
    const int end = row < step.rows ? step.length : 0;
#pragma unroll
    for (int j = 0; j < Lines::first; ++j) {
      if (const int i = first_point + (j * coils_at_once * Lines::span); i < end)
        x[j] = weight != 0 ? so_far[i] * weight : Complex<T>{};
    }
#pragma unroll
    for (int j = 0; j < Lines::first; ++j) {
      const int i = first_point + (j * coils_at_once * Lines::span);
      if (i >= end) break;
#pragma unroll 1
      for (int coil = 0; coil < coils_at_once; ++coil) x[j] += Lines::spare(first_line + coil)[i];
      step.out[(row * step.length) + i] = x[j];
    }
    __syncthreads();
  }
}

}  // namespace

template <class T>
void expand_rows(const Context& context, const RowStep<T>& step) {
  with_line_index<T>(step.passes.size, [&](auto index) {
    using Lines = PaddedLines<T, decltype(index)::value, Walk::along>;
    const RowBlock block = row_block<Lines>(step.coils);
    const dim3 blocks(blocks_for(step.rows, Lines::lines >> block.coil_bits), step.coils >> block.coil_bits);
    launch<expand_kernel<Lines, T>>(context, shape_for<Lines>(blocks), step, block);
  });
}

template <class T>
void contract_rows(const Context& context, const RowStep<T>& step) {
  with_line_index<T>(step.passes.size, [&](auto index) {
    using Lines = PaddedLines<T, decltype(index)::value, Walk::along>;
    const RowBlock block = row_block<Lines>(step.coils);
    launch<contract_kernel<Lines, T>>(
        context, shape_for<Lines>(blocks_for(step.rows, Lines::lines >> block.coil_bits)), step, block);
  });
}

template void expand_rows(const Context&, const RowStep<float>&);
template void expand_rows(const Context&, const RowStep<double>&);
template void contract_rows(const Context&, const RowStep<float>&);
template void contract_rows(const Context&, const RowStep<double>&);

}  // namespace lanewise::cuda
