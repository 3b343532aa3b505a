#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

mri::Scan scan_of(const mri::Simulation& simulation, const Shape& shape) {
  mri::Scan scan{.kspace = simulation.kspace, .shape = shape};
  if (!simulation.trajectory.empty()) scan.trajectory = simulation.trajectory;
  return scan;
}

/// The mean of |true mapᴴ · estimate| over the object: 1 where they differ only by a phase.
double agreement(const mri::Simulation& truth, const Array<Complex64>& maps) {
  const Index pixels = truth.image.size();
  double sum = 0;
  double count = 0;
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    if (std::abs(truth.image.data()[pixel]) < 0.1F) continue;
    Complex64 product = 0;
    for (Index at = pixel; at < maps.size(); at += pixels)
      product += std::conj(truth.maps.data()[at]) * maps.data()[at];
    // ESPIRiT's maps are periodic, so they bend where the object nears the edge of the field of view.
    EXPECT_GT(std::abs(product), 0.95F);
    sum += std::abs(product);
    ++count;
  }
  return sum / count;
}

Exact magnitude(const Array<Complex64>& image) {
  Exact values = exact(image);
  for (auto& value : values) value = std::abs(value);
  return values;
}

using Espirit = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Espirit);

TEST_P(Espirit, RecoversTheTrueMaps) {
  for (const mri::SimulationOptions& options :
       {mri::SimulationOptions{.shape = {64, 64}, .noise = 0.01},
        mri::SimulationOptions{.shape = {65, 47}, .sampling = mri::Sampling::spiral, .coils = 5},
        mri::SimulationOptions{.shape = {63, 80}, .sampling = mri::Sampling::cartesian, .acceleration = 3},
        mri::SimulationOptions{.shape = {28, 28, 28}, .coils = 3, .shots = 900}}) {
    const mri::Simulation truth = mri::simulate(options);
    EXPECT_GT(agreement(truth, mri::estimate_maps(scan_of(truth, options.shape), {}, execution())), 0.998)
        << to_string(options.shape);
  }
}

TEST_P(Espirit, DefaultsRecoverThePhantom) {
  for (const mri::SimulationOptions& options :
       {mri::SimulationOptions{.shape = {96, 96}, .acceleration = 2},
        mri::SimulationOptions{.shape = {96, 96}, .sampling = mri::Sampling::spiral},
        mri::SimulationOptions{.shape = {96, 96}, .sampling = mri::Sampling::cartesian, .acceleration = 2}}) {
    const mri::Simulation truth = mri::simulate(options);
    const auto result = mri::reconstruct(scan_of(truth, options.shape), {}, execution());
    EXPECT_EQ(result.maps.shape(), truth.maps.shape());
    EXPECT_LT(relative_error(magnitude(result.image), magnitude(truth.image)), 0.12)
        << to_string(options.sampling);
  }
}

TEST_P(Espirit, GriddingHasThePhantomsScale) {
  const mri::Simulation truth = mri::simulate({.shape = {96, 96}});
  const auto result = mri::reconstruct(scan_of(truth, {}), {.method = mri::Method::gridding}, execution());
  EXPECT_TRUE(result.maps.empty());
  EXPECT_LT(relative_error(result.image, magnitude(truth.image)), 0.2);
}

TEST_P(Espirit, ReadsSeparateCalibrationLines) {
  mri::SimulationOptions options{.shape = {64, 64}, .sampling = mri::Sampling::cartesian};
  const mri::Simulation full = mri::simulate(options);
  options.acceleration = 2;
  options.calibration_size = 0;
  const mri::Simulation sparse = mri::simulate(options);
  EXPECT_THAT([&] { mri::estimate_maps({.kspace = sparse.kspace}, {}, execution()); },
              refuses_with("are fully sampled"));
  EXPECT_GT(agreement(full, mri::estimate_maps({.kspace = sparse.kspace, .calibration = full.kspace}, {},
                                               execution())),
            0.998);
}

TEST_P(Espirit, KeepsToTheCentreOfASparseSpiral) {
  const Shape shape{96, 96};
  const mri::Simulation truth = mri::simulate({.shape = shape, .sampling = mri::Sampling::cartesian});
  for (const float spacing : {1.1F, 1.3F, 1.5F}) {
    const auto length = static_cast<Index>(96 / spacing);
    Array<float> trajectory =
        mri::simulate({.shape = {length, length}, .sampling = mri::Sampling::spiral, .coils = 1, .shots = 8})
            .trajectory;
    for (Index i = 0; i < trajectory.size(); ++i) trajectory.data()[i] *= spacing;
    const mri::Sense sense(trajectory, truth.maps);
    Array<Complex64> kspace(sense.kspace_shape());
    sense.forward(truth.image, kspace);
    const auto result =
        mri::reconstruct({.kspace = kspace, .trajectory = trajectory, .shape = shape}, {}, execution());
    EXPECT_LT(relative_error(magnitude(result.image), magnitude(truth.image)), 0.12) << spacing;
  }
}

TEST_P(Espirit, TakesPartialFourierButNoHoleAtTheCentre) {
  mri::Simulation truth = mri::simulate({.shape = {64, 64}, .sampling = mri::Sampling::cartesian});
  const auto clear = [&](Index first, Index count) {
    for (Index coil = 0; coil < 8; ++coil)
      std::fill_n(truth.kspace.data() + (coil * 64 * 64) + first, count, 0);
  };
  clear(0, Index{30} * 64);
  const auto given = mri::reconstruct({.kspace = truth.kspace}, {.maps = truth.maps}, execution());
  const auto estimated = mri::reconstruct({.kspace = truth.kspace}, {}, execution());
  const Exact expected = magnitude(truth.image);
  EXPECT_LT(relative_error(magnitude(estimated.image), expected),
            1.2 * relative_error(magnitude(given.image), expected));
  clear((33 * 64) + 31, 1);
  EXPECT_THAT([&] { mri::estimate_maps({.kspace = truth.kspace}, {}, execution()); },
              refuses_with("coil maps cannot be estimated"));
}

TEST_P(Espirit, RefusesASpiralWithNoDenseCentre) {
  const mri::Simulation truth = mri::simulate({.shape = {64, 64}, .sampling = mri::Sampling::spiral});
  const auto every_fourth = [](auto view, int axis) {
    view.shape[axis] /= 4;
    view.strides[axis] *= 4;
    return view;
  };
  const mri::Scan scan{.kspace = every_fourth(truth.kspace.view(), 1),
                       .trajectory = every_fourth(truth.trajectory.view(), 0)};
  EXPECT_THAT([&] { mri::estimate_maps(scan, {}, execution()); }, refuses_with("are fully sampled"));
}

}  // namespace
}  // namespace lanewise::test
