#include "lanewise/calibration.hpp"
#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

constexpr mri::GradientDelays delays{.xx = 1.7, .yy = 0.9, .xy = 0.2, .zz = 1.3, .xz = 0.1, .yz = -0.15};

/// (spoke, sample, d), moved by `delays`.
Array<float> delayed(const Array<float>& nominal) {
  const std::array<std::array<double, 3>, 3> matrix{{{delays.xx, delays.xy, delays.xz},
                                                     {delays.xy, delays.yy, delays.yz},
                                                     {delays.xz, delays.yz, delays.zz}}};
  const Index rank = nominal.shape()[2];
  const Index spoke = nominal.shape()[1] * rank;
  Array<float> moved = to_array(nominal.view());
  for (Index i = 0; i < moved.size(); ++i) {
    const float* first = nominal.data() + (i / spoke * spoke);
    for (Index c = 0; c < rank; ++c)
      moved.data()[i] += static_cast<float>(matrix[i % rank][c] * (first[rank + c] - first[c]));
  }
  return moved;
}

/// With noise, and a phase of its own in each spoke.
Array<Complex64> scan_along(const Array<float>& trajectory, const mri::Simulation& truth) {
  const mri::Sense sense(trajectory, truth.maps);
  Array<Complex64> kspace(sense.kspace_shape());
  sense.forward(truth.image, kspace);
  const Array<Complex64> noise = random_complex(kspace.shape(), 1);
  for (Index i = 0; i < kspace.size(); ++i) {
    const auto spoke = static_cast<float>(i / kspace.shape()[2] % kspace.shape()[1]);
    kspace.data()[i] = (kspace.data()[i] * std::polar(1.0F, spoke * spoke)) + (0.005F * noise.data()[i]);
  }
  return kspace;
}

using Estimates = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Estimates);

TEST_P(Estimates, FindAndCorrectDelays) {
  for (const mri::SimulationOptions& options :
       {mri::SimulationOptions{.shape = {48, 48}, .coils = 1, .shots = 51},
        mri::SimulationOptions{.shape = {47, 32}, .coils = 5, .shots = 13},
        mri::SimulationOptions{.shape = {16, 16, 16}, .coils = 3, .shots = 80}}) {
    const mri::Simulation truth = mri::simulate(options);
    const Array<float> actual = delayed(truth.trajectory);
    const auto kspace = to_array(scan_along(actual, truth).view(), device());
    const auto nominal = to_array(truth.trajectory.view(), device());
    const auto found = mri::estimate_delays({.kspace = kspace, .trajectory = nominal}, execution());
    const double depth = options.shape.size() == 3 ? 1 : 0;
    EXPECT_THAT(
        (std::array{found.xx, found.yy, found.xy, found.zz, found.xz, found.yz}),
        testing::Pointwise(testing::DoubleNear(0.02), {delays.xx, delays.yy, delays.xy, depth * delays.zz,
                                                       depth * delays.xz, depth * delays.yz}));
    const Array<float> corrected = mri::correct_delays(nominal, delays, execution());
    EXPECT_EQ(corrected.device(), device());
    EXPECT_LT(relative_error(to_array(corrected.view()), exact(actual)), 1e-5);
  }
}

TEST_P(Estimates, FindDelaysInAStackWithItsReadoutsFirst) {
  constexpr Index planes = 5;
  const mri::Simulation truth = mri::simulate({.shape = {32, 32}, .coils = 4, .shots = 21});
  const Array<Complex64> plane = scan_along(delayed(truth.trajectory), truth);
  Array<Complex64> kspace = random_complex({planes, 4, 21, 64}, 2);
  std::copy_n(plane.data(), plane.size(), kspace.data() + (2 * plane.size()));
  Array<float> stack({planes, 21, 64, 3});
  for (Index i = 0; i < stack.size() / 3; ++i) {
    const Index partition = i / (Index{21} * 64);
    stack.data()[3 * i] = static_cast<float>(partition - 2);
    std::copy_n(truth.trajectory.data() + (2 * i % truth.trajectory.size()), 2, stack.data() + (3 * i) + 1);
  }
  const auto found = mri::estimate_delays(
      {.kspace = kspace, .trajectory = stack.view().with_axes({2, 1, 0, 3})}, execution());
  EXPECT_THAT((std::array{found.xx, found.yy, found.zz, found.yz}),
              testing::Pointwise(testing::DoubleNear(0.02), {0.0, delays.xx, delays.yy, delays.xy}));
}

TEST_P(Estimates, RefuseDelaysThatTheScanCannotShow) {
  const auto estimating = [](const Array<Complex64>& kspace, const Array<float>& trajectory) {
    return [&] { mri::estimate_delays({.kspace = kspace, .trajectory = trajectory}, execution()); };
  };
  const mri::Simulation spiral = mri::simulate({.shape = {32, 32}, .sampling = mri::Sampling::spiral});
  EXPECT_THAT(estimating(spiral.kspace, spiral.trajectory), refuses_with("start or end at the centre"));
  const mri::Simulation few = mri::simulate({.shape = {32, 32}, .shots = 3});
  EXPECT_THAT(estimating(few.kspace, few.trajectory), refuses_with("3 readouts cross the centre"));
  const mri::Simulation radial = mri::simulate({.shape = {32, 32}, .coils = 2, .shots = 15});
  Array<Complex64> noise = random_complex(radial.kspace.shape(), 3);
  EXPECT_THAT(estimating(noise, radial.trajectory), refuses_with("too weak or inconsistent"));
  std::fill_n(noise.data(), noise.size(), 0);
  EXPECT_THAT(estimating(noise, radial.trajectory), refuses_with("too weak or inconsistent"));
  EXPECT_THAT([&] { mri::correct_delays(radial.trajectory, {.xx = NAN}, execution()); },
              refuses_with("delay is nan"));
}

TEST_P(Estimates, FindTheNoiseUnderTheSignal) {
  using mri::Sampling;
  for (const mri::SimulationOptions& options :
       {mri::SimulationOptions{.shape = {64, 64}, .coils = 1, .noise = 0.003},
        mri::SimulationOptions{
            .shape = {64, 64}, .sampling = Sampling::spiral, .acceleration = 3, .noise = 0.1},
        mri::SimulationOptions{
            .shape = {96, 81}, .sampling = Sampling::cartesian, .acceleration = 3, .noise = 0.01},
        mri::SimulationOptions{
            .shape = {256, 256}, .sampling = Sampling::cartesian, .coils = 1, .noise = 0.003},
        mri::SimulationOptions{.shape = {24, 24, 24}, .coils = 20, .shots = 100, .noise = 0.02}}) {
    mri::Simulation truth = mri::simulate(options);
    for (Index i = 0; i < truth.kspace.size(); ++i) truth.kspace.data()[i] *= 1e-20F;
    const auto kspace = to_array(truth.kspace.view(), device());
    mri::Scan scan{.kspace = kspace};
    if (!truth.trajectory.empty()) scan.trajectory = truth.trajectory;
    EXPECT_NEAR(mri::estimate_noise(scan, execution()) / 1e-20 / options.noise, 1, 0.1)
        << to_string(options.shape);
  }
}

TEST_P(Estimates, ReadEveryFrame) {
  const mri::Simulation truth = mri::simulate({.shape = {48, 48}, .coils = 3, .shots = 20});
  const Array<Complex64> kspace = scan_along(delayed(truth.trajectory), truth);
  // Four spokes in each of five frames.
  const mri::Scan scan{.kspace = {kspace.data(), {5, 3, 4, 96}, {384, 1920, 96, 1}, {}},
                       .trajectory = View<const float>(truth.trajectory.data(), {5, 4, 96, 2}),
                       .frames = 5};
  EXPECT_NEAR(mri::estimate_delays(scan, execution()).xx, delays.xx, 0.02);
  EXPECT_NEAR(mri::estimate_noise(scan, execution()), 0.005 * std::numbers::sqrt2, 0.001);
}

TEST_P(Estimates, RefuseNoiseFromTooFewSamples) {
  EXPECT_THAT([&] { mri::estimate_noise({.kspace = random_complex({8, 4, 4}, 4)}, execution()); },
              refuses_with("too few samples"));
}

}  // namespace
}  // namespace lanewise::test
