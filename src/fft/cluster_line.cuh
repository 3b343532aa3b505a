// One long line, transformed by a cluster of blocks so that it crosses device memory once.
//
// The line is a matrix of `height` rows and 256 columns: n = 256·n1 + n2 and k = k1 + height·k2. Each block
// transforms some columns, multiplies by exp(−2πi·k1·n2/N), and sends each row to the block that transforms
// it. Either half is two passes of butterflies in registers, which meet in shared memory.
#pragma once

#include <vector>

#include "fft/butterfly.hpp"
#include "fft/radix_plan.hpp"
#include "lanes/cluster.cuh"
#include "lanes/launch.hpp"
#include "lanewise/warp.hpp"

namespace lanewise::cuda {

struct ClusterJob {
  const Cfloat* in;
  Cfloat* out;
  const Cfloat* twiddles;
  float scale;
  /// −1 conjugates both input and output, which makes the transform its inverse.
  float imaginary_sign;
  /// Needs `in` aligned to 16 bytes.
  bool prefetch;
};

/// `first` and `second` are the radices down a column, and each thread keeps `held` points in registers.
template <int first, int second, int cluster_blocks, int held>
class ClusterLine {
  static constexpr int row_radix = 16;
  static constexpr int width = row_radix * row_radix;
  static constexpr int height = first * second;
  static constexpr int columns = width / cluster_blocks;
  static constexpr int rows = height / cluster_blocks;
  static_assert(columns >= row_radix && rows >= row_radix, "half a warp must move contiguous memory");

  // Where each table of twiddles starts.
  static constexpr int column_twiddles = 0;
  static constexpr int first_twists = column_twiddles + height;
  static constexpr int second_twists = first_twists + (first * width);
  static constexpr int row_twiddles = second_twists + (second * width);

 public:
  static constexpr int blocks = cluster_blocks;
  static constexpr int size = height * width;
  static constexpr int threads = size / blocks / held;
  static constexpr int shared_bytes = size / blocks * sizeof(Cfloat);

  static std::vector<Cfloat> twiddles() {
    std::vector<Cfloat> table;
    const auto append = [&](int outer, int inner, int period) {
      for (Index i = 0; i < Index{outer} * inner; ++i) {
        table.push_back(to_complex<float>(fft::root_of_unity(-(i / inner) * (i % inner), period)));
      }
    };
    append(second, first, height);
    append(first, width, size);
    append(second, width, size / first);
    append(row_radix, row_radix, width);
    return table;
  }

  __device__ static void transform(const ClusterJob& job) {
    __shared__ Inbox inbox;
    if (threadIdx.x == 0) inbox.open();
    const Index start = Index{blockIdx.x / blocks} * size;
    await_previous_kernel();
    open_columns(job, job.in + start + (Index{block()} * columns));
    if (threadIdx.x == 0 && job.prefetch) prefetch_ahead(job.in);
    __syncthreads();
    if (threadIdx.x == 0) inbox.expect(shared_bytes);
    close_columns(job, inbox);
    inbox.await();
    open_rows(job);
    __syncthreads();
    close_rows(job, job.out + start + (Index{block()} * rows));
  }

 private:
  __device__ static int block() { return static_cast<int>(blockIdx.x % blocks); }
  __device__ static Cfloat* tile() { return shared_memory<Cfloat>(); }

  /// Calls body(turn, line, butterfly) for this thread's butterflies. Neighbours take neighbouring lines.
  template <int radix, int lines, class Body>
  __device__ static void for_each_butterfly(const Body& body) {
#pragma unroll
    for (int turn = 0; turn < held / radix; ++turn) {
      body(turn, static_cast<int>(threadIdx.x % lines),
           static_cast<int>(threadIdx.x / lines) + (turn * (threads / lines)));
    }
  }

  /// Each row permutes its points, which keeps threads off each other's banks both along and across rows.
  LANEWISE_INLINE static constexpr int place(int row, int group, int point) {
    return (row * width) + (group * row_radix) + (point ^ (row & (row_radix - 1)));
  }

  __device__ static Cfloat* in_row(int row, int group, int point) {
    constexpr warp::Memory memory{.element_bytes = sizeof(Cfloat)};
    static_assert(warp::bank_conflicts(memory, [](int lane) {
                    return place(5, lane / row_radix, lane % row_radix);
                  }).none());
    static_assert(
        warp::bank_conflicts(memory, [](int lane) { return place(lane % rows, 0, lane / rows); }).none());
    return tile() + place(row, group, point);
  }

  __device__ static Cfloat twiddle(const ClusterJob& job, int index) {
    const float2 value = __ldg(reinterpret_cast<const float2*>(job.twiddles) + index);
    return Cfloat{value.x, value.y};
  }

  /// Keeps device memory busy while the blocks compute. From further ahead, lines leave the cache unread.
  __device__ static void prefetch_ahead(const Cfloat* in) {
    constexpr int ahead_bytes = 8 << 20;
    const unsigned later = blockIdx.x + (ahead_bytes / shared_bytes);
    if (later < gridDim.x) prefetch_to_l2(in + (Index{later} * (size / blocks)), shared_bytes);
  }

  __device__ static void open_columns(const ClusterJob& job, const Cfloat* in) {
    std::array<fft::Legs<float, first>, held / first> x;
    for_each_butterfly<first, columns>([&](int turn, int column, int b) {
      const int top = (b * width) + column;
#pragma unroll
      for (int j = 0; j < first; ++j) {
        // Past the first-level cache, which is left to the twiddles.
        const float2 value = __ldcg(reinterpret_cast<const float2*>(in + top + (Index{j} * second * width)));
        x[turn][j] = Cfloat{value.x, value.y * job.imaginary_sign};
      }
    });
    for_each_butterfly<first, columns>([&](int turn, int column, int b) {
      fft::dft<first, fft::Sign::minus>(x[turn]);
#pragma unroll
      for (int k = 0; k < first; ++k) {
        tile()[(((k * second) + b) * columns) + column] =
            k == 0 ? x[turn][0] : x[turn][k] * twiddle(job, column_twiddles + (b * first) + k);
      }
    });
  }

  __device__ static void close_columns(const ClusterJob& job, const Inbox& inbox) {
    std::array<fft::Legs<float, second>, held / second> x;
    for_each_butterfly<second, columns>([&](int turn, int column, int b) {
#pragma unroll
      for (int j = 0; j < second; ++j) x[turn][j] = tile()[(((b * second) + j) * columns) + column];
    });
    __syncthreads();  // the tile has been read, and other blocks may now write over it
    arrive_in_cluster();
    for_each_butterfly<second, columns>([&](int turn, int column, int b) {
      const int n2 = (block() * columns) + column;
      const Cfloat common = twiddle(job, first_twists + (b * width) + n2) * job.scale;
      fft::dft<second, fft::Sign::minus>(x[turn]);
#pragma unroll
      for (int k = 0; k < second; ++k) {
        x[turn][k] = x[turn][k] * (k == 0 ? common : common * twiddle(job, second_twists + (k * width) + n2));
      }
    });
    await_cluster();
    for_each_butterfly<second, columns>([&](int turn, int column, int b) {
      const unsigned n2 = (block() * columns) + column;
      __builtin_assume(b >= 0 && b < first);
#pragma unroll
      for (int k = 0; k < second; ++k) {
        const unsigned k1 = b + (k * first);
        inbox.send(k1 / rows, in_row(k1 % rows, n2 / row_radix, n2 % row_radix), x[turn][k]);
      }
    });
  }

  __device__ static void open_rows(const ClusterJob& job) {
    for_each_butterfly<row_radix, rows>([&](int /*turn*/, int row, int b) {
      fft::Legs<float, row_radix> x;
#pragma unroll
      for (int j = 0; j < row_radix; ++j) x[j] = *in_row(row, j, b);
      fft::dft<row_radix, fft::Sign::minus>(x);
#pragma unroll
      for (int k = 0; k < row_radix; ++k) {
        *in_row(row, k, b) = k == 0 ? x[0] : x[k] * twiddle(job, row_twiddles + (b * row_radix) + k);
      }
    });
  }

  __device__ static void close_rows(const ClusterJob& job, Cfloat* out) {
    for_each_butterfly<row_radix, rows>([&](int /*turn*/, int row, int b) {
      fft::Legs<float, row_radix> x;
#pragma unroll
      for (int j = 0; j < row_radix; ++j) x[j] = *in_row(row, b, j);
      fft::dft<row_radix, fft::Sign::minus>(x);
      const int top = (b * height) + row;
#pragma unroll
      for (int k = 0; k < row_radix; ++k) {
        store_streaming(out + top + (Index{k} * row_radix * height),
                        Cfloat{x[k].re, x[k].im * job.imaginary_sign});
      }
    });
  }
};

}  // namespace lanewise::cuda
