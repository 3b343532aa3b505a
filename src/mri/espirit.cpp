#include "mri/espirit.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "fft/radix_plan.hpp"
#include "mri/coils.hpp"
#include "mri/eigenmaps.hpp"
#include "mri/phase_reference.hpp"
#include "mri/subspace.hpp"

namespace lanewise::mri {
namespace {

constexpr Index most_coils = 256;
constexpr Index most_sets = 4;

void check(const EspiritOptions& options, const Problem& problem) {
  require(options.calibration_size >= 6 && options.calibration_size <= 64,
          "the calibration size is {}; expected 6 to 64", options.calibration_size);
  const int kernel = options.kernel_size.value_or(2);
  require(kernel >= 2 && kernel <= 12, "the kernel size is {}; expected 2 to 12", kernel);
  require(options.threshold > 0 && options.threshold < 1,
          "the threshold is {}; expected a number between 0 and 1", options.threshold);
  require(options.crop >= 0 && options.crop < 1, "the crop is {}; expected 0 or more, and less than 1",
          options.crop);
  require(options.sets >= 1 && options.sets <= std::min(most_sets, problem.coils),
          "{} sets of maps were asked for; expected 1 to {}, and no more than the {} coils", options.sets,
          most_sets, problem.coils);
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

std::vector<Cfloat> phase_table(Index lags, Index length) {
  std::vector<Cfloat> table;
  for (Index lag = -(lags / 2); lag <= lags / 2; ++lag) {
    for (Index x = 0; x < length; ++x)
      table.push_back(to_complex<float>(fft::root_of_unity(lag * (x - (length / 2)), length)));
  }
  return table;
}

/// Rewrites the series along the last axis in sines and cosines, which halves the work at each pixel, and
/// returns those as [term][x].
std::vector<float> make_last_axis_real(CoilConvolution& convolution, Index width) {
  const Index terms = convolution.lags[2];
  const Index pairs = std::ssize(convolution.values) / volume(convolution.lags);
  for (Index line = 0; line < convolution.lags[0] * convolution.lags[1]; ++line) {
    Cfloat* series = convolution.values.data() + (line * terms * pairs);
    for (Index i = 0; i < terms / 2 * pairs; ++i) {
      Cfloat& negative = series[i];
      Cfloat& positive = series[((terms - 1 - (i / pairs)) * pairs) + (i % pairs)];
      const Cfloat difference = negative - positive;
      positive += negative;
      negative = {-difference.im, difference.re};
    }
  }
  std::vector<float> waves;
  for (const Cfloat phase : phase_table(terms, width))
    waves.push_back(std::ssize(waves) < terms / 2 * width ? phase.im : phase.re);
  return waves;
}

void write_eigenvectors(const Context& context, CoilConvolution convolution, const Buffer<Cfloat>& references,
                        const Problem& problem, const EspiritOptions& options, Cfloat* maps) {
  const auto [depth, height, width] = problem.image;
  const Extent& lags = convolution.lags;
  std::array<Buffer<Cfloat>, 2> tables;
  for (int axis = 0; axis < 2; ++axis) tables[axis] = {context, phase_table(lags[axis], problem.image[axis])};
  const auto phases = [&](int axis, Index first, Index count) {
    return LagPhases{.values = tables[axis].data() + first,
                     .lags = static_cast<int>(lags[axis]),
                     .length = problem.image[axis],
                     .count = count};
  };

  const Buffer<float> waves(context, make_last_axis_real(convolution, width));
  const Buffer<Cfloat> series(context, convolution.values);
  const Index row_terms = series.size() / (lags[0] * lags[1]);
  // Several planes at once, or a band of one. A CPU keeps their series in cache.
  const Index rows_at_once =
      std::max<Index>((context.on_gpu() ? 1 << 23 : context.threads() << 16) / row_terms, context.threads());
  const Index group = std::clamp<Index>(rows_at_once / height, 1, depth);
  const Index band = std::min(rows_at_once, height);
  const Buffer<Cfloat> by_plane(context, group * lags[1] * row_terms);
  const Buffer<Cfloat> by_row(context, group * band * row_terms);
  for (Index first = 0; first < depth; first += group) {
    const Index planes = std::min(group, depth - first);
    run(context, SumLags{.phases = phases(0, first, planes),
                         .outer = 1,
                         .inner = lags[1] * row_terms,
                         .in = series.data(),
                         .out = by_plane.data()});
    for (Index top = 0; top < height; top += band) {
      context.report("mapping coils", (first * height) + top, depth * height);
      const Index rows = std::min(band, height - top);
      run(context, SumLags{.phases = phases(1, top, rows),
                           .outer = planes,
                           .inner = row_terms,
                           .in = by_plane.data(),
                           .out = by_row.data()});
      run(context, LeadingEigenvectors{.waves = waves.data(),
                                       .terms = static_cast<int>(lags[2]),
                                       .width = width,
                                       .rows = planes * rows,
                                       .series = by_row.data(),
                                       .coils = static_cast<int>(problem.coils),
                                       .sets = options.sets,
                                       .references = references.data(),
                                       .crop = static_cast<float>(options.crop),
                                       .maps = maps + (((first * height) + top) * width),
                                       .coil_stride = problem.pixels()});
    }
  }
}

}  // namespace

Buffer<Cfloat> estimate_maps(const Context& context, const Problem& problem, const CoilData& kspace,
                             const EspiritOptions& options) {
  check(options, problem);
  require(!kspace.all_zero, "the k-space is zero everywhere, so no coil maps can be estimated");
  const Buffer<Cfloat> maps(context, options.sets * problem.coils * problem.pixels());
  if (problem.coils == 1) {
    run(context, MultiplyCoils{.in = nullptr, .coils = 1, .pixels = problem.pixels(), .out = maps.data()});
    return maps;
  }
  const Calibration calibration = extract_calibration(context, problem, kspace, options.calibration_size);
  const auto [convolution, references] = [&] {
    const Context host(context.execution(), Device::cpu());
    return std::pair(
        project_onto_signal(host, calibration, kernel_extent(calibration, options), options.threshold),
        phase_references(host, calibration));
  }();
  write_eigenvectors(context, convolution, {context, references}, problem, options, maps.data());
  return maps;
}

Array<Complex64> estimate_maps(const Scan& scan, const EspiritOptions& options, const Execution& execution) {
  constexpr double passes = 3;
  const Context context(execution, choose_device_for(scan, std::nullopt, passes, execution));
  const Problem problem(context, scan, std::nullopt);
  const Index copied = is_usable_in_place(context, problem.kspace) ? 0 : problem.kspace.size();
  check(options, problem);
  Shape shape = problem.maps_shape();
  if (options.sets > 1) shape.insert(shape.begin(), options.sets);
  require_memory(context, (element_count(shape) + copied) * Index{sizeof(Cfloat)},
                 fmt::format("estimating maps of {}", shape));
  const CoilData kspace(context, problem.kspace, "the k-space");
  Array<Complex64> maps = to_array<Complex64>(context, estimate_maps(context, problem, kspace, options),
                                              shape, scan.kspace.device);
  context.synchronize();
  return maps;
}

}  // namespace lanewise::mri
