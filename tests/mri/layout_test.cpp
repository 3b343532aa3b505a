#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

Array<Complex64> gridded(const mri::Scan& scan) {
  return mri::reconstruct(scan, {.method = mri::Method::gridding}, {.device = Device::cpu()}).image;
}

Array<float> times(const Array<float>& trajectory, double factor) {
  Array<float> result(trajectory.shape());
  for (Index i = 0; i < result.size(); ++i)
    result.data()[i] = static_cast<float>(trajectory.data()[i] * factor);
  return result;
}

TEST(Layout, InfersTheSizeFromTheTrajectory) {
  for (const mri::SimulationOptions& options :
       {mri::SimulationOptions{.shape = {64, 64}, .coils = 1, .shots = 5},
        mri::SimulationOptions{.shape = {64, 64}, .sampling = mri::Sampling::spiral, .coils = 1, .shots = 1},
        mri::SimulationOptions{.shape = {48, 32}, .coils = 1},
        mri::SimulationOptions{.shape = {16, 16, 16}, .coils = 1}}) {
    const mri::Simulation scan = mri::simulate(options);
    EXPECT_EQ(gridded({.kspace = scan.kspace, .trajectory = scan.trajectory}).shape(), options.shape);
  }
}

TEST(Layout, MatchesAxesInAnyOrderThatIsUnique) {
  const mri::Simulation scan = mri::simulate({.shape = {16, 16}, .coils = 3, .shots = 20});
  const Exact expected = exact(gridded({.kspace = scan.kspace, .trajectory = scan.trajectory}));
  const View<const Complex64> padded(scan.kspace.data(), {1, 3, 1, 20, 32, 1});
  for (const auto& view : {padded, padded.transposed(), scan.kspace.view().with_axes({1, 2, 0})}) {
    EXPECT_EQ(exact(gridded({.kspace = view, .trajectory = scan.trajectory})), expected);
  }
}

TEST(Layout, RefusesShapesThatDoNotMatch) {
  const mri::Simulation scan = mri::simulate({.shape = {16, 16}, .coils = 3, .shots = 32});
  const auto with_shape = [&](const Shape& shape) {
    gridded({.kspace = {scan.kspace.data(), shape}, .trajectory = scan.trajectory});
  };
  EXPECT_THAT([&] { with_shape({3, 32, 31}); },
              refuses_with("does not match the trajectory's 32 x 32 samples"));
  EXPECT_THAT([&] { with_shape({32, 32, 3}); }, refuses_with("in more than one way"));
  const View<const Complex64> two_maps(scan.maps.data(), {2, 16, 16});
  EXPECT_THAT(
      [&] { mri::reconstruct({.kspace = scan.kspace, .trajectory = scan.trajectory}, {.maps = two_maps}); },
      refuses_with("the maps have shape 2 x 16 x 16"));
  EXPECT_THAT([&] { gridded({.kspace = scan.kspace, .shape = {16, 16}}); },
              refuses_with("needs its trajectory"));
}

TEST(Layout, NeverTakesCoilsForSlices) {
  const mri::Simulation scan =
      mri::simulate({.shape = {16, 16}, .sampling = mri::Sampling::cartesian, .coils = 3});
  const View<const Complex64> padded(scan.kspace.data(), {1, 3, 16, 16});
  EXPECT_THAT([&] { mri::reconstruct({.kspace = padded}, {.maps = scan.maps}); },
              refuses_with("disagree on the number of coils"));
  EXPECT_EQ(exact(gridded({.kspace = padded, .shape = {16, 16}})), exact(gridded({.kspace = scan.kspace})));
  EXPECT_EQ(gridded({.kspace = scan.kspace, .shape = {3, 16, 16}}).shape(), (Shape{3, 16, 16}));
}

TEST(Layout, TakesMapsWithAxesOfOne) {
  const mri::Simulation scan = mri::simulate({.shape = {16, 16}, .coils = 1});
  const auto with_maps = [&](const Shape& shape) {
    const View<const Complex64> maps(scan.maps.data(), shape);
    return exact(
        mri::reconstruct({.kspace = scan.kspace, .trajectory = scan.trajectory}, {.maps = maps}).image);
  };
  for (const Shape& shape : {Shape{16, 16}, Shape{16, 16, 1}, Shape{1, 1, 16, 16}})
    EXPECT_EQ(with_maps(shape), with_maps({1, 16, 16}));
}

TEST(Layout, RefusesATrajectoryInTheWrongLengthUnit) {
  const mri::Simulation scan = mri::simulate({.shape = {32, 32}, .coils = 1});
  const Array<float> per_millimetre = times(scan.trajectory, 0.004);
  const mri::Scan given{.kspace = scan.kspace,
                        .trajectory = per_millimetre,
                        .units = TrajectoryUnits::per_metre,
                        .field_of_view = {0.25},
                        .shape = {32, 32}};
  EXPECT_THAT([&] { gridded(given); }, refuses_with("--traj-units"));
}

TEST(Layout, RefusesWrongUnitsAndTakesRightOnes) {
  const Shape shape{32, 32};
  const mri::Simulation scan = mri::simulate({.shape = shape, .coils = 2});
  const Exact expected = exact(gridded({.kspace = scan.kspace, .trajectory = scan.trajectory}));
  for (const auto& [units, factor] : {std::pair(TrajectoryUnits::pixel, 1 / 32.0),
                                      std::pair(TrajectoryUnits::radians, std::numbers::pi / 16),
                                      std::pair(TrajectoryUnits::per_metre, 4.0)}) {
    const Array<float> trajectory = times(scan.trajectory, factor);
    mri::Scan given{.kspace = scan.kspace, .trajectory = trajectory, .field_of_view = {0.25}, .shape = shape};
    EXPECT_THAT([&] { gridded(given); }, refuses_with("--traj-units"));
    given.units = units;
    EXPECT_LT(relative_error(gridded(given), expected), 1e-4);
    if (units == TrajectoryUnits::per_metre) continue;
    given.shape = {};
    EXPECT_THAT([&] { gridded(given); }, refuses_with("--size"));
    given.units = TrajectoryUnits::fov;
    EXPECT_THAT([&] { gridded(given); }, refuses_with("--traj-units"));
  }
}

}  // namespace
}  // namespace lanewise::test
