#include "mri/products.hpp"

#include "lanes/launch.hpp"
#include "mri/accumulate.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using Real = Lane<float>;
using Value = Complex<Real>;

constexpr bool on_gpu = Target::LANEWISE_TARGET == Target::cuda;

/// Adds to a few rows of the result, a vector wide, the share of rows `from` to `to` of the input.
template <int height, class Input>
LANEWISE_INLINE void mix_tile(const mri::MixRows& job, Index top, Index i, int active, Index from, Index to,
                              const Input& input) {
  std::array<Value, height> sums;
  std::array<const Cfloat*, height> weights;
  LANEWISE_UNROLL
  for (int r = 0; r < height; ++r) {
    const Index row = min(top + r, job.weights.count - 1);
    weights[r] = job.weights.first + (row * job.weights.pitch);
    const bool adds = (job.accumulate || from > 0) && row == top + r;
    sums[r] = adds ? load(job.out + (row * job.out_pitch) + i, active) : Value{0.0F, 0.0F};
  }
  for (Index k = from; k < to; ++k) {
    const Value value = input(k);
    LANEWISE_UNROLL
    for (int r = 0; r < height; ++r) {
      const Cfloat weight = weights[r][k];
      add_product(sums[r], value, weight.re, weight.im);
    }
  }
  LANEWISE_UNROLL
  for (int r = 0; r < height; ++r) {
    if (top + r < job.weights.count) store(job.out + ((top + r) * job.out_pitch) + i, sums[r], active);
  }
}

/// Calls body(task, lane, active) for `width` lanes of each task. Unlike `for_each_lane`, it wakes a CPU's
/// threads for as much work as `steps` in each lane make.
template <class Body>
void for_each_task(const Context& context, Index tasks, Index width, Index steps, const Body& body) {
#ifdef __CUDACC__
  (void)steps;
  for_each_lane<float>(context, tasks, width, body);
#else
  in_parallel(context, tasks * width * steps / lane_count<float>, [&] {
    const Body local = body;
#pragma omp for schedule(dynamic, ceil_div<Index>(tasks, 256)) nowait
    for (Index task = 0; task < tasks; ++task) {
      for (Index i = 0; i < width; i += lane_count<float>) local(task, i, lane_count<float>);
    }
  });
#endif
}

#ifdef __CUDACC__
void execute(const Context& context, const mri::MixRows& job) {
  // Neighbouring blocks read the same strip of the input, while it is in cache.
  const Index strip = loop_block;
  const auto tiles = ceil_div<Index>(job.weights.count, sums_at_once);
  for_each_lane<float>(context, ceil_div(job.length, strip) * tiles, strip,
                       [=] LANEWISE_HD(Index task, Index lane, int active) {
                         const Index i = (task / tiles * strip) + lane;
                         if (i >= job.length) return;
                         mix_tile<sums_at_once>(
                             job, task % tiles * sums_at_once, i, active, 0, job.in.count,
                             [&](Index k) { return job.in.first[(k * job.in.pitch) + i]; });
                       });
}
#else
int active_lanes(Index i, Index end) {
  return static_cast<int>(min(Index{lane_count<float>}, end - i));
}

/// A single row of the result streams through a few rows of the input at a time.
void mix_one_row(const mri::MixRows& job, Index first, Index end) {
  constexpr Index depth = 8;
  for (Index from = 0; from < job.in.count; from += depth) {
    for (Index i = first; i < end; i += lane_count<float>) {
      const int active = active_lanes(i, end);
      mix_tile<1>(job, 0, i, active, from, min(from + depth, job.in.count),
                  [&](Index k) { return load(job.in.first + (k * job.in.pitch) + i, active); });
    }
  }
}

/// Several rows share a copy of a block. Memory is read and written in runs, since rows that lie a power of
/// two apart would push one another out of the cache.
void mix_rows(const mri::MixRows& job, Index first, Index end) {
  constexpr Index most_depth = 128;
  std::array<Value, 8 * most_depth> copy;
  for (Index from = 0; from < job.in.count; from += most_depth) {
    const Index depth = min(most_depth, job.in.count - from);
    const Index run = std::ssize(copy) / depth * lane_count<float>;
    for (Index start = first; start < end; start += run) {
      const Index stop = min(start + run, end);
      for (Index k = 0; k < depth; ++k) {
        const Cfloat* const row = job.in.first + ((from + k) * job.in.pitch);
        for (Index i = start, at = k; i < stop; i += lane_count<float>, at += depth)
          copy[at] = load(row + i, active_lanes(i, stop));
      }
      for (Index top = 0; top < job.weights.count; top += sums_at_once) {
        for (Index i = start, at = -from; i < stop; i += lane_count<float>, at += depth) {
          mix_tile<sums_at_once>(job, top, i, active_lanes(i, stop), from, from + depth,
                                 [&](Index k) { return copy[at + k]; });
        }
      }
    }
  }
}

void execute(const Context& context, const mri::MixRows& job) {
  const Index strip =
      min(Index{4096}, round_up(ceil_div<Index>(job.length, context.threads()), lane_count<float>));
  for_each_task(context, ceil_div(job.length, strip), lane_count<float>,
                job.weights.count * job.in.count * strip / 64,
                [=](Index task, Index /*lane*/, int /*active*/) {
                  (job.weights.count == 1 ? mix_one_row : mix_rows)(job, task * strip,
                                                                    min((task + 1) * strip, job.length));
                });
}
#endif

/// Over the lanes of a task, which are a vector or a warp.
LANEWISE_INLINE float sum_task(Real value) {
#ifdef __CUDA_ARCH__
  for (int apart = warp_size / 2; apart > 0; apart /= 2) value += __shfl_xor_sync(~0U, value, apart);
#endif
  return sum_lanes(value);
}

void execute(const Context& context, const mri::AddRowProducts& job) {
  constexpr int height = on_gpu ? 4 : 2;
  constexpr int width = sums_at_once / 2;
  // A lane adds few enough terms to stay accurate in single precision.
  const Index lanes = on_gpu ? 32 : lane_count<float>;
  const Index piece = lanes * (on_gpu ? 256 : 64);
  const Index rows = job.in.count;
  const auto across = ceil_div<Index>(rows, width);
  const Index tiles = ceil_div<Index>(rows, height) * across;
  const Index most_partials = on_gpu ? 1 << 19 : 1 << 17;
  const Index pieces_at_once = min(ceil_div(job.length, piece), ceil_div(most_partials, rows * rows));
  const Buffer<Cfloat> buffer(context, pieces_at_once * rows * rows);
  Cfloat* const partials = buffer.data();

  for (Index start = 0; start < job.length; start += pieces_at_once * piece) {
    const Index pieces = min(pieces_at_once, ceil_div(job.length - start, piece));
    for_each_task(
        context, pieces * tiles, lanes, piece / lanes, [=] LANEWISE_HD(Index task, Index lane, int whole) {
          const Index top = task % tiles / across * height;
          const Index left = task % across * width;
          if (left >= top + height) return;
          const Index first = start + (task / tiles * piece);
          std::array<Value, std::size_t{height} * width> sums{};
          for (Index i = first + lane; i < min(first + piece, job.length); i += lanes) {
            const auto active = static_cast<int>(min(Index{whole}, job.length - i));
            const auto value = [&](Index row) {
              return load(job.in.first + (min(row, rows - 1) * job.in.pitch) + i, active) * job.scale;
            };
            std::array<Value, height> own;
            LANEWISE_UNROLL
            for (int r = 0; r < height; ++r) own[r] = value(top + r);
            LANEWISE_UNROLL
            for (int c = 0; c < width; ++c) {
              const Value other = value(left + c);
              LANEWISE_UNROLL
              for (int r = 0; r < height; ++r)
                add_conjugate_product(sums[(r * width) + c], own[r], other.re, other.im);
            }
          }
          Cfloat* const out = partials + (task / tiles * rows * rows);
          LANEWISE_UNROLL
          for (int s = 0; s < height * width; ++s) {
            const Index row = top + (s / width);
            const Index column = left + (s % width);
            const Cfloat sum{sum_task(sums[s].re), sum_task(sums[s].im)};
            if (lane == 0 && row < rows && column <= row) out[(row * rows) + column] = sum;
          }
        });
    for_each(context, rows * rows, [=] LANEWISE_HD(Index entry) {
      if (entry % rows > entry / rows) return;
      Complex<double> sum = job.sums[entry];
      for (Index part = 0; part < pieces; ++part) {
        const Cfloat partial = partials[(part * rows * rows) + entry];
        sum += Complex<double>{partial.re, partial.im};
      }
      job.sums[entry] = sum;
    });
  }
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(mri::MixRows)
LANEWISE_EXPORT_KERNEL(mri::AddRowProducts)

}  // namespace lanewise
