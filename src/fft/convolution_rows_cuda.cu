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
  const Index row = min(block.row<Lines>(Lines::line()), step.rows - 1);
  const Index at = (row * step.length) + Lines::point();
  // Both loads are in flight before either is needed.
  typename Lines::Points x = Lines::load(step.in + at, step.length);
  if (step.maps != nullptr) {
    const auto map = Lines::load(
        step.maps + ((first_coil + block.coil(Lines::line())) * step.rows * step.length) + at, step.length);
#pragma unroll
    for (int j = 0; j < Lines::first; ++j) x[j] = x[j] * map[j];
  }
  lines.open(x);

  const int butterflies = Lines::size / Lines::last * step.passes.shifts;
  lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
    if (block.row<Lines>(line) >= step.rows) return;
    const Index out_row = ((first_coil + block.coil(line)) * step.rows) + block.row<Lines>(line);
    Lines::finish(legs, Rows(step.out + (out_row * butterflies * Lines::last) + b, butterflies));
  });
}

template <class Lines, class T>
__global__ void __launch_bounds__(Lines::threads, Lines::resident)
    contract_kernel(const __grid_constant__ RowStep<T> step, RowBlock block) {
  const Lines lines(step.passes);
  if (!step.await()) return;
  const int butterflies = Lines::size / Lines::last * step.passes.shifts;
  const int coils_at_once = 1 << block.coil_bits;

  const Index row = min(block.row<Lines>(Lines::line()), step.rows - 1);
  const int coil = block.coil(Lines::line());

  for (int first_coil = 0; first_coil < step.coils; first_coil += coils_at_once) {
    const auto row_of = [&](int line) {
      const Index in_row =
          ((first_coil + block.coil(line)) * step.rows) + min(block.row<Lines>(line), step.rows - 1);
      return step.in + (in_row * butterflies * Lines::last);
    };
    // What the last steps need is asked for first: a small image has no other work to hide a wait behind.
    const Complex<T>* so_far = (first_coil == 0 ? step.so_far : step.out) + (row * step.length);
    const T weight = first_coil == 0 ? step.weight : T{1};
    if (coil == 0 && weight != 0) Lines::prefetch_line(so_far, step.length);
    typename Lines::Points map;
    if (step.maps != nullptr) {
      map =
          Lines::load(step.maps + ((((first_coil + coil) * step.rows) + row) * step.length) + Lines::point(),
                      step.length);
    }

    lines.for_each_last([&](int line, int b, Strided<Complex<T>> legs) {
      Lines::resume(legs, Rows(row_of(line) + b, butterflies));
    });
    typename Lines::Points x = lines.close();
    if (step.maps != nullptr) {
#pragma unroll
      for (int j = 0; j < Lines::first; ++j) x[j] = times_conj(x[j], map[j]);
    }
    __syncthreads();
    fft::write_legs<Lines::first, T>({Lines::spare(Lines::line()) + Lines::point(), Lines::span}, x);
    __syncthreads();

    // The threads of a row's coils share out its points.
    const int end = block.row<Lines>(Lines::line()) < step.rows ? step.length : 0;
#pragma unroll 2
    for (int i = (coil * Lines::span) + Lines::point(); i < end; i += coils_at_once * Lines::span) {
      Complex<T> sum = weight != 0 ? so_far[i] * weight : Complex<T>{};
#pragma unroll
      for (int other = 0; other < Lines::lines; ++other) {
        if (other < coils_at_once) sum += Lines::spare(Lines::line() - coil + other)[i];
      }
      step.out[(row * step.length) + i] = sum;
    }
    if (first_coil + coils_at_once < step.coils) __syncthreads();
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
