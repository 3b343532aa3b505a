#include "lanewise/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using mri::Sampling;
using mri::simulate;
using mri::Simulation;
using mri::SimulationOptions;
using testing::ElementsAre;
using Complex128 = std::complex<double>;

using Simulate = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Simulate);

template <class T>
std::span<const T> elements(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// The mean over the pixels of map · image · exp(−2πi k · r), summed one axis at a time.
Complex128 direct_mean(const Simulation& raster, Index coil, const float* k) {
  const Shape& shape = raster.image.shape();
  std::vector<Complex128> values(raster.image.size());
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = raster.image.data()[i] * raster.maps.data()[(coil * std::ssize(values)) + i];
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    const auto length = static_cast<double>(shape[axis]);
    std::vector<Complex128> sums(values.size() / shape[axis]);
    for (Index n = 0; n < shape[axis]; ++n) {
      const double position = (static_cast<double>(n) - std::floor(length / 2)) / length;
      const Complex128 wave = std::polar(1 / length, -2 * std::numbers::pi * k[axis] * position);
      for (Index row = 0; row < std::ssize(sums); ++row) sums[row] += values[(row * shape[axis]) + n] * wave;
    }
    values = sums;
  }
  return values[0];
}

/// The relative error of about 40 samples against a direct sum over a raster of shape `fine`.
double error_against_raster(SimulationOptions options, const Shape& fine, const Execution& execution) {
  const Simulation scan = simulate(options, execution);
  const double scale = std::sqrt(scan.image.size());
  options.shape = fine;
  options.shots = 1;
  const Simulation raster = simulate(options, execution);
  const Index samples = scan.kspace.size() / options.coils;
  double error = 0;
  double total = 0;
  for (Index i = 0; i < scan.kspace.size(); i += (scan.kspace.size() / 80 * 2) + 1) {
    const float* k = scan.trajectory.data() + (i % samples * std::ssize(fine));
    const Complex128 expected = scale * direct_mean(raster, i / samples, k);
    error += std::norm(Complex128(scan.kspace.data()[i]) - expected);
    total += std::norm(expected);
  }
  return std::sqrt(error / total);
}

TEST_P(Simulate, RadialMatchesAFineRaster) {
  EXPECT_LT(error_against_raster({.shape = {15, 12}, .coils = 5}, {401, 390}, execution()), 5e-4);
}

TEST_P(Simulate, SpiralMatchesAFineRaster) {
  const SimulationOptions options{.shape = {12, 17}, .sampling = Sampling::spiral, .coils = 19, .shots = 3};
  EXPECT_LT(error_against_raster(options, {390, 401}, execution()), 5e-4);
}

TEST_P(Simulate, RadialIn3dMatchesAFineRaster) {
  EXPECT_LT(error_against_raster({.shape = {5, 4, 6}, .coils = 3}, {61, 70, 67}, execution()), 5e-3);
}

TEST_P(Simulate, CartesianCentreMatchesItsOwnImageAtOddSizes) {
  const Simulation scan =
      simulate({.shape = {127, 90}, .sampling = Sampling::cartesian, .coils = 2}, execution());
  EXPECT_THAT(scan.kspace.shape(), ElementsAre(2, 127, 90));
  EXPECT_TRUE(scan.trajectory.empty());
  const std::array k{-1.0F, -2.0F};
  const Complex128 expected = std::sqrt(127 * 90) * direct_mean(scan, 1, k.data());
  const Complex128 found = scan.kspace.data()[((127 + 63 - 1) * 90) + 45 - 2];
  EXPECT_LT(std::abs(found - expected), 5e-3 * std::abs(expected));
}

TEST_P(Simulate, MapsHaveUnitNorm) {
  for (const Shape& shape : {Shape{9, 21}, Shape{5, 6, 7}}) {
    for (const Index coils : {1, 2, 8, 33}) {
      const Simulation scan = simulate({.shape = shape, .coils = coils, .shots = 1}, execution());
      const Index pixels = scan.image.size();
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        double sum = 0;
        for (Index coil = 0; coil < coils; ++coil)
          sum += std::norm(scan.maps.data()[(coil * pixels) + pixel]);
        ASSERT_NEAR(sum, 1, 1e-5) << coils << " coils";
      }
    }
  }
}

TEST(Simulator, ACoilSeesItsOwnSideBest) {
  const Simulation scan = simulate({.shape = {20, 20}, .shots = 1});
  EXPECT_GT(std::abs(scan.maps.data()[(18 * 20) + 10]), 3 * std::abs(scan.maps.data()[(2 * 20) + 10]));
}

TEST(Simulator, DefaultsToAFullySampledRadialScan) {
  const Simulation scan = simulate();
  EXPECT_THAT(scan.kspace.shape(), ElementsAre(8, 402, 512));
  EXPECT_THAT(scan.trajectory.shape(), ElementsAre(402, 512, 2));
  EXPECT_EQ(std::ranges::min(elements(scan.trajectory)), -128);
}

TEST(Simulator, AcceleratedCartesianKeepsALatticeAndTheCentre) {
  const Simulation scan = simulate({.shape = {17, 4},
                                    .sampling = Sampling::cartesian,
                                    .coils = 1,
                                    .acceleration = 4,
                                    .calibration_size = 4,
                                    .noise = 1});
  std::vector<Index> lines;
  for (Index line = 0; line < 17; ++line) {
    if (scan.kspace.data()[line * 4] != Complex64{}) lines.push_back(line);
  }
  EXPECT_THAT(lines, ElementsAre(0, 4, 6, 7, 8, 9, 12, 16));
}

TEST(Simulator, NoiseHasItsDeviationAndFollowsTheSeed) {
  const auto kspace = [](double noise, std::uint64_t seed) {
    return simulate({.shape = {32, 32}, .noise = noise, .seed = seed}).kspace;
  };
  const auto clean = kspace(0, 1);
  const auto noisy = kspace(0.5, 1);
  double power = 0;
  for (Index i = 0; i < clean.size(); ++i) power += std::norm(noisy.data()[i] - clean.data()[i]);
  EXPECT_NEAR(std::sqrt(power / static_cast<double>(clean.size())), 0.5, 0.01);
  EXPECT_TRUE(std::ranges::equal(elements(noisy), elements(kspace(0.5, 1))));
  EXPECT_FALSE(std::ranges::equal(elements(noisy), elements(kspace(0.5, 2))));
}

TEST(Simulator, RefusesBadOptions) {
  EXPECT_THAT([] { simulate({.shape = {64}}); }, refuses_with("two or three lengths"));
  EXPECT_THAT([] { simulate({.shape = {64, 0}}); }, refuses_with("lengths from 2"));
  EXPECT_THAT([] { simulate({.shape = {8, 8, 8}, .sampling = Sampling::spiral}); }, refuses_with("spiral"));
  EXPECT_THAT([] { simulate({.coils = 0}); }, refuses_with("coils is 0"));
  EXPECT_THAT([] { simulate({.sampling = Sampling::cartesian, .shots = 4}); }, refuses_with("acceleration"));
  EXPECT_THAT([] { simulate({.noise = -1}); }, refuses_with("noise is -1"));
  EXPECT_THAT([] { simulate({.shape = {8192, 8192, 8192}}); },
              refuses_with<OutOfMemory>("the simulation needs"));
  EXPECT_THAT([] { mri::parse_sampling("rosette"); }, refuses_with("expected radial, spiral or cartesian"));
}

}  // namespace
}  // namespace lanewise::test
