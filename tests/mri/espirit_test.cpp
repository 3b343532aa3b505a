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

TEST_P(Espirit, TakesPartialFourierAndAHoleAtTheCentre) {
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
  EXPECT_GT(agreement(truth, mri::estimate_maps({.kspace = truth.kspace}, {}, execution())), 0.998);
}

TEST_P(Espirit, RecoversTheMapsOfASpiralWithNoDenseCentre) {
  for (const int acceleration : {3, 4}) {
    const mri::SimulationOptions options{
        .shape = {64, 57}, .sampling = mri::Sampling::spiral, .acceleration = acceleration, .noise = 0.005};
    mri::Simulation truth = mri::simulate(options);
    for (Index i = 0; i < truth.kspace.size(); ++i)
      truth.kspace.data()[i] *= acceleration == 3 ? 1e-12F : 1e12F;
    EXPECT_GT(agreement(truth, mri::estimate_maps(scan_of(truth, options.shape), {}, execution())), 0.998);
  }
}

TEST_P(Espirit, RecoversTheMapsOfAVolumeSampledAtRandom) {
  mri::Simulation truth =
      mri::simulate({.shape = {20, 22, 18}, .sampling = mri::Sampling::cartesian, .coils = 4});
  std::minstd_rand random;
  for (Index i = 0; i < truth.image.size(); ++i) {
    if (random() % 3 > 0) continue;
    for (Index at = i; at < truth.kspace.size(); at += truth.image.size()) truth.kspace.data()[at] = 0;
  }
  EXPECT_GT(agreement(truth, mri::estimate_maps({.kspace = truth.kspace}, {}, execution())), 0.995);
}

TEST_P(Espirit, RefusesALatticeGivenAsATrajectory) {
  const mri::Simulation truth = mri::simulate({.shape = {40, 40}, .sampling = mri::Sampling::cartesian});
  Array<float> trajectory({20, 40, 2});
  for (Index i = 0; i < 800; ++i) {
    const Index line = i / 40;
    trajectory.data()[2 * i] = static_cast<float>((2 * line) - 20);
    trajectory.data()[(2 * i) + 1] = static_cast<float>((i % 40) - 20);
  }
  const mri::Scan scan{.kspace = {truth.kspace.data(), {8, 20, 40}, {1600, 80, 1}, {}},
                       .trajectory = trajectory};
  EXPECT_THAT([&] { mri::estimate_maps(scan, {}, execution()); }, refuses_with("too regular"));
}

TEST_P(Espirit, TwoSetsSpanAnObjectThatFoldsOver) {
  constexpr Index coils = 7;
  constexpr Index pixels = Index{40} * 64;
  const mri::Simulation truth =
      mri::simulate({.shape = {80, 64}, .sampling = mri::Sampling::cartesian, .coils = coils});
  // Every other line is a scan of half the field of view.
  const mri::Scan scan{.kspace = {truth.kspace.data(), {coils, 40, 64}, {2 * pixels, 128, 1}, {}}};
  const auto missed = [&](int sets) {
    const Array<Complex64> maps = mri::estimate_maps(scan, {.sets = sets}, execution());
    EXPECT_EQ(maps.size(), sets * coils * pixels);
    Exact folded;
    Exact kept(coils * pixels);
    for (Index at = 0; at < coils * pixels; ++at) {
      const auto seen = [&](Index shift) {
        const Index pixel = ((at % pixels) + shift) % (2 * pixels);
        return truth.image.data()[pixel] * truth.maps.data()[(at / pixels * 2 * pixels) + pixel];
      };
      folded.emplace_back(seen(pixels / 2) + seen(3 * pixels / 2));
    }
    for (Index i = 0; i < sets * pixels; ++i) {
      const Complex64* set = maps.data() + (i / pixels * coils * pixels);
      std::complex<double> image = 0;
      for (Index at = i % pixels; at < coils * pixels; at += pixels)
        image += std::complex<double>(std::conj(set[at])) * folded[at];
      for (Index at = i % pixels; at < coils * pixels; at += pixels)
        kept[at] += std::complex<double>(set[at]) * image;
    }
    return relative_error(kept, folded);
  };
  EXPECT_GT(missed(1), 0.25);
  EXPECT_LT(missed(2), 0.03);
  EXPECT_THAT([&] { mri::estimate_maps(scan, {.sets = 5}, execution()); }, refuses_with("5 sets"));
}

TEST_P(Espirit, ASecondSetIsEmptyWhereNothingFolds) {
  const mri::Simulation truth =
      mri::simulate({.shape = {48, 50}, .sampling = mri::Sampling::cartesian, .coils = 13});
  const Array<Complex64> both = mri::estimate_maps({.kspace = truth.kspace}, {.sets = 2}, execution());
  ASSERT_EQ(both.shape(), (Shape{2, 13, 48, 50}));
  const Array<Complex64> one = mri::estimate_maps({.kspace = truth.kspace}, {}, execution());
  for (Index i = 0; i < one.size(); ++i) {
    // The object's ends nearly meet round the edge.
    if (i % 50 < 5 || i % 50 >= 45) continue;
    ASSERT_LT(std::abs(both.data()[i] - one.data()[i]), 5e-3);
    ASSERT_EQ(both.data()[one.size() + i], 0.0F);
  }
}

TEST_P(Espirit, GivesTheImageNoJumpsInPhase) {
  for (const Index coils : {4, 8, 13}) {
    const mri::Simulation truth =
        mri::simulate({.shape = {64, 64}, .sampling = mri::Sampling::cartesian, .coils = coils});
    const Array<Complex64> maps = mri::estimate_maps({.kspace = truth.kspace}, {}, execution());
    std::vector<Complex64> turns(truth.image.size());
    for (Index i = 0; i < maps.size(); ++i)
      turns[i % truth.image.size()] += std::conj(maps.data()[i]) * truth.maps.data()[i];
    for (Index i = 64; i < truth.image.size(); ++i) {
      if (std::abs(truth.image.data()[i]) < 0.1F) continue;
      ASSERT_LT(std::max(std::abs(turns[i] - turns[i - 1]), std::abs(turns[i] - turns[i - 64])), 0.3)
          << coils;
    }
  }
}

}  // namespace
}  // namespace lanewise::test
