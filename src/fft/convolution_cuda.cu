// Rows are expanded, then in 3D the middle axis; the slowest axis is convolved in place; and both are undone.
#include "fft/padded_line.cuh"

namespace lanewise {
namespace cuda {
namespace {

template <class T>
void execute(const Context& context, const fft::Convolve<T>& job) {
  const Extent& in = job.extent;
  const Extent& out = job.result_extent;
  const bool is_volume = job.axes[0].size > 1;
  const bool has_maps = job.maps != nullptr;
  const auto padded = [&](int axis) { return Index{job.axes[axis].size} * job.axes[axis].shifts; };
  const auto along = [&](int axis, const Extent& extent, const Complex<T>* from, Complex<T>* to) {
    return AxisStep<T>{job.axes[axis], static_cast<int>(extent[axis]), from, to, job.skip};
  };

  // A result of the image's extent goes back through the same arrays.
  const auto wide_points = [&](const Extent& extent) {
    return job.group * extent[0] * extent[1] * padded(2);
  };
  const auto points = [&](const Extent& extent) {
    return wide_points(extent) + (is_volume ? job.group * extent[0] * padded(1) * padded(2) : 0);
  };
  auto* wide_in = reserve<Complex<T>>(context, *job.workspace, points(in) + (in == out ? 0 : points(out)));
  Complex<T>* wide_out = in == out ? wide_in : wide_in + points(in);
  Complex<T>* tall_in = wide_in + wide_points(in);
  Complex<T>* tall_out = wide_out + wide_points(out);

  for (Index first = 0; first < job.slices(); first += job.group) {
    const Index members = std::min(job.group, job.slices() - first);
    const Complex<T>* image = job.image + (has_maps ? 0 : first * volume(in));
    Complex<T>* result = job.result + (has_maps ? 0 : first * volume(out));
    const bool starts_sum = !has_maps || (first == 0 && !job.continues);
    const auto rows = [&](const Extent& extent, const Complex<T>* from, Complex<T>* to) {
      return RowStep<T>{along(2, extent, from, to),
                        extent[0] * extent[1] * (has_maps ? 1 : members),
                        static_cast<int>(has_maps ? members : 1),
                        has_maps ? job.maps + (first * volume(in)) : nullptr,
                        starts_sum ? image : result,
                        starts_sum ? job.lambda : T{1}};
    };
    const auto convolve = [&](int axis, const Complex<T>* from, Complex<T>* to, Index columns) {
      convolve_columns(context, ColumnStep<T>{along(axis, in, from, to), members, columns, job.spectrum,
                                              job.complex_spectrum, static_cast<int>(out[axis])});
    };

    expand_rows(context, rows(in, image, wide_in));
    if (is_volume) {
      expand_columns(context, ColumnStep<T>{along(1, in, wide_in, tall_in), members * in[0], padded(2)});
      convolve(0, tall_in, tall_out, padded(1) * padded(2));
      contract_columns(context,
                       ColumnStep<T>{along(1, out, tall_out, wide_out), members * out[0], padded(2)});
    } else {
      convolve(1, wide_in, wide_out, padded(2));
    }
    contract_rows(context, rows(out, wide_out, result));
  }
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(fft::Convolve<float>)
LANEWISE_EXPORT_KERNEL(fft::Convolve<double>)

}  // namespace lanewise
