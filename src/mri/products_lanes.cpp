#include "mri/products.hpp"

#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using Real = Lane<float>;
using Value = Complex<Real>;

constexpr bool on_gpu = Target::LANEWISE_TARGET == Target::cuda;
/// As many complex sums as stay in registers.
constexpr int sums_at_once = on_gpu || Target::LANEWISE_TARGET == Target::avx512 ? 8 : 4;

/// sum += a·b, in four fused steps.
LANEWISE_INLINE void add_product(Value& sum, const Value& a, Real re, Real im) {
  sum.re = (sum.re + (a.re * re)) - (a.im * im);
  sum.im = (sum.im + (a.im * re)) + (a.re * im);
}

/// A few rows of the result, a vector wide.
template <int height>
LANEWISE_INLINE void mix_tile(const mri::MixRows& job, Index first, Index i, int active) {
  std::array<Value, height> sums;
  std::array<const Cfloat*, height> weights;
  LANEWISE_UNROLL
  for (int r = 0; r < height; ++r) {
    const Index row = min(first + r, job.weights.count - 1);
    weights[r] = job.weights.first + (row * job.weights.pitch);
    sums[r] = job.accumulate ? load(job.out + (row * job.out_pitch) + i, active) : Value{0.0F, 0.0F};
  }
  for (Index k = 0; k < job.in.count; ++k) {
    const Value value = load(job.in.first + (k * job.in.pitch) + i, active);
    LANEWISE_UNROLL
    for (int r = 0; r < height; ++r) {
      const Cfloat weight = weights[r][k];
      add_product(sums[r], value, weight.re, weight.im);
    }
  }
  LANEWISE_UNROLL
  for (int r = 0; r < height; ++r) {
    if (first + r < job.weights.count) store(job.out + ((first + r) * job.out_pitch) + i, sums[r], active);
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
#pragma omp for schedule(static) nowait
    for (Index task = 0; task < tasks; ++task) {
      for (Index i = 0; i < width; i += lane_count<float>) local(task, i, lane_count<float>);
    }
  });
#endif
}

void execute(const Context& context, const mri::MixRows& job) {
  // Every tile of rows reads a strip of the input while it is in cache.
  const Index strip = on_gpu ? 128 : 32;
  const Index tiles = ceil_div<Index>(job.weights.count, sums_at_once);
  for_each_task(context, ceil_div(job.length, strip) * tiles, strip, job.in.count,
                [=] LANEWISE_HD(Index task, Index lane, int whole) {
                  const Index i = (task / tiles * strip) + lane;
                  const auto active = static_cast<int>(min(Index{whole}, job.length - i));
                  if (active > 0) mix_tile<sums_at_once>(job, task % tiles * sums_at_once, i, active);
                });
}

void execute(const Context& context, const mri::AddRowProducts& job) {
  constexpr int height = 2;
  constexpr int width = sums_at_once / height;
  // A lane adds few enough terms to stay accurate in single precision.
  const Index lanes = on_gpu ? 32 : lane_count<float>;
  const Index piece = lanes * (on_gpu ? 256 : 64);
  const Index groups = lanes / lane_count<float>;
  const Index rows = job.in.count;
  const Index across = ceil_div<Index>(rows, width);
  const Index tiles = ceil_div<Index>(rows, height) * across;
  const Index most_partials = on_gpu ? 1 << 22 : 1 << 17;
  const Index pieces_at_once =
      min(ceil_div(job.length, piece), ceil_div(most_partials, groups * rows * rows));
  const Buffer<Cfloat> buffer(context, pieces_at_once * groups * rows * rows);
  Cfloat* const partials = buffer.data();

  for (Index start = 0; start < job.length; start += pieces_at_once * piece) {
    const Index pieces = min(pieces_at_once, ceil_div(job.length - start, piece));
    for_each_task(
        context, pieces * tiles, lanes, piece / lanes, [=] LANEWISE_HD(Index task, Index lane, int whole) {
          const Index top = task % tiles / across * height;
          const Index left = task % across * width;
          if (left >= top + height) return;
          const Index first = start + (task / tiles * piece);
          std::array<Value, sums_at_once> sums{};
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
                add_product(sums[(r * width) + c], own[r], other.re, -other.im);
            }
          }
          Cfloat* const out = partials + (((task / tiles * groups) + lane) * rows * rows);
          LANEWISE_UNROLL
          for (int s = 0; s < sums_at_once; ++s) {
            const Index row = top + (s / width);
            const Index column = left + (s % width);
            if (row < rows && column <= row)
              out[(row * rows) + column] = Cfloat{sum_lanes(sums[s].re), sum_lanes(sums[s].im)};
          }
        });
    for_each(context, rows * rows, [=] LANEWISE_HD(Index entry) {
      if (entry % rows > entry / rows) return;
      Complex<double> sum = job.sums[entry];
      for (Index part = 0; part < pieces * groups; ++part) {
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
