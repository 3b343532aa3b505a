// Gathers lines into the lanes of columns, transforms them in cache, and scatters them back.
#include "fft/line_movers_cpu.hpp"
#include "fft/line_transform.hpp"
#include "fft/workers.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void transform_strip(const fft::TransformLines<T>& job, const Complex<T>* in, Complex<T>* out, int lines,
                     Point<T>* columns) {
  const int size = job.passes.size;
  const Index pitch = size + 1;
  gather<T>({&in->re, 2 * job.in_layout.strides[2], 2 * job.in_layout.step, 1, 2 * Index{job.inputs}}, lines,
            [=, rotation = job.rotation, factors = job.in_factors](int c, int i, const Point<T>& value) {
              const int at = i + rotation < size ? i + rotation : i + rotation - size;
              columns[(c * pitch) + at] = factors != nullptr ? value * factors[i] : value;
            });
  for (int c = 0; c * lane_count<T> < lines; ++c) {
    Point<T>* column = columns + (c * pitch);
    const int end = job.rotation + job.inputs;
    clear(column + max(0, end - size), column + job.rotation);
    clear(column + min(end, size), column + size);
    transform_column(job.passes, job.spectrum, column);
  }
  scatter<T>({&out->re, 2 * job.out_layout.strides[2], 2 * job.out_layout.step, 1, 2 * Index{job.outputs}},
             lines, [=, positions = job.positions, factors = job.out_factors](int c, int j) {
               const Point<T> value = columns[(c * pitch) + positions[j]];
               return factors != nullptr ? value * factors[j] : value;
             });
}

template <class T>
void execute(const Context& context, const fft::TransformLines<T>& job) {
  const bool across = job.in_layout.strides[2] == 1 || job.out_layout.strides[2] == 1;
  const Index columns =
      across ? min<Index>(strip_columns<T>, ceil_div<Index>(job.lines[2], lane_count<T>)) : 1;
  const Index strip = max<Index>(columns, 1) * lane_count<T>;
  const Index strips = ceil_div(job.lines[2], strip);
  const Index count = job.lines[0] * job.lines[1] * strips;
  const int threads =
      count > 1 && threads_for(context, volume(job.lines) * job.passes.size) > 1 ? context.threads() : 1;

  fft::share_out(threads, count, [&](Index first, Index end) {
    const fft::LocalScratch scratch(context, columns * (job.passes.size + 1) * Index{sizeof(Point<T>)});
    for (Index item = first; item < end; ++item) {
      const Extent at{item / strips / job.lines[1], item / strips % job.lines[1], item % strips * strip};
      const auto offset = [&](const fft::LineLayout& layout) {
        return (at[0] * layout.strides[0]) + (at[1] * layout.strides[1]) + (at[2] * layout.strides[2]);
      };
      transform_strip(job, job.in + offset(job.in_layout), job.out + offset(job.out_layout),
                      static_cast<int>(min(strip, job.lines[2] - at[2])), scratch.as<Point<T>>());
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::TransformLines<float>)
LANEWISE_EXPORT_KERNEL(fft::TransformLines<double>)

}  // namespace lanewise
