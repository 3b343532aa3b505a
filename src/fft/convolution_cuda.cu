// Rows are expanded, then in 3D the middle axis; the slowest axis is convolved in place; and both are undone.
#include "fft/padded_line.cuh"

namespace lanewise {
namespace cuda {
namespace {

template <class T>
void execute(const Context& context, const fft::Convolve<T>& job) {
  const auto [depth, height, width] = job.extent;
  const auto padded = [&](int axis) { return Index{job.axes[axis].size} * job.axes[axis].shifts; };
  const auto along = [&](int axis, const Complex<T>* in, Complex<T>* out) {
    return AxisStep<T>{job.axes[axis], static_cast<int>(job.extent[axis]), in, out, job.skip};
  };
  const Index wide_points = depth * height * padded(2);
  const Index tall_points = depth > 1 ? depth * padded(1) * padded(2) : 0;
  auto* wide = job.template reserve<Complex<T>>(context, job.group * (wide_points + tall_points));
  Complex<T>* tall = wide + (job.group * wide_points);

  for (Index first = 0; first < job.slices(); first += job.group) {
    const Index members = std::min(job.group, job.slices() - first);
    const Index offset = first * volume(job.extent);
    const bool has_maps = job.maps != nullptr;
    const Complex<T>* image = has_maps ? job.image : job.image + offset;
    Complex<T>* result = has_maps ? job.result : job.result + offset;
    const bool starts_sum = !has_maps || first == 0;
    const auto rows = [&](const Complex<T>* in, Complex<T>* out) {
      return RowStep<T>{along(2, in, out),
                        depth * height * (has_maps ? 1 : members),
                        static_cast<int>(has_maps ? members : 1),
                        has_maps ? job.maps + offset : nullptr,
                        starts_sum ? image : result,
                        starts_sum ? job.lambda : T{1}};
    };

    expand_rows(context, rows(image, wide));
    if (depth == 1) {
      convolve_columns<T>(context, {along(1, wide, wide), members, padded(2), job.spectrum});
    } else {
      expand_columns<T>(context, {along(1, wide, tall), members * depth, padded(2), nullptr});
      convolve_columns<T>(context, {along(0, tall, tall), members, padded(1) * padded(2), job.spectrum});
      contract_columns<T>(context, {along(1, tall, wide), members * depth, padded(2), nullptr});
    }
    contract_rows(context, rows(wide, result));
  }
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(fft::Convolve<float>)

}  // namespace lanewise
