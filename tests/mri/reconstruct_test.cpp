#include <limits>

#include "lanewise/mri.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

/// Random data, for which only the equations can say what the image is.
struct RandomScan {
  RandomScan(const Shape& size, Index coils, Index samples)
      : shape(size),
        trajectory(random_trajectory(samples, size, 1)),
        maps(random_complex(joined({coils}, size), 2)),
        kspace(random_complex({coils, samples}, 3)) {}

  [[nodiscard]] mri::Scan scan() const { return {.kspace = kspace, .trajectory = trajectory}; }

  Shape shape;
  Array<float> trajectory;
  Array<Complex64> maps;
  Array<Complex64> kspace;
};

double true_residual(const DirectSum& sum, const Exact& kspace, const mri::Reconstruction& result) {
  Exact left = sum.normal(exact(result.image));
  for (std::size_t i = 0; i < left.size(); ++i)
    left[i] += result.lambda * std::complex<double>(result.image.data()[i]);
  return relative_error(left, sum.adjoint(kspace));
}

Array<Complex64> scaled(const Array<Complex64>& array, std::complex<double> factor) {
  Exact values = exact(array);
  for (auto& value : values) value *= factor;
  return rounded(values, array.shape());
}

using Reconstruct = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Reconstruct);

TEST_P(Reconstruct, SolvesTheNormalEquations) {
  for (const Shape& shape : {Shape{31, 18}, Shape{8, 9, 7}}) {
    const RandomScan data(shape, 3, 700);
    for (const bool precondition : {true, false}) {
      const auto result = mri::reconstruct(
          data.scan(), {.maps = data.maps, .lambda = 0.1, .tolerance = 1e-5, .precondition = precondition},
          execution());
      EXPECT_TRUE(result.converged);
      EXPECT_LE(result.residuals.back(), 1e-5);
      EXPECT_EQ(result.image.shape(), shape);
      EXPECT_LT(
          true_residual(DirectSum(data.trajectory, shape, exact(data.maps)), exact(data.kspace), result),
          2e-4);
    }
  }
}

TEST_P(Reconstruct, SolvesThemForCartesianSamples) {
  for (const Shape& shape : {Shape{32, 16}, Shape{23, 17}, Shape{6, 16, 7}}) {
    const Array<Complex64> maps = random_complex(joined({3}, shape), 4);
    Array<Complex64> kspace = random_complex(maps.shape(), 5);
    const Array<float> grid = grid_trajectory(shape);
    std::vector<float> sampled;
    for (Index i = 0; i < element_count(shape); ++i) {
      if (i * i % 7 < 2)
        sampled.insert(sampled.end(), grid.data() + (i * shape.size()),
                       grid.data() + ((i + 1) * shape.size()));
    }
    Exact values;
    for (Index i = 0; i < kspace.size(); ++i) {
      const Index cell = i % element_count(shape);
      if (cell * cell % 7 < 2) {
        values.emplace_back(kspace.data()[i]);
      } else {
        kspace.data()[i] = 0;
      }
    }
    const auto result =
        mri::reconstruct({.kspace = kspace}, {.maps = maps, .lambda = 0.1, .tolerance = 1e-6}, execution());
    const Array<float> trajectory =
        to_array(View<const float>(sampled.data(), {std::ssize(values) / 3, std::ssize(shape)}));
    EXPECT_EQ(result.samples, std::ssize(values) / 3);
    EXPECT_LT(true_residual(DirectSum(trajectory, shape, exact(maps)), values, result), 3e-6)
        << to_string(shape);
  }
}

TEST_P(Reconstruct, RunsExactlyTheIterationsAsked) {
  const RandomScan data({16, 16}, 2, 400);
  for (const int iterations : {1, 7, 400}) {
    const auto result =
        mri::reconstruct(data.scan(), {.maps = data.maps, .iterations = iterations}, execution());
    EXPECT_EQ(std::ssize(result.residuals), iterations);
    EXPECT_TRUE(result.converged);
    EXPECT_NEAR(
        true_residual(DirectSum(data.trajectory, data.shape, exact(data.maps)), exact(data.kspace), result),
        result.residuals.back(), 2e-4);
  }
}

TEST_P(Reconstruct, NeverClaimsAToleranceBelowRounding) {
  const RandomScan data({16, 16}, 2, 400);
  EXPECT_FALSE(mri::reconstruct(data.scan(), {.maps = data.maps, .tolerance = 1e-9}, execution()).converged);
  EXPECT_FALSE(
      mri::reconstruct(data.scan(), {.maps = data.maps, .iterations = 2, .tolerance = 1e-4}, execution())
          .converged);
}

TEST_P(Reconstruct, ScalesWithTheDataAndTheMaps) {
  const RandomScan data({20, 16}, 3, 500);
  for (const mri::Method method : {mri::Method::cg, mri::Method::gridding}) {
    const auto plain = mri::reconstruct(data.scan(), {.method = method, .maps = data.maps}, execution());
    for (const double factor : {1e-22, 1e-12, 1e12, 1e22}) {
      const Array<Complex64> kspace = scaled(data.kspace, {0, factor});
      const Array<Complex64> maps = scaled(data.maps, std::sqrt(factor));
      const auto result = mri::reconstruct({.kspace = kspace, .trajectory = data.trajectory},
                                           {.method = method, .maps = maps}, execution());
      EXPECT_LT(relative_error(result.image, exact(scaled(plain.image, {0, std::sqrt(factor)}))), 1e-4);
    }
  }
}

TEST_P(Reconstruct, ABrightEdgeOfTheMapsDoesNotRaiseLambda) {
  RandomScan data({32, 32}, 2, 400);
  const auto lambda = [&] { return mri::reconstruct(data.scan(), {.maps = data.maps}, execution()).lambda; };
  const double before = lambda();
  for (Index i = 0; i < 32; ++i) data.maps.data()[i] *= 300;
  EXPECT_LT(lambda(), 3 * before);
}

TEST_P(Reconstruct, GivesZeroForNoSignal) {
  const RandomScan data({16, 16}, 2, 100);
  const Array<Complex64> zeros = scaled(data.kspace, 0);
  const auto result =
      mri::reconstruct({.kspace = zeros, .trajectory = data.trajectory}, {.maps = data.maps}, execution());
  EXPECT_THAT(exact(result.image), testing::Each(std::complex(0.0)));
}

TEST_P(Reconstruct, ReturnsArraysWhereTheKspaceIs) {
  const RandomScan data({16, 16}, 2, 400);
  const Array<Complex64> there = to_array(data.kspace.view(), device());
  const auto result =
      mri::reconstruct({.kspace = there, .trajectory = data.trajectory}, {.maps = data.maps}, execution());
  EXPECT_EQ(result.image.device(), device());
  EXPECT_LT(relative_error(to_array(result.image.view()),
                           exact(mri::reconstruct(data.scan(), {.maps = data.maps}, execution()).image)),
            1e-4);
}

TEST_P(Reconstruct, StopsWhenTheCallerCancels) {
  const RandomScan data({16, 16}, 2, 100);
  Execution cancelling = execution();
  cancelling.progress = [](const Progress& progress) {
    if (progress.stage == "solving" && progress.done >= 2) throw std::domain_error("cancelled");
  };
  const mri::ReconstructionOptions options{.maps = data.maps, .lambda = 0, .iterations = 100};
  EXPECT_THROW(mri::reconstruct(data.scan(), options, cancelling), std::domain_error);
  EXPECT_EQ(mri::reconstruct(data.scan(), options, execution()).residuals.size(), 100);
}

TEST_P(Reconstruct, RefusesValuesThatAreNotFinite) {
  RandomScan data({16, 16}, 2, 100);
  const auto run = [&] { mri::reconstruct(data.scan(), {.maps = data.maps}, execution()); };
  data.maps.data()[300] = {0, std::numeric_limits<float>::infinity()};
  EXPECT_THAT(run, refuses_with("the maps is not finite: element 44 of coil 1"));
  data.kspace.data()[199] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(run, refuses_with("the k-space is not finite: element 99 of coil 1"));
}

TEST_P(Reconstruct, RefusesAJobTooLargeForMemory) {
  const Array<float> trajectory = random_trajectory(100, {4096, 4096, 4096}, 1);
  const Array<Complex64> kspace = random_complex({8, 100}, 2);
  EXPECT_THAT(
      [&] {
        mri::reconstruct({.kspace = kspace, .trajectory = trajectory, .shape = {4096, 4096, 4096}}, {},
                         execution());
      },
      refuses_with<OutOfMemory>("reconstructing 4096 x 4096 x 4096 from 8 coils needs"));
}

TEST(ReconstructOnCpu, GivesTheSameBitsOnAnyNumberOfThreads) {
  for (const Shape& shape : {Shape{96, 80}, Shape{24, 40, 36}}) {
    const RandomScan data(shape, 5, 40000);
    const auto on = [&](int threads) {
      return exact(mri::reconstruct(data.scan(), {.maps = data.maps, .iterations = 3},
                                    {.device = Device::cpu(), .threads = threads})
                       .image);
    };
    EXPECT_TRUE(on(1) == on(3));
  }
}

TEST(ReconstructOnCpu, MayBeCalledFromTheCallersOwnOpenMpThreads) {
  const RandomScan data({20, 16}, 3, 500);
  const auto on = [&](int threads) {
    return exact(mri::reconstruct(data.scan(), {.maps = data.maps, .iterations = 3},
                                  {.device = Device::cpu(), .threads = threads})
                     .image);
  };
  const auto expected = on(1);
#pragma omp parallel for num_threads(3) schedule(dynamic)
  for (int call = 0; call < 4; ++call) EXPECT_TRUE(on(1 + (call % 2)) == expected);
}

}  // namespace
}  // namespace lanewise::test
