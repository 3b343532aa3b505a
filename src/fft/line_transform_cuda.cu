// A block holds a few lines in shared memory, and its threads share out the butterflies of each pass.
#include <bit>

#include "fft/line_transform.hpp"
#include "lanes/divisor.cuh"
#include "lanes/launch.hpp"
#include "lanes/prefetch.cuh"
#include "lanewise/warp.hpp"

namespace lanewise {
namespace cuda {
namespace {

constexpr int block_threads = 256;

constexpr int pitch_for(int lines) {
  return lines | 1;
}

/// Positions are `pitch` apart, which is odd, and each leg of the first pass starts one element later again.
/// So threads meet no bank conflicts across lines, along a line, or along its digit-reversed spectrum.
template <class T>
struct Tile {
  static_assert(warp::bank_conflicts({.element_bytes = sizeof(Complex<T>)}, 6, [](int bits, int position) {
                  return position * pitch_for(1 << bits);
                }).none());

  int line_bits;
  int pitch;
  Index strips;
  std::array<Divisor, fft::Passes<T>::max_count> spans;

  __device__ Complex<T>* at(int position) const {
    return shared_memory<Complex<T>>() + (position * pitch) + spans[0].divide(position);
  }
};

template <int radix, fft::Sign sign, class T>
__device__ void run_pass(const fft::Passes<T>& passes, int p, const Tile<T>& tile) {
  const fft::Pass pass = passes.list[p];
  const int line = static_cast<int>(threadIdx.x) & ((1 << tile.line_bits) - 1);
  const int stride = (pass.span * tile.pitch) + (p == 0 ? 1 : 0);
  for (int b = static_cast<int>(threadIdx.x) >> tile.line_bits; b * radix < passes.size;
       b += block_threads >> tile.line_bits) {
    const int block = tile.spans[p].divide(b);
    const int i = b - (block * pass.span);
    const Strided<Complex<T>> legs{tile.at((block * pass.span * radix) + i) + line, stride};
    if (pass.span == 1) {
      fft::innermost_step<radix, sign>(legs);
    } else {
      fft::step<radix, sign>(legs, passes.twiddles_of(pass, i));
    }
  }
}

template <fft::Sign sign, class T>
__device__ void run_passes(const fft::Passes<T>& passes, const Tile<T>& tile) {
  for (int done = 0; done < passes.count; ++done) {
    const int p = sign == fft::Sign::minus ? done : passes.count - 1 - done;
    fft::with_radix(passes.list[p].radix,
                    [&](auto radix) { run_pass<decltype(radix)::value, sign>(passes, p, tile); });
    __syncthreads();
  }
}

/// Visits (line, i) for i < count so that a warp's accesses to global memory are contiguous. `read` runs for
/// a few of them before `write` does, which keeps that many loads in flight.
template <class T, class Read, class Write>
__device__ void move_points(const Tile<T>& tile, bool along, int count, const Read& read,
                            const Write& write) {
  constexpr int in_flight = sizeof(T) == 4 ? 6 : 4;
  const int lines = 1 << tile.line_bits;
  const int thread = static_cast<int>(threadIdx.x);
  const int line_threads = block_threads >> tile.line_bits;
  const int line = along ? thread / line_threads : thread & (lines - 1);
  for (int first = along ? thread % line_threads : thread >> tile.line_bits; first < count;
       first += in_flight * line_threads) {
    std::array<Complex<T>, in_flight> values;
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (const int i = first + (k * line_threads); i < count) values[k] = read(line, i);
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (const int i = first + (k * line_threads); i < count) write(line, i, values[k]);
    }
  }
}

template <class T, bool convolves>
__global__ void __launch_bounds__(block_threads, sizeof(T) == 4 ? 4 : 2)
    transform_lines(const __grid_constant__ fft::TransformLines<T> job,
                    const __grid_constant__ Tile<T> tile) {
  const unsigned row = blockIdx.x / static_cast<unsigned>(tile.strips);
  const Index a = row / static_cast<unsigned>(job.lines[1]);
  const Index b = row - (a * job.lines[1]);
  const Index c = (blockIdx.x - (row * tile.strips)) << tile.line_bits;
  const auto offset = [&](const fft::LineLayout& layout) {
    return (a * layout.strides[0]) + (b * layout.strides[1]) + (c * layout.strides[2]);
  };
  const Complex<T>* in = job.in + offset(job.in_layout);
  Complex<T>* out = job.out + offset(job.out_layout);
  const int lines = static_cast<int>(min(Index{1} << tile.line_bits, job.lines[2] - c));
  const int size = job.passes.size;
  // No kernel writes these.
  prefetch_table(job.passes.twiddles, job.passes.count > 1 ? size + job.passes.list[0].span : 0);
  prefetch_table(job.positions, job.outputs);
  prefetch_table(job.in_factors, job.inputs);
  prefetch_table(job.out_factors, job.outputs);
  await_previous_kernel();

  move_points(
      tile, job.in_layout.step == 1, size,
      [&](int line, int i) {
        if (line >= lines || i >= job.inputs) return Complex<T>{};
        return in[(line * job.in_layout.strides[2]) + (i * job.in_layout.step)];
      },
      [&](int line, int i, Complex<T> value) {
        if (job.in_factors != nullptr && i < job.inputs) value = value * job.in_factors[i];
        const int at = i + job.rotation;
        tile.at(at < size ? at : at - size)[line] = value;
      });
  __syncthreads();
  run_passes<fft::Sign::minus>(job.passes, tile);
  if constexpr (convolves) {
    move_points(
        tile, false, size, [&](int line, int at) { return tile.at(at)[line] * job.spectrum[at]; },
        [&](int line, int at, Complex<T> value) { tile.at(at)[line] = value; });
    __syncthreads();
    run_passes<fft::Sign::plus>(job.passes, tile);
  }
  move_points(
      tile, job.out_layout.step == 1, job.outputs,
      [&](int line, int j) {
        const Complex<T> value = tile.at(job.positions[j])[line];
        return job.out_factors != nullptr ? value * job.out_factors[j] : value;
      },
      [&](int line, int j, Complex<T> value) {
        if (line < lines) out[(line * job.out_layout.strides[2]) + (j * job.out_layout.step)] = value;
      });
}

template <class T>
void execute(const Context& context, const fft::TransformLines<T>& job) {
  // Four blocks of this size share a multiprocessor.
  constexpr std::size_t preferred_bytes = std::size_t{54} * 1024;
  constexpr std::size_t most_lines = 32;
  const std::size_t fitting =
      std::min(most_lines + 1, preferred_bytes / (job.passes.size * sizeof(Complex<T>)));
  auto lines = static_cast<int>(fitting < 3 ? 1 : std::bit_floor(fitting - 1));
  // A small job is cut finer, down to one sector across, so that it fills the card.
  constexpr Index enough_blocks = 512;
  while (lines > 4 && volume(job.lines) / lines < enough_blocks) lines /= 2;

  Tile<T> tile{.line_bits = std::countr_zero<unsigned>(lines),
               .pitch = pitch_for(lines),
               .strips = ceil_div<Index>(job.lines[2], lines),
               .spans = {}};
  for (int p = 0; p < fft::Passes<T>::max_count; ++p) tile.spans[p] = Divisor(job.passes.list[p].span);
  const LaunchShape shape{
      .blocks = static_cast<unsigned>(job.lines[0] * job.lines[1] * tile.strips),
      .threads = block_threads,
      .shared_bytes = ((job.passes.size * tile.pitch) + job.passes.list[0].radix) * sizeof(Complex<T>)};
  if (job.spectrum != nullptr) {
    launch<transform_lines<T, true>>(context, shape, job, tile);
  } else {
    launch<transform_lines<T, false>>(context, shape, job, tile);
  }
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(fft::TransformLines<float>)
LANEWISE_EXPORT_KERNEL(fft::TransformLines<double>)

}  // namespace lanewise
