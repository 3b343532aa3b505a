// The zero-padded transform of a few lines by one block, and its adjoint. A thread holds one butterfly of the
// first pass, and the passes meet in shared memory: once, for lines of up to 512 points.
#pragma once

#include <bit>
#include <utility>

#include "fft/convolution.hpp"
#include "lanes/launch.hpp"
#include "lanes/prefetch.cuh"
#include "lanewise/warp.hpp"

namespace lanewise::cuda {

/// Rows of global memory. With the pitch in bytes and in 32 bits, an address is one instruction.
template <class Element>
class Rows {
 public:
  __device__ Rows(Element* first, Index pitch)
      : first_(first), bytes_(static_cast<unsigned>(pitch * sizeof(Element))) {}

  __device__ Element& operator[](unsigned row) const {
    using Byte = std::conditional_t<std::is_const_v<Element>, const char, char>;
    return *reinterpret_cast<Element*>(reinterpret_cast<Byte*>(first_) + (std::uint64_t{bytes_} * row));
  }
  __device__ Rows from(unsigned row) const {
    Rows later = *this;
    later.first_ = &(*this)[row];
    return later;
  }

  template <int count>
  __device__ std::array<std::remove_const_t<Element>, count> read() const {
    std::array<std::remove_const_t<Element>, count> values;
#pragma unroll
    for (int k = 0; k < count; ++k) values[k] = (*this)[k];
    return values;
  }

  template <std::size_t count>
  __device__ void write(const std::array<Element, count>& values) const {
#pragma unroll
    for (int k = 0; k < count; ++k) (*this)[k] = values[k];
  }

 private:
  Element* first_;
  unsigned bytes_;
};

/// Whether neighbouring threads work along one line or across neighbouring ones: whichever is contiguous.
enum class Walk : std::uint8_t { along, across };

/// Across lines, 16 make a whole cache line. Longer lines take fewer, to fit shared memory.
constexpr int lines_per_block(int size, Walk walk, int precision) {
  size *= precision;
  if (size <= 64 || (walk == Walk::across && size <= 256)) return 16;
  return static_cast<int>(std::clamp(std::bit_floor(5120U / size), 1U, 8U));
}

template <class T, int line_index, Walk walk>
class PaddedLines {
  static constexpr fft::GpuLine radices = fft::gpu_lines[line_index];

 public:
  static constexpr int first = radices.first;
  static constexpr int middle = radices.middle;
  static constexpr int last = radices.last;
  static constexpr int size = radices.size();
  /// The distance between a thread's points, and so the threads on a line.
  static constexpr int span = size / first;
  static constexpr int lines = lines_per_block(size, walk, sizeof(T) / 4);
  static constexpr int threads = lines * span;
  /// One spare element after each butterfly of the last pass keeps its loads off each other's banks.
  static constexpr int padded_size = size + (size / last);
  static_assert(warp::bank_conflicts({.element_bytes = sizeof(Complex<T>)}, [](int butterfly) {
                  return butterfly * (padded_size / (size / last));
                }).none());
  static constexpr std::size_t shared_bytes = sizeof(Complex<T>) * 2 * padded_size * lines;
  /// Blocks to keep on a multiprocessor. A thread has 128 registers, or 80 on a short line, and twice as many
  /// in double.
  static constexpr int resident = std::clamp<int>((size > 96 ? 512 : 768) / (sizeof(T) / 4) / threads, 1,
                                                  std::size_t{227} * 1024 / (shared_bytes + 1024));
  using Points = fft::Legs<T, first>;

  /// Asks for the twiddles, which no kernel writes, so it can come before the wait for the last
  /// one.
  __device__ explicit PaddedLines(const fft::Passes<T>& passes) : passes_(passes) {
    prefetch_table(passes.twiddles, size * passes.shifts);
  }

  /// This thread's line in the block, and its first point on it.
  __device__ static int line() { return split<span>(thread()).first; }
  __device__ static int point() { return split<span>(thread()).second; }

  /// This thread's points of a line of `length`, where `line[0]` is its first. Those past the end are zeros.
  template <class Line>
  __device__ static Points load(const Line& line, int length) {
    Points x;
    for_each_point(length, [&](int j, bool inside) { x[j] = inside ? line[j * span] : Complex<T>{}; });
    return x;
  }

  /// Calls body(j, whether point j is within `length`). A whole line needs no tests.
  template <class Body>
  __device__ static void for_each_point(int length, const Body& body) {
    if (length == size) {
#pragma unroll
      for (int j = 0; j < first; ++j) body(j, true);
    } else {
#pragma unroll
      for (int j = 0; j < first; ++j) body(j, j * span < length - point());
    }
  }

  /// The threads of one line ask for `length` contiguous points.
  __device__ static void prefetch_line(const Complex<T>* points, int length) {
    for (int i = point() * per_sector; i < length; i += span * per_sector) prefetch(points + i);
  }

  /// Forward, the last pass of one butterfly, from shared memory to `rows`.
  __device__ static void finish(Strided<Complex<T>> legs, const Rows<Complex<T>>& rows) {
    auto spectrum = fft::read_legs<last>(legs);
    fft::dft<last, fft::Sign::minus>(spectrum);
    rows.write(spectrum);
  }

  /// The adjoint of `finish`.
  __device__ static void resume(Strided<Complex<T>> legs, const Rows<const Complex<T>>& rows) {
    auto spectrum = rows.template read<last>();
    fft::dft<last, fft::Sign::plus>(spectrum);
    fft::write_legs<last>(legs, spectrum);
  }

  /// Every forward pass but the last.
  __device__ void open(const Points& x) const {
    fft::open<first, false>(x, opening_legs(0), opening_twiddles(0));
    if (passes_.shifts == 2) fft::open<first, true>(x, opening_legs(1), opening_twiddles(1));
    __syncthreads();
    middle_pass<fft::Sign::minus>();
  }

  /// Every backward pass but the first.
  __device__ Points close() const {
    __syncthreads();
    middle_pass<fft::Sign::plus>();
    Points x = fft::close<first, false>(opening_legs(0), opening_twiddles(0));
    if (passes_.shifts == 2) {
      const Points rest = fft::close<first, true>(opening_legs(1), opening_twiddles(1));
#pragma unroll
      for (int j = 0; j < first; ++j) x[j] += rest[j];
    }
    return x;
  }

  /// Calls body(line, butterfly, legs) for this thread's butterflies of the last pass.
  template <class Body>
  __device__ void for_each_last(const Body& body) const {
    for_each_butterfly<size / last>(
        [&](int line, int b) { body(line, b, legs_at(line, b * (last + 1), 1)); });
  }

  /// This line's share of shared memory, for a caller that has finished with the transform.
  __device__ static Complex<T>* spare(int line) {
    return shared_memory<Complex<T>>() + (line * 2 * padded_size);
  }

 private:
  static constexpr int per_sector = 32 / sizeof(Complex<T>);

  __device__ static int thread() { return static_cast<int>(threadIdx.x); }

  /// (line, index) from a flat index over lines of `count`.
  template <int count>
  __device__ static std::pair<int, int> split(unsigned flat) {
    if constexpr (walk == Walk::along) return {flat / count, flat % count};
    return {flat % lines, flat / lines};
  }

  template <int per_shift, class Body>
  __device__ void for_each_butterfly(const Body& body) const {
    constexpr int count = lines * per_shift;
    // Two at once overlap their loads, where there are registers for that.
    constexpr int at_once = sizeof(T) == 4 && middle == 1 && last <= 16 ? 2 : 1;
#pragma unroll at_once
    for (int flat = thread(); flat < count * passes_.shifts; flat += threads) {
      const int shift = flat >= count ? 1 : 0;
      const auto [line, b] = split<per_shift>(flat - (shift * count));
      body(line, (shift * per_shift) + b);
    }
  }

  __device__ static Strided<Complex<T>> legs_at(int line, int position, int stride) {
    if constexpr (walk == Walk::along) return {spare(line) + position, stride};
    return {shared_memory<Complex<T>>() + (position * lines) + line, stride * lines};
  }

  __device__ static Strided<Complex<T>> opening_legs(int shift) {
    return legs_at(line(), (shift * padded_size) + point() + (point() / last), span + middle);
  }

  __device__ Strided<const Complex<T>> opening_twiddles(int shift) const {
    return passes_.twiddles_of({.radix = first, .span = span, .first_twiddle = 0}, point(), shift);
  }

  template <fft::Sign sign>
  __device__ void middle_pass() const {
    if constexpr (middle > 1) {
      const fft::Pass pass{.radix = middle, .span = last, .first_twiddle = passes_.list[1].first_twiddle};
      for_each_butterfly<size / middle>([&](int line, int b) {
        fft::step<middle, sign>(legs_at(line, (b / last * (span + middle)) + (b % last), last + 1),
                                passes_.twiddles_of(pass, b % last));
      });
      __syncthreads();
    }
  }

  const fft::Passes<T>& passes_;
};

/// Calls `body` with the index, as a compile-time constant, of the entry of `gpu_lines` that has `size`.
template <class T, int index = 0, class Body>
void with_line_index(int size, const Body& body) {
  if constexpr (index < fft::gpu_lines.size()) {
    if constexpr (fft::is_compiled<T>(fft::gpu_lines[index])) {
      if (fft::gpu_lines[index].size() == size) body(std::integral_constant<int, index>{});
    }
    with_line_index<T, index + 1>(size, body);
  }
}

template <class Lines>
LaunchShape shape_for(dim3 blocks) {
  return {.blocks = blocks, .threads = Lines::threads, .shared_bytes = Lines::shared_bytes};
}

/// One axis of a group of slices. A step reads `in` and writes `out`.
template <class T>
struct AxisStep {
  fft::Passes<T> passes;
  int length;
  const Complex<T>* in;
  Complex<T>* out;
  const int* skip;

  /// Whether there is still work to do once the kernel before has finished. The next one is not let in early:
  /// a small grid would crowd onto the few multiprocessors that have room then.
  __device__ bool await() const {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    return skip == nullptr || *skip == 0;
  }
};

/// The contiguous axis, with the maps. With none, a batch of images is one image of more rows.
template <class T>
struct RowStep : AxisStep<T> {
  Index rows;
  int coils;
  const Complex<T>* maps;
  /// Contraction adds `weight` times `so_far` to its sum, unless that is 0.
  const Complex<T>* so_far;
  T weight;
};

/// A strided axis of `outer` × `length` × `columns`.
template <class T>
struct ColumnStep : AxisStep<T> {
  Index outer;
  Index columns;
  /// Of the convolving step alone, whose `length` is that of its input.
  const T* spectrum = nullptr;
  bool complex_spectrum = false;
  int result_length = 0;
};

template <class T>
void expand_rows(const Context& context, const RowStep<T>& step);
template <class T>
void contract_rows(const Context& context, const RowStep<T>& step);
template <class T>
void expand_columns(const Context& context, const ColumnStep<T>& step);
template <class T>
void contract_columns(const Context& context, const ColumnStep<T>& step);
template <class T>
void convolve_columns(const Context& context, const ColumnStep<T>& step);

}  // namespace lanewise::cuda
