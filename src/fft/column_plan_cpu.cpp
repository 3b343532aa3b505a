#include "fft/column_plan.hpp"

#include "fft/edge_passes_cpu.hpp"
#include "fft/line_movers_cpu.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void multiply(Point<T>* column, const Complex<T>* factors, int count) {
  if (factors == nullptr) return;
  for (int i = 0; i < count; ++i) column[i] = column[i] * factors[i];
}

/// Frequency k is at `position(k)`.
template <class T, class Position>
void untangle_column(const fft::ColumnPlan<T>& plan, Point<T>* column, const Position& position) {
  const int n = plan.length;
  const T* re = plan.untangling.re();
  const T* im = plan.untangling.im();
  for (int k = 0; 2 * k <= n; ++k) {
    Point<T> low = column[position(k)];
    Point<T> high = column[position(n - k)];
    fft::untangle(low, high, Complex<T>{re[k], im[k]});
    column[position(k)] = low;
    column[position(n - k)] = high;
  }
}

/// Turns the `filled` pairs that were gathered into the input of the complex transform.
template <class T>
void prepare(const fft::ColumnPlan<T>& plan, fft::Flow flow, int filled, Point<T>* column) {
  const int n = plan.length;
  clear(column + filled, column + n + 1);
  if (flow == fft::Flow::to_real) {
    column[0].im = T{0};
    column[n].im = T{0};
    if (plan.paired) {
      untangle_column(plan, column, [](int k) { return k; });
    } else {
      for (int k = 1; 2 * k < n; ++k) column[n - k] = conj(column[k]);
    }
  } else if (flow == fft::Flow::from_real && !plan.paired) {
    for (int i = n - 1; i >= 0; --i) column[i] = {i % 2 == 0 ? column[i / 2].re : column[i / 2].im, T{0}};
  }
}

/// Turns the complex transform's output into the pairs to scatter.
template <class T>
void finish(const fft::ColumnPlan<T>& plan, fft::Flow flow, Point<T>* column) {
  const int n = plan.length;
  const int* positions = plan.positions.data();
  if (flow == fft::Flow::from_real && plan.paired) {
    column[positions[n]] = column[0];
    untangle_column(plan, column, [=](int k) { return positions[k]; });
  } else if (flow == fft::Flow::from_real) {
    column[0].im = T{0};
  } else if (flow == fft::Flow::to_real && !plan.paired) {
    for (int i = 0; i < n; i += 2)
      column[positions[i / 2]] = {column[positions[i]].re, -column[positions[i + 1]].re};
  }
}

/// Complex lines that lie side by side need no moves of their own.
template <class T>
void transform_fused(const fft::ColumnPlan<T>& plan, const fft::Lines<T>& lines, Index first, int count,
                     Point<T>* columns) {
  const fft::Passes<T>& passes = plan.line.tables().passes;
  const Index pitch = plan.pitch();
  read_pass<T>(passes, {lines.in.data + (2 * first), lines.in.step, count, lines.distant ? lines.in.step : 0},
               lines.flip(), columns, pitch);
  for (int c = 0; c * lane_count<T> < count; ++c)
    run_passes<T, fft::Sign::minus>(passes, 1, passes.count - 1, columns + (c * pitch), passes.size);
  write_pass<T>(passes, plan.positions.data(), columns, pitch, {lines.scale, lines.scale * lines.flip()},
                {lines.out.data + (2 * first), lines.out.step, count, lines.distant ? lines.out.step : 0});
}

template <class T>
void execute(const Context& /*context*/, const fft::TransformColumns<T>& job) {
  const fft::ColumnPlan<T>& plan = job.plan;
  const fft::Lines<T>& lines = job.lines;
  const fft::TransformLines<T>& tables = plan.line.tables();
  auto* const columns = static_cast<Point<T>*>(job.scratch);
  const Index pitch = plan.pitch();
  const Index strip = Index{job.columns} * lane_count<T>;
  const T flip = lines.flip();
  const T scale = lines.flow == fft::Flow::from_real && plan.paired ? lines.scale / 2 : lines.scale;
  const bool plain =
      lines.flow == fft::Flow::complex && lines.in.scalars == lines.out.scalars && tables.spectrum == nullptr;
  const bool fuses = plain && lines.in.stride == 2 && lines.out.stride == 2 && tables.passes.count > 1;

  for (Index first = 0; first < lines.count; first += strip) {
    const auto count = static_cast<int>(min(strip, lines.count - first));
    if (fuses && count >= lane_count<T>) {
      transform_fused(plan, lines, first, count, columns);
      continue;
    }
    gather(lines.in.from_line(first), count, [=](int c, int i, const Point<T>& value) {
      columns[(c * pitch) + i] = {value.re, value.im * flip};
    });
    for (int c = 0; c * lane_count<T> < count; ++c) {
      Point<T>* column = columns + (c * pitch);
      if (plain) {
        run_passes<T, fft::Sign::minus>(tables.passes, 0, tables.passes.count, column, plan.length);
        continue;
      }
      prepare(plan, lines.flow, static_cast<int>(ceil_div<Index>(lines.in.scalars, 2)), column);
      multiply(column, tables.in_factors, plan.length);
      clear(column + plan.length, column + tables.passes.size);
      transform_column(tables.passes, tables.spectrum, column);
      multiply(column, tables.out_factors, plan.length);
      finish(plan, lines.flow, column);
    }
    scatter(lines.out.from_line(first), count,
            [=, positions = plan.positions.data(), flipped = scale * flip](int c, int i) {
              const Point<T>& value = columns[(c * pitch) + positions[i]];
              return Point<T>{value.re * scale, value.im * flipped};
            });
  }
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::TransformColumns<float>)
LANEWISE_EXPORT_KERNEL(fft::TransformColumns<double>)

}  // namespace lanewise
