#include "lanewise/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/staging.hpp"
#include "simulate/phantom.hpp"
#include "simulate/sampling.hpp"

namespace lanewise::mri {
namespace {

constexpr Index max_length = Index{1} << 20;
constexpr Index max_coils = 1024;
constexpr std::string_view stage = "simulating";

void check(const SimulationOptions& options) {
  const Shape& shape = options.shape;
  require(shape.size() == 2 || shape.size() == 3, "shape is {}; expected two or three lengths", shape);
  require(std::ranges::min(shape) >= 2 && std::ranges::max(shape) <= max_length,
          "shape is {}; expected lengths from 2 to {}", shape, max_length);
  require(options.sampling != Sampling::spiral || shape.size() == 2,
          "shape is {}; expected two lengths for a spiral scan", shape);
  require(options.coils >= 1 && options.coils <= max_coils, "coils is {}; expected 1 to {}", options.coils,
          max_coils);
  require(!options.shots || options.sampling != Sampling::cartesian,
          "a Cartesian scan takes no number of shots; set its acceleration instead");
  require(options.shots.value_or(1) >= 1, "shots is {}; expected at least 1", options.shots.value_or(1));
  require(options.acceleration >= 1, "acceleration is {}; expected at least 1", options.acceleration);
  require(options.calibration_size >= 0, "calibration size is {}; expected 0 or more",
          options.calibration_size);
  require(std::isfinite(options.noise) && options.noise >= 0,
          "noise is {}; expected a finite number, 0 or more", options.noise);
}

Shape for_each_coil(Index coils, Shape shape) {
  shape.insert(shape.begin(), coils);
  return shape;
}

Array<Complex64> sample_kspace(const Context& context, const Phantom& phantom, const CoilWaves& waves,
                               const SimulationOptions& options, const Array<float>& trajectory) {
  const Shape shape = sample_shape(options);
  const Index samples = element_count(shape);
  const auto components =
      to_buffer(context, View<const float>(trajectory.data(), {samples, phantom.rank}).transposed());
  const Buffer<Cfloat> kspace(context, waves.coils * samples);
  // The sum over pixels is ∏N times the integral.
  const auto scale = static_cast<float>(std::sqrt(element_count(options.shape)));
  run(context, PhantomKspace{.phantom = phantom,
                             .waves = waves,
                             .scale = scale,
                             .samples = samples,
                             .trajectory = components.data(),
                             .kspace = kspace.data()});
  return to_array<Complex64>(context, kspace, for_each_coil(waves.coils, shape), Device::cpu());
}

void draw(const Context& context, const Phantom& phantom, const CoilWaves& waves, const Shape& shape,
          Simulation& simulation) {
  std::vector<float> positions(shape.back());
  for (Index i = 0; i < shape.back(); ++i) positions[i] = pixel_position(i, shape.back());
  const Buffer<float> columns(context, positions);
  const Buffer<Cfloat> image(context, element_count(shape));
  const Buffer<Cfloat> maps(context, waves.coils * image.size());
  run(context, PhantomImage{.phantom = phantom,
                            .waves = waves,
                            .lengths = {shape[0], shape[1], phantom.rank == 3 ? shape[2] : 1},
                            .columns = columns.data(),
                            .image = image.data(),
                            .maps = maps.data()});
  simulation.image = to_array<Complex64>(context, image, shape, Device::cpu());
  simulation.maps = to_array<Complex64>(context, maps, for_each_coil(waves.coils, shape), Device::cpu());
}

/// Adds the noise, and clears the shots that the scan skips. On the host, so that a seed means the same
/// on every device.
void acquire(const SimulationOptions& options, Array<Complex64>& kspace) {
  std::mt19937_64 random(options.seed);
  std::normal_distribution<float> normal;
  const auto deviation = static_cast<float>(options.noise / std::numbers::sqrt2);
  const Index length = kspace.shape().back();
  const Index shots = kspace.size() / (options.coils * length);
  for (Index row = 0; row < options.coils * shots; ++row) {
    Complex64* readout = kspace.data() + (row * length);
    if (!is_acquired(options, row % shots)) {
      std::fill_n(readout, length, Complex64{});
    } else if (options.noise > 0) {
      for (Index i = 0; i < length; ++i) readout[i] += deviation * Complex64{normal(random), normal(random)};
    }
  }
}

}  // namespace

Simulation simulate(const SimulationOptions& options, const Execution& execution) {
  check(options);
  const int rank = static_cast<int>(options.shape.size());
  const Index samples = element_count(sample_shape(options));
  const Index pixels = element_count(options.shape);
  // At least as much as the results and the kernel's copy of the trajectory take.
  const Index bytes = element_count({samples + pixels, options.coils + rank, sizeof(Cfloat)});
  const double core_seconds = 1e-7 * static_cast<double>(samples + pixels);
  const Context context(execution, choose_device(execution, {}, core_seconds, bytes));
  require_memory(context, bytes, "the simulation");

  const Phantom phantom = shepp_logan(rank);
  CoilWaves waves = coil_waves(rank, options.coils);
  const Buffer<Cfloat> weights(context, coil_weights(rank, waves));
  waves.weights = weights.data();

  Simulation simulation;
  context.report(stage, 0, 3);
  simulation.trajectory = make_trajectory(options);
  simulation.kspace = sample_kspace(context, phantom, waves, options, simulation.trajectory);
  if (options.sampling == Sampling::cartesian) simulation.trajectory = {};
  context.report(stage, 1, 3);
  acquire(options, simulation.kspace);
  context.report(stage, 2, 3);
  draw(context, phantom, waves, options.shape, simulation);
  context.report(stage, 3, 3);
  return simulation;
}

}  // namespace lanewise::mri
