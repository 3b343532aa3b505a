// The Python tests check each model and prior against dense matrices. These check that every back end, and
// every way of fitting the memory, gives the same image.
#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

using mri::Regulariser;
using mri::TimeRegulariser;

/// Three frames of random data, with everything that a scan can have.
struct RandomFrames {
  RandomFrames(const Shape& size, Index coils, Index samples)
      : shape(size),
        points(random_trajectory(frames * samples, size, 1)),
        maps(random_complex(joined({2, coils}, size), 2)),
        kspace(random_complex({frames, coils, samples}, 3)),
        reference(random_complex(size, 4)),
        field(random_values<float>(size, 5)),
        basis(random_complex({frames, 2}, 6)) {}

  [[nodiscard]] mri::Scan scan() const {
    const Index samples = kspace.shape()[2];
    return {.kspace = kspace,
            .trajectory = View<const float>(points.data(), {frames, samples, std::ssize(shape)}),
            .frames = frames,
            .dwell_time = 0.05 / static_cast<double>(samples)};
  }

  [[nodiscard]] std::vector<mri::ReconstructionOptions> variants() const {
    const View<const Complex64> one_set(maps.data(), Shape(maps.shape().begin() + 1, maps.shape().end()));
    return {{.maps = one_set,
             .iterations = 6,
             .regulariser = Regulariser::tv,
             .time_regulariser = TimeRegulariser::wavelet},
            {.maps = maps,
             .iterations = 6,
             .regulariser = Regulariser::wavelet,
             .time_regulariser = TimeRegulariser::tv},
            {.maps = one_set,
             .iterations = 6,
             .regulariser = Regulariser::anatomical,
             .reference = reference,
             .basis = basis,
             .field_map = field},
            {.method = mri::Method::gridding, .maps = maps, .field_map = field}};
  }

  static constexpr Index frames = 3;
  Shape shape;
  Array<float> points;
  Array<Complex64> maps;
  Array<Complex64> kspace;
  Array<Complex64> reference;
  Array<float> field;
  Array<Complex64> basis;
};

using Solver = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Solver);

/// The plan of memory is the same on every instruction set.
std::vector<Execution> each_device() {
  std::vector<Execution> all = backends();
  all.erase(all.begin(), all.begin() + std::ssize(instruction_sets()) - 1);
  return all;
}

using MemoryLimit = BackendTest;
INSTANTIATE_TEST_SUITE_P(On, MemoryLimit, testing::ValuesIn(each_device()), backend_name);

/// Lowers the limit from what the job takes unhindered until it is refused.
void expect_batches_to_agree(const mri::Scan& scan, mri::ReconstructionOptions options,
                             const Execution& execution) {
  const Device device = execution.device.value_or(Device::cpu());
  const auto run = [&] {
    // Once to forget the peak so far, and once to read what is held now.
    (void)take_peak_memory(device);
    const Index before = take_peak_memory(device);
    mri::Reconstruction result = mri::reconstruct(scan, options, execution);
    return std::pair(std::move(result), take_peak_memory(device) - before);
  };
  const auto [whole, unhindered] = run();
  Index batches = 1;
  for (Index limit = 2 * unhindered; limit > 0; limit = limit * 4 / 5) {
    options.max_memory = limit;
    try {
      const auto [result, peak] = run();
      EXPECT_LE(peak, limit) << result.coil_batches << " batches";
      EXPECT_LT(relative_error(result.image, exact(whole.image)), 1e-4) << result.coil_batches << " batches";
      batches = result.coil_batches;
    } catch (const OutOfMemory& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("one coil at a time"));
      break;
    }
  }
  EXPECT_GT(batches, 1);
}

TEST_P(Solver, AgreesWithThePlainestInstructionSet) {
  const Execution plainest{.device = Device::cpu(), .instruction_set = instruction_sets().front()};
  // Every back end pads these alike, so that the preconditioner takes the same steps.
  for (const Shape& shape : {Shape{13, 29}, Shape{13, 14, 15}}) {
    const RandomFrames data(shape, 3, 1000);
    for (const mri::ReconstructionOptions& options : data.variants()) {
      const mri::Reconstruction found = mri::reconstruct(data.scan(), options, execution());
      EXPECT_EQ(found.image.shape(), joined({data.frames}, shape));
      EXPECT_LT(relative_error(found.image, exact(mri::reconstruct(data.scan(), options, plainest).image)),
                2e-3);
    }
  }
}

TEST_P(MemoryLimit, IsKeptAndGivesTheSameImage) {
  for (const mri::Sampling sampling : {mri::Sampling::radial, mri::Sampling::cartesian}) {
    const mri::Simulation made =
        mri::simulate({.shape = {32, 32, 32}, .sampling = sampling, .acceleration = 2, .noise = 0.01});
    mri::Scan scan{.kspace = made.kspace};
    if (!made.trajectory.empty()) scan.trajectory = made.trajectory;
    expect_batches_to_agree(scan, {.maps = made.maps, .iterations = 12}, execution());
  }
}

using Repetition = BackendTest;
INSTANTIATE_TEST_SUITE_P(On, Repetition, testing::ValuesIn(each_device()), backend_name);

TEST_P(Repetition, GivesTheSameBitsFromCrowdedSpokes) {
  for (const Shape& shape : {Shape{8, 8}, Shape{96, 80}, Shape{24, 30, 36}}) {
    const mri::Simulation made = mri::simulate({.shape = shape, .coils = 7, .shots = 900, .noise = 0.01});
    const mri::Scan scan{.kspace = made.kspace, .trajectory = made.trajectory};
    const auto solve = [&] { return mri::reconstruct(scan, {.maps = made.maps}, execution()).image; };
    EXPECT_EQ(relative_error(solve(), exact(solve())), 0) << shape.back();
  }
}

TEST_P(MemoryLimit, IsKeptWithFramesAndPriors) {
  const RandomFrames data({64, 96}, 16, 2000);
  for (const mri::ReconstructionOptions& options : data.variants())
    expect_batches_to_agree(data.scan(), options, execution());
}

}  // namespace
}  // namespace lanewise::test
