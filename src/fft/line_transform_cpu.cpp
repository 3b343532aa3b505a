// Gathers lines into the lanes of columns, transforms them in cache, and scatters them back.
#include "fft/columns_cpu.hpp"
#include "fft/line_transform.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
class LineWorker {
 public:
  static constexpr int lanes = lane_count<T>;
  /// Transposing one vector from each line gives this many points.
  static constexpr int tile_points = lanes / 2;

  LineWorker(const fft::TransformLines<T>& job, Point<T>* columns) : job_(job), columns_(columns) {}

  static int pitch(const fft::TransformLines<T>& job) { return job.passes.size + 1; }

  void transform(const Complex<T>* in, Complex<T>* out, int lines) const {
    const int count = ceil_div(lines, lanes);
    if (job_.in_layout.strides[2] == 1) {
      gather_across(in, lines);
    } else {
      for (int c = 0; c < count; ++c) {
        gather_along(in + (c * lanes * job_.in_layout.strides[2]), min(lanes, lines - (c * lanes)),
                     column(c));
      }
    }
    for (int c = 0; c < count; ++c) transform_column(column(c));
    if (job_.out_layout.strides[2] == 1) {
      scatter_across(out, lines);
    } else {
      for (int c = 0; c < count; ++c) {
        scatter_along(out + (c * lanes * job_.out_layout.strides[2]), min(lanes, lines - (c * lanes)),
                      column(c));
      }
    }
  }

 private:
  [[nodiscard]] Point<T>* column(int c) const { return columns_ + (c * pitch(job_)); }

  LANEWISE_INLINE void put(Point<T>* column, int i, const Point<T>& value) const {
    const int at = i + job_.rotation;
    column[at < job_.passes.size ? at : at - job_.passes.size] =
        job_.in_factors != nullptr ? value * job_.in_factors[i] : value;
  }

  LANEWISE_INLINE Point<T> take(const Point<T>* column, int j) const {
    const Point<T> value = column[job_.positions[j]];
    return job_.out_factors != nullptr ? value * job_.out_factors[j] : value;
  }

  void gather_across(const Complex<T>* in, int lines) const {
    const Index step = job_.in_layout.step;
    for (int i = 0; i < job_.inputs; ++i, in += step) {
      if (i + prefetch_rows < job_.inputs) prefetch(in + (prefetch_rows * step), lines * sizeof(*in));
      for (int line = 0; line < lines; line += lanes)
        put(column(line / lanes), i, load(in + line, lines - line));
    }
  }

  void scatter_across(Complex<T>* out, int lines) const {
    const Index step = job_.out_layout.step;
    for (int j = 0; j < job_.outputs; ++j, out += step) {
      if (j + prefetch_rows < job_.outputs) prefetch(out + (prefetch_rows * step), lines * sizeof(*out));
      for (int line = 0; line < lines; line += lanes)
        store(out + line, take(column(line / lanes), j), lines - line);
    }
  }

  /// Lines that are neither contiguous nor side by side take tiles of one point.
  void gather_along(const Complex<T>* in, int lines, Point<T>* column) const {
    const auto [strides, step] = job_.in_layout;
    const int advance = step == 1 ? tile_points : 1;
    for (int i = 0; i < job_.inputs; i += advance) {
      const int points = min(advance, job_.inputs - i);
      std::array<Lane<T>, lanes> tile;
      LANEWISE_UNROLL
      for (int line = 0; line < lanes; ++line) {
        tile[line] = load(&in[(min(line, lines - 1) * strides[2]) + (i * step)].re, 2 * points);
      }
      deal(tile);
      LANEWISE_UNROLL
      for (int p = 0; p < tile_points; ++p) {
        if (p < points) put(column, i + p, {tile[2 * p], tile[(2 * p) + 1]});
      }
    }
  }

  void scatter_along(Complex<T>* out, int lines, const Point<T>* column) const {
    const auto [strides, step] = job_.out_layout;
    const int advance = step == 1 ? tile_points : 1;
    for (int j = 0; j < job_.outputs; j += advance) {
      const int points = min(advance, job_.outputs - j);
      std::array<Lane<T>, lanes> tile;
      LANEWISE_UNROLL
      for (int p = 0; p < tile_points; ++p) {
        const Point<T> value = take(column, j + min(p, points - 1));
        tile[2 * p] = value.re;
        tile[(2 * p) + 1] = value.im;
      }
      deal(tile);
      LANEWISE_UNROLL
      for (int line = 0; line < lanes; ++line) {
        if (line < lines) store(&out[(line * strides[2]) + (j * step)].re, tile[line], 2 * points);
      }
    }
  }

  void transform_column(Point<T>* column) const {
    const fft::Passes<T>& passes = job_.passes;
    const int end = job_.rotation + job_.inputs;
    clear(column + max(0, end - passes.size), column + job_.rotation);
    clear(column + min(end, passes.size), column + passes.size);
    run_passes<T, fft::Sign::minus>(passes, 0, passes.count, column, passes.size);
    if (job_.spectrum == nullptr) return;
    for (int at = 0; at < passes.size; ++at) column[at] = column[at] * job_.spectrum[at];
    run_passes<T, fft::Sign::plus>(passes, 0, passes.count, column, passes.size);
  }

  // A copy, which stores to the columns cannot alias.
  fft::TransformLines<T> job_;
  Point<T>* columns_;
};

template <class T>
void execute(const Context& context, const fft::TransformLines<T>& job) {
  const bool across = job.in_layout.strides[2] == 1 || job.out_layout.strides[2] == 1;
  const int columns = across ? strip_columns<T> : 1;
  const Index strip = Index{columns} * lane_count<T>;
  const Index strips = ceil_div(job.lines[2], strip);
  const ThreadScratch<T> scratch(context, Index{columns} * LineWorker<T>::pitch(job));

  in_parallel(context, volume(job.lines) * job.passes.size, [&] {
    const LineWorker<T> worker(job, scratch.mine());
#pragma omp for collapse(3) schedule(static) nowait
    for (Index a = 0; a < job.lines[0]; ++a) {
      for (Index b = 0; b < job.lines[1]; ++b) {
        for (Index s = 0; s < strips; ++s) {
          const auto offset = [&](const fft::LineLayout& layout) {
            return (a * layout.strides[0]) + (b * layout.strides[1]) + (s * strip * layout.strides[2]);
          };
          worker.transform(job.in + offset(job.in_layout), job.out + offset(job.out_layout),
                           static_cast<int>(min(strip, job.lines[2] - (s * strip))));
        }
      }
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::TransformLines<float>)
LANEWISE_EXPORT_KERNEL(fft::TransformLines<double>)

}  // namespace lanewise
