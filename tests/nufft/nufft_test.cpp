#include "lanewise/nufft.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

class Transform : public BackendTest {
 protected:
  template <class Real = float>
  static void expect_within_tolerance(const Array<float>& trajectory, const Shape& shape, Index batch,
                                      double tolerance = 1e-4) {
    SCOPED_TRACE(testing::Message() << to_string(shape) << ", batch " << batch << ", tolerance "
                                    << tolerance);
    using Value = std::complex<Real>;
    const std::vector<Real> points(trajectory.data(), trajectory.data() + trajectory.size());
    const BasicNufft<Real> nufft({points.data(), trajectory.shape()}, shape, {.tolerance = tolerance},
                                 execution());
    const DirectSum sum(trajectory, shape);
    const Array<Value> image = random_values<Value>(joined({batch}, shape), 2);
    const Array<Value> values = random_values<Value>({batch, trajectory.shape()[0]}, 3);
    Array<Value> forward(values.shape());
    Array<Value> adjoint(image.shape());
    Array<Value> normal(image.shape());
    nufft.forward(image, forward);
    nufft.adjoint(values, adjoint);
    nufft.normal(image, normal);

    const Exact expected = sum.forward(exact(image));
    EXPECT_LT(relative_error(forward, expected), tolerance);
    EXPECT_LT(relative_error(adjoint, sum.adjoint(exact(values))), tolerance);
    EXPECT_LT(relative_error(normal, sum.adjoint(expected)), tolerance);
    // The two are adjoint to rounding, however coarse the tolerance.
    const double size = std::sqrt(std::abs(inner(expected, expected) * inner(exact(values), exact(values))));
    EXPECT_LT(std::abs(inner(exact(forward), exact(values)) - inner(exact(image), exact(adjoint))),
              std::min(tolerance, 1e-5) * size);
  }
};
LANEWISE_ON_EVERY_BACKEND(Transform);

TEST_P(Transform, MeetsEveryTolerance) {
  for (const double tolerance : {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
    for (const Shape& shape : {Shape{200}, Shape{32, 31}, Shape{12, 9, 16}}) {
      expect_within_tolerance(random_trajectory(400, shape, 1), shape, 1, tolerance);
    }
  }
}

/// Each component is at one end of its axis, or a hair inside.
Array<float> boundary_trajectory(Index samples, const Shape& shape) {
  Array<float> trajectory = random_trajectory(samples, shape, 13, 1e-3F);
  for (Index i = 0; i < trajectory.size(); ++i) {
    const float edge = std::copysign(static_cast<float>(shape[i % shape.size()]) / 2, trajectory.data()[i]);
    trajectory.data()[i] = i % 5 == 0 ? edge : edge - trajectory.data()[i];
  }
  return trajectory;
}

TEST_P(Transform, MeetsEveryToleranceInDoubleWhereverTheSamplesLie) {
  for (int digits = 2; digits <= 12; ++digits) {
    for (const Shape& shape : {Shape{101}, Shape{24, 17}, Shape{9, 12, 10}}) {
      for (const auto& trajectory : {random_trajectory(80, shape, 1), random_trajectory(80, shape, 1, 0.1F),
                                     boundary_trajectory(80, shape)}) {
        expect_within_tolerance<double>(trajectory, shape, 7, std::pow(10.0, -digits));
      }
    }
  }
}

TEST_P(Transform, MeetsEveryToleranceOnTheBoundary) {
  for (int digits = 2; digits <= 6; ++digits) {
    for (const Shape& shape : {Shape{101}, Shape{24, 17}, Shape{9, 12, 10}}) {
      expect_within_tolerance(boundary_trajectory(80, shape), shape, 8, std::pow(10.0, -digits));
    }
  }
}

TEST_P(Transform, TakesLongLinesAndSinglePixels) {
  expect_within_tolerance(random_trajectory(20, {70001}, 1), {70001}, 2, 1e-5);
  expect_within_tolerance<double>(random_trajectory(20, {9000}, 1), {9000}, 1, 1e-10);
  expect_within_tolerance(random_trajectory(20, {1}, 1), {1}, 2);
  expect_within_tolerance(random_trajectory(20, {1, 1}, 1), {1, 1}, 2);
}

TEST_P(Transform, TakesOddAndOblongSizes) {
  for (const Shape& shape : {Shape{31, 31}, Shape{127, 20}, Shape{2, 2}, Shape{3, 130}, Shape{33, 5, 27},
                             Shape{2, 40, 3}, Shape{1, 20, 17}}) {
    expect_within_tolerance(random_trajectory(200, shape, 4), shape, 2);
  }
}

TEST_P(Transform, TakesEverySizeOfLine) {
  for (const Index length : {16,  32,  47,  64,  96,   128,  160,  191,  224,  256, 320,
                             384, 500, 640, 700, 1024, 1100, 1500, 2000, 2500, 4096}) {
    for (const Shape& shape : {Shape{length, 3}, Shape{3, length}, Shape{2, length, 2}}) {
      expect_within_tolerance(random_trajectory(60, shape, 5), shape, 1, 2e-4);
      expect_within_tolerance<double>(random_trajectory(20, shape, 5), shape, 1, 1e-9);
    }
  }
}

TEST_P(Transform, TakesAnyBatch) {
  for (const Index batch : {3, 4, 8, 15}) {
    for (const Shape& shape : {Shape{20, 24}, Shape{8, 7, 10}})
      expect_within_tolerance(random_trajectory(150, shape, 6), shape, batch);
  }
}

TEST_P(Transform, TakesCrowdedSamples) {
  expect_within_tolerance(random_trajectory(5000, {24, 20}, 7, 0.2F), {24, 20}, 4);
  expect_within_tolerance(random_trajectory(5000, {8, 8, 9}, 7, 0.4F), {8, 8, 9}, 4);
}

TEST_P(Transform, KeepsItsToleranceWhenEverySampleSharesACell) {
  // Few samples for the image, so the grid is as small as the tolerance allows and rounding counts most.
  const Shape shape{80, 80, 80};
  constexpr Index places = 4;
  constexpr Index samples = 40000;
  const Array<float> distinct = random_trajectory(places, shape, 1, 0.01F);
  const Array<Complex64> values = random_complex({samples}, 2);
  Array<float> trajectory({samples, 3});
  Exact sums(places);
  for (Index i = 0; i < samples; ++i) {
    std::copy_n(distinct.data() + (i % places * 3), 3, trajectory.data() + (i * 3));
    sums[i % places] += values.data()[i];
  }
  const Exact expected = DirectSum(distinct, shape).adjoint(sums);
  for (const double tolerance : {1e-3, 1e-4, 1e-5}) {
    Array<Complex64> image(shape);
    Nufft(trajectory, shape, {.tolerance = tolerance}, execution()).adjoint(values, image);
    EXPECT_LT(relative_error(image, expected), tolerance);
  }
}

TEST_P(Transform, GivesFullWeightAtTheEdgeAndWrapsPastIt) {
  const std::vector<float> edges{15.9F, 16, -16, -15.9F, 0, 16.4F, 1000.25F};
  Array<float> trajectory({std::ssize(edges) * std::ssize(edges), 2});
  for (Index i = 0; i < trajectory.shape()[0]; ++i) {
    trajectory.data()[2 * i] = edges[i / edges.size()];
    trajectory.data()[(2 * i) + 1] = edges[i % edges.size()];
  }
  expect_within_tolerance(trajectory, {32, 32}, 2);
}

TEST_P(Transform, TakesAxesThatLieOnTheGrid) {
  for (const Shape& shape : {Shape{16, 16, 16}, Shape{7, 10, 9}}) {
    for (const unsigned axes : {1U, 2U, 4U, 5U, 7U}) {
      Array<float> trajectory = random_trajectory(200, shape, 8);
      for (Index i = 0; i < trajectory.size(); ++i) {
        if ((axes >> (i % 3)) % 2 == 1) trajectory.data()[i] = std::round(trajectory.data()[i]);
      }
      expect_within_tolerance(trajectory, shape, 1);
    }
  }
}

TEST_P(Transform, ReadsEveryUnit) {
  const Shape shape{20, 14};
  const Array<float> cycles = random_trajectory(100, shape, 9);
  const Array<Complex64> image = random_complex(shape, 10);
  const Exact expected = DirectSum(cycles, shape).forward(exact(image));
  constexpr double turn = 2 * std::numbers::pi;
  for (const auto& [units, scale] : {std::pair(TrajectoryUnits::pixel, std::array{1 / 20.0, 1 / 14.0}),
                                     std::pair(TrajectoryUnits::radians, std::array{turn / 20, turn / 14}),
                                     std::pair(TrajectoryUnits::per_metre, std::array{4.0, 5.0})}) {
    Array<float> trajectory(cycles.shape());
    for (Index i = 0; i < cycles.size(); ++i)
      trajectory.data()[i] = static_cast<float>(cycles.data()[i] * scale.at(i % 2));
    Array<Complex64> values({100});
    Nufft(trajectory, shape, {.units = units, .field_of_view = {0.25, 0.2}}, execution())
        .forward(image, values);
    EXPECT_LT(relative_error(values, expected), 1e-4) << to_string(units);
  }
}

TEST_P(Transform, NormalWorksInPlace) {
  const Shape shape{18, 20};
  const Array<float> trajectory = random_trajectory(100, shape, 11);
  const Array<Complex64> image = random_complex(shape, 12);
  Array<Complex64> there = to_array(image.view(), device());
  Nufft(trajectory, shape, {}, execution()).normal(there, there);
  EXPECT_LT(relative_error(to_array(there.view()), DirectSum(trajectory, shape).normal(exact(image))), 1e-4);
}

TEST_P(Transform, DensityWeightsAreAreas) {
  // Twice as dense as the grid along one axis.
  Array<float> trajectory = grid_trajectory({40, 24});
  for (Index i = 0; i < trajectory.size(); i += 2) trajectory.data()[i] /= 2;
  Array<float> weights({Index{40} * 24});
  Nufft(trajectory, {20, 24}, {}, execution()).density_compensation(weights);
  EXPECT_THAT(std::vector(weights.data(), weights.data() + weights.size()),
              testing::Each(testing::FloatNear(0.5F, 0.01F)));
}

TEST_P(Transform, RefusesBadArguments) {
  Array<float> trajectory = random_trajectory(10, {8, 8}, 1);
  const auto plan = [&](const Shape& shape, double tolerance = 1e-4) {
    return Nufft(trajectory, shape, {.tolerance = tolerance}, execution());
  };
  EXPECT_THAT([&] { plan({8, 8, 8}); }, refuses_with("only 2 components"));
  EXPECT_THAT([&] { plan({8}); }, refuses_with("component 1 of the trajectory is not zero"));
  EXPECT_THAT([&] { plan({8, 0}); }, refuses_with("expected 1 to 4096"));
  EXPECT_THAT([&] { plan({8, 8}, 1e-9); }, refuses_with("tolerance"));
  Array<Complex64> image({8, 9});
  Array<Complex64> values({10});
  EXPECT_THAT([&] { plan({8, 8}).forward(image, values); }, refuses_with("has shape 8 x 9"));
  trajectory.data()[7] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT([&] { plan({8, 8}); }, refuses_with("sample 3 has nan"));
}

}  // namespace
}  // namespace lanewise::test
