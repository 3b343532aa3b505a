#include "lanewise/mri.hpp"

#include "bindings.hpp"
#include "lanewise/io.hpp"
#include "lanewise/simulate.hpp"

namespace lanewise::python {
namespace {

using ComplexView = View<const Complex64>;
using Options = mri::ReconstructionOptions;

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

void describe_scan(mri::Scan& scan, Index frames, const std::optional<ComplexView>& noise,
                   std::optional<double> noise_level, const std::optional<View<const float>>& times,
                   double dwell_time, double start_time) {
  scan.frames = frames;
  scan.noise = noise;
  scan.noise_level = noise_level;
  scan.times = times;
  scan.dwell_time = dwell_time;
  scan.start_time = start_time;
}

void make_options(Options* self, bool gridding, const std::optional<ComplexView>& maps,
                  std::optional<int> iterations, std::optional<double> tolerance, bool precondition,
                  bool exact, std::optional<Index> max_memory) {
  new (self) Options{.method = gridding ? mri::Method::gridding : mri::Method::cg,
                     .maps = maps,
                     .iterations = iterations,
                     .tolerance = tolerance,
                     .precondition = precondition,
                     .exact = exact,
                     .max_memory = max_memory};
}

void set_prior(Options& options, std::string_view regulariser, std::optional<double> lambda, bool auto_lambda,
               const std::optional<ComplexView>& reference, double edge_threshold) {
  options.regulariser = mri::parse_regulariser(regulariser);
  options.lambda = lambda;
  options.auto_lambda = auto_lambda;
  options.reference = reference;
  options.edge_threshold = edge_threshold;
}

void set_time_prior(Options& options, std::string_view regulariser, std::optional<double> lambda,
                    const std::optional<ComplexView>& basis) {
  options.time_regulariser = mri::parse_time_regulariser(regulariser);
  options.time_lambda = lambda;
  options.basis = basis;
}

void set_corrections(Options& options, const std::optional<View<const float>>& field_map,
                     bool smooth_field_map, std::optional<int> segments, int sets,
                     std::optional<Index> virtual_coils, bool correct_delays) {
  options.field_map = field_map;
  options.smooth_field_map = smooth_field_map;
  options.segments = segments;
  options.espirit.sets = sets;
  options.virtual_coils = virtual_coils;
  options.correct_delays = correct_delays;
}

/// Takes the arrays out of `result`.
auto as_tuple(mri::Reconstruction& result, std::optional<io::Layout> layout) {
  std::vector<std::tuple<std::string, double>> timings;
  timings.reserve(result.timings.size());
  for (const mri::StageTime& time : result.timings) timings.emplace_back(time.stage, time.seconds);
  std::optional<std::tuple<double, double, double>> delays;
  if (result.delays) delays = std::tuple_cat(*result.delays);
  return std::tuple(
      std::tuple(std::move(result.image), std::move(result.maps), std::move(result.components)),
      std::tuple(result.lambda, result.time_lambda, result.noise_level, delays, result.image_level),
      std::tuple(result.virtual_coils, result.segments, result.coil_batches),
      std::tuple(std::move(result.residuals), result.converged, std::move(timings)), result.device,
      std::move(layout));
}

auto reconstruct_scan(const mri::Scan& scan, const Options& options, const Execution& execution) {
  mri::Reconstruction result = mri::reconstruct(scan, options, execution);
  return as_tuple(result, std::nullopt);
}

auto reconstruct_dataset(const io::Dataset& dataset, const Options& options, const Execution& execution) {
  io::DatasetReconstruction result = io::reconstruct(dataset, options, execution);
  return as_tuple(result, result.layout);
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
  nb::class_<mri::Scan>(module, "Scan").def("__init__", &make_scan).def("describe", &describe_scan);
  nb::class_<Options>(module, "ReconstructionOptions")
      .def("__init__", &make_options)
      .def("set_prior", &set_prior)
      .def("set_time_prior", &set_time_prior)
      .def("set_corrections", &set_corrections);
  module.def("estimate_maps", &maps_of<mri::Scan>, WithoutGil());
  module.def("estimate_maps", &maps_of<io::Dataset>, WithoutGil());
  module.def("reconstruct", &reconstruct_scan, WithoutGil());
  module.def("reconstruct", &reconstruct_dataset, WithoutGil());
  module.def("simulate", &simulate, WithoutGil());
}

}  // namespace lanewise::python
