#include "lanewise/calibration.hpp"

#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "lanewise/io.hpp"

namespace lanewise::python {
namespace {

using ComplexView = View<const Complex64>;

auto compress(const ComplexView& kspace, std::optional<Index> coils, double energy,
              const Execution& execution) {
  mri::Compression found = mri::compression_matrix(kspace, {.coils = coils, .energy = energy}, execution);
  Array<Complex64> mixed = mri::mix_coils(found.matrix, kspace, execution);
  return std::tuple(std::move(mixed), std::move(found.matrix), std::move(found.shares));
}

auto estimate_delays(const mri::Scan& scan, const Execution& execution) {
  const auto [xx, yy, xy, zz, xz, yz] = mri::estimate_delays(scan, execution);
  return std::array{xx, yy, xy, zz, xz, yz};
}

Array<float> correct_delays(const View<const float>& trajectory, const std::array<double, 6>& delays,
                            const Execution& execution) {
  const auto [xx, yy, xy, zz, xz, yz] = delays;
  return mri::correct_delays(trajectory, {.xx = xx, .yy = yy, .xy = xy, .zz = zz, .xz = xz, .yz = yz},
                             execution);
}

}  // namespace

void bind_calibration(nb::module_& module) {
  module.def("scan_of", [](const ComplexView& kspace, const std::optional<View<const float>>& trajectory,
                           const Shape& shape) {
    return mri::Scan{.kspace = kspace, .trajectory = trajectory, .shape = shape};
  });
  module.def("middle_scan",
             [](const io::Dataset& dataset) { return dataset.frames[dataset.frames.size() / 2].scan; });
  module.def("mix_coils", &mri::mix_coils, WithoutGil());
  module.def("whitening_matrix", &mri::whitening_matrix, WithoutGil());
  module.def("compress", &compress, WithoutGil());
  module.def("estimate_noise", &mri::estimate_noise, WithoutGil());
  module.def("estimate_delays", &estimate_delays, WithoutGil());
  module.def("correct_delays", &correct_delays, WithoutGil());
}

}  // namespace lanewise::python
