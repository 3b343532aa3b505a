#include "mri/espirit.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "fft/radix_plan.hpp"
#include "mri/coils.hpp"
#include "mri/eigenmaps.hpp"
#include "mri/subspace.hpp"

namespace lanewise::mri {
namespace {

constexpr Index most_coils = 256;

void check(const EspiritOptions& options, const Problem& problem) {
  require(options.calibration_size >= 6 && options.calibration_size <= 64,
          "the calibration size is {}; expected 6 to 64", options.calibration_size);
  const int kernel = options.kernel_size.value_or(2);
  require(kernel >= 2 && kernel <= 12, "the kernel size is {}; expected 2 to 12", kernel);
  require(options.threshold > 0 && options.threshold < 1,
          "the threshold is {}; expected a number between 0 and 1", options.threshold);
  require(options.crop >= 0 && options.crop < 1, "the crop is {}; expected 0 or more, and less than 1",
          options.crop);
  require(problem.coils <= most_coils,
          "the k-space has shape {}, which reads as {} coils; maps can be estimated for at most {}. The "
          "coils are the first axis",
          problem.kspace.shape, problem.coils, most_coils);
}

Extent kernel_extent(const Calibration& calibration, const EspiritOptions& options) {
  const Index wanted = options.kernel_size.value_or(calibration.extent[0] > 1 ? 5 : 6);
  Extent kernel{};
  // A patch needs more places than it has cells, or the patches cannot span the subspace. And the peak of
  // k-space must pass through every cell of it, or the few patches that hold the peak drown the rest.
  for (int axis = 0; axis < 3; ++axis) {
    const Index width = calibration.extent[axis];
    kernel[axis] = std::min(
        {wanted, (width + 1) / 2, std::max<Index>(3, (width - 2) / 2), calibration.margin[axis] + 1});
  }
  return kernel;
}

Buffer<Cfloat> phase_table(const Context& context, Index lags, Index length) {
  std::vector<Cfloat> table;
  for (Index lag = -(lags / 2); lag <= lags / 2; ++lag) {
    for (Index x = 0; x < length; ++x)
      table.push_back(to_complex<float>(fft::root_of_unity(lag * (x - (length / 2)), length)));
  }
  return {context, table};
}

void write_eigenvectors(const Context& context, const CoilConvolution& convolution, const Problem& problem,
                        float crop, Cfloat* maps) {
  const auto [depth, height, width] = problem.image;
  const Extent& lags = convolution.lags;
  std::array<Buffer<Cfloat>, 3> tables;
  for (int axis = 0; axis < 3; ++axis) tables[axis] = phase_table(context, lags[axis], problem.image[axis]);
  const auto phases = [&](int axis, Index first, Index count) {
    return LagPhases{.values = tables[axis].data() + first,
                     .lags = static_cast<int>(lags[axis]),
                     .length = problem.image[axis],
                     .count = count};
  };

  const Buffer<Cfloat> series(context, convolution.values);
  const Buffer<Cfloat> reference(context, convolution.reference);
  const Index row_terms = series.size() / (lags[0] * lags[1]);
  constexpr Index terms_at_once = 1 << 21;
  const Index group = std::clamp<Index>(terms_at_once / (height * row_terms), 1, depth);
  const Buffer<Cfloat> by_plane(context, group * lags[1] * row_terms);
  const Buffer<Cfloat> by_row(context, group * height * row_terms);
  for (Index first = 0; first < depth; first += group) {
    context.report("mapping coils", first, depth);
    const Index planes = std::min(group, depth - first);
    run(context, SumLags{.phases = phases(0, first, planes),
                         .outer = 1,
                         .inner = lags[1] * row_terms,
                         .in = series.data(),
                         .out = by_plane.data()});
    run(context, SumLags{.phases = phases(1, 0, height),
                         .outer = planes,
                         .inner = row_terms,
                         .in = by_plane.data(),
                         .out = by_row.data()});
    run(context, LeadingEigenvectors{.phases = phases(2, 0, width),
                                     .rows = planes * height,
                                     .series = by_row.data(),
                                     .coils = static_cast<int>(problem.coils),
                                     .reference = reference.data(),
                                     .crop = crop,
                                     .maps = maps + (first * height * width),
                                     .coil_stride = problem.pixels()});
  }
}

}  // namespace

Buffer<Cfloat> estimate_maps(const Context& context, const Problem& problem, const CoilData& kspace,
                             const EspiritOptions& options) {
  check(options, problem);
  require(!kspace.all_zero, "the k-space is zero everywhere, so no coil maps can be estimated");
  const Buffer<Cfloat> maps(context, problem.coils * problem.pixels());
  if (problem.coils == 1) {
    run(context, MultiplyCoils{.in = nullptr, .coils = 1, .pixels = problem.pixels(), .out = maps.data()});
    return maps;
  }
  const Calibration calibration = extract_calibration(context, problem, kspace, options.calibration_size);
  const CoilConvolution convolution =
      project_onto_signal(Context(context.execution(), Device::cpu()), calibration,
                          kernel_extent(calibration, options), options.threshold);
  write_eigenvectors(context, convolution, problem, static_cast<float>(options.crop), maps.data());
  return maps;
}

Array<Complex64> estimate_maps(const Scan& scan, const EspiritOptions& options, const Execution& execution) {
  constexpr double passes = 3;
  const Context context(execution, choose_device_for(scan, std::nullopt, passes, execution));
  const Problem problem(context, scan, std::nullopt);
  const Index copied = is_usable_in_place(context, problem.kspace) ? 0 : problem.kspace.size();
  require_memory(context, ((problem.coils * problem.pixels()) + copied) * Index{sizeof(Cfloat)},
                 fmt::format("estimating maps of {}", problem.maps_shape()));
  const CoilData kspace(context, problem.kspace, "the k-space");
  Array<Complex64> maps = to_array<Complex64>(context, estimate_maps(context, problem, kspace, options),
                                              problem.maps_shape(), scan.kspace.device);
  context.synchronize();
  return maps;
}

}  // namespace lanewise::mri
