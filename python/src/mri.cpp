#include "lanewise/mri.hpp"

#include "bindings.hpp"
#include "lanewise/io.hpp"
#include "lanewise/simulate.hpp"

namespace lanewise::python {
namespace {

using ComplexView = View<const Complex64>;

void make_scan(mri::Scan* self, const ComplexView& kspace, const std::optional<View<const float>>& trajectory,
               std::string_view units, const std::vector<double>& field_of_view, const Shape& shape,
               const std::optional<ComplexView>& calibration) {
  new (self) mri::Scan{.kspace = kspace,
                       .trajectory = trajectory,
                       .units = parse_trajectory_units(units),
                       .field_of_view = field_of_view,
                       .shape = shape,
                       .calibration = calibration};
}

/// `Source` is a scan or a dataset, and its namespace holds the function that is called.
template <class Source>
Array<Complex64> maps_of(const Source& source, int calibration_size, std::optional<int> kernel_size,
                         double threshold, double crop, int sets, const Execution& execution) {
  const mri::EspiritOptions options{.calibration_size = calibration_size,
                                    .kernel_size = kernel_size,
                                    .threshold = threshold,
                                    .crop = crop,
                                    .sets = sets};
  return estimate_maps(source, options, execution);
}

template <class Source>
auto reconstruction_of(const Source& source, bool gridding, const std::optional<ComplexView>& maps,
                       std::optional<double> lambda, std::optional<int> iterations,
                       std::optional<double> tolerance, bool precondition, bool exact,
                       const Execution& execution) {
  const mri::ReconstructionOptions options{.method = gridding ? mri::Method::gridding : mri::Method::cg,
                                           .maps = maps,
                                           .lambda = lambda,
                                           .iterations = iterations,
                                           .tolerance = tolerance,
                                           .precondition = precondition,
                                           .exact = exact};
  auto result = reconstruct(source, options, execution);
  std::optional<io::Layout> layout;
  if constexpr (std::same_as<Source, io::Dataset>) layout = result.layout;
  return std::tuple(std::move(result.image), std::move(result.maps), result.lambda,
                    std::move(result.residuals), result.converged, result.device, std::move(layout));
}

auto simulate(const Shape& shape, std::string_view sampling, Index coils, std::optional<Index> shots,
              int acceleration, Index calibration_size, double noise, std::uint64_t seed,
              const Execution& execution) {
  mri::Simulation result = mri::simulate({.shape = shape,
                                          .sampling = mri::parse_sampling(sampling),
                                          .coils = coils,
                                          .shots = shots,
                                          .acceleration = acceleration,
                                          .calibration_size = calibration_size,
                                          .noise = noise,
                                          .seed = seed},
                                         execution);
  return std::tuple(std::move(result.kspace), std::move(result.trajectory), std::move(result.maps),
                    std::move(result.image));
}

}  // namespace

void bind_mri(nb::module_& module) {
  nb::class_<mri::Scan>(module, "Scan").def("__init__", &make_scan);
  module.def("estimate_maps", &maps_of<mri::Scan>, WithoutGil());
  module.def("estimate_maps", &maps_of<io::Dataset>, WithoutGil());
  module.def("reconstruct", &reconstruction_of<mri::Scan>, WithoutGil());
  module.def("reconstruct", &reconstruction_of<io::Dataset>, WithoutGil());
  module.def("simulate", &simulate, WithoutGil());
}

}  // namespace lanewise::python
