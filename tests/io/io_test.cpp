#include "lanewise/io.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <numeric>

#include "lanewise/error.hpp"
#include "lanewise/image_error.hpp"

// What only a caller of the library sees. The formats themselves are tested against other readers in
// tests/cli.
namespace lanewise::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Files : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  io::Path folder = std::filesystem::temp_directory_path() / ("lanewise_test_" + std::to_string(getpid()));
};

Array<Complex64> counting(const Shape& shape) {
  Array<Complex64> array(shape);
  for (Index i = 0; i < array.size(); ++i) array.data()[i] = static_cast<float>(i);
  return array;
}

std::vector<Complex64> elements(const View<const Complex64>& view) {
  const Array<Complex64> packed = to_array(view);
  return {packed.data(), packed.data() + packed.size()};
}

TEST_F(Files, StridedViewsAreWrittenByIndex) {
  const Array<Complex64> array = counting({2, 3});
  for (const char* name : {"a.cfl", "a.npy"}) {
    io::write({{folder / name, array.view().transposed()}});
    const Array<Complex64> read = io::read_array(folder / name);
    EXPECT_THAT(read.shape(), ElementsAre(3, 2));
    EXPECT_THAT(elements(read), ElementsAre(0.0F, 3.0F, 1.0F, 4.0F, 2.0F, 5.0F));
  }
}

TEST_F(Files, AStackLiesPastTheCoilsInCfl) {
  const Array<Complex64> maps = counting({2, 3, 4, 5});
  const io::Layout layout{.content = io::Content::maps, .stack = {5}};
  io::write({{folder / "maps", maps.view(), layout}});
  EXPECT_THAT(io::read_array(folder / "maps").shape(), ElementsAre(4, 5, 1, 3, 1, 2));
  EXPECT_EQ(elements(io::read_array(folder / "maps", io::Content::maps)), elements(maps));
  EXPECT_EQ(elements(io::read_image(folder / "maps", maps.shape(), layout)), elements(maps));
}

TEST_F(Files, BartsLayoutReachesTheSolverWithoutACopy) {
  const Array<Complex64> kspace = counting({2, 4, 5});
  std::vector<float> path(40);
  std::ranges::iota(path, 0);
  io::write(
      {{folder / "k", kspace.view(), {.content = io::Content::kspace}},
       {folder / "t", View<const float>(path.data(), {4, 5, 2}), {.content = io::Content::trajectory}}});
  const io::Dataset dataset = io::read_dataset({.kspace = folder / "k", .trajectory = folder / "t"});
  ASSERT_EQ(dataset.frames.size(), 1);
  const mri::Scan& scan = dataset.frames.front().scan;
  EXPECT_EQ(scan.kspace.shape, kspace.shape());
  EXPECT_TRUE(scan.kspace.is_contiguous());
  const View<const float> trajectory = scan.trajectory.value_or(View<const float>{});
  EXPECT_THAT(trajectory.shape, ElementsAre(4, 5, 3));
  EXPECT_TRUE(trajectory.is_contiguous());
}

TEST_F(Files, FramesCanBeChangedAndADatasetMadeByHand) {
  const Array<Complex64> kspace = counting({1, 4, 6});
  io::write({{folder / "k.npy", kspace.view()}});
  const io::Dataset read = io::read_dataset({.kspace = folder / "k.npy"});
  const std::vector<Complex64> twos(24, 2);
  io::Dataset changed = read;
  for (io::Frame& frame : changed.frames) frame.maps = View<const Complex64>(twos.data(), {1, 4, 6});
  EXPECT_FALSE(read.frames.at(0).maps);

  io::Dataset made;
  EXPECT_TRUE(made.frames.empty());
  made.frames = {{.scan = {.kspace = kspace.view()}}};
  made.frames.push_back(changed.frames.back());
  made.stack = {2};
  const Array<Complex64> images = io::reconstruct(made, {.lambda = 0}).image;
  ASSERT_THAT(images.shape(), ElementsAre(2, 4, 6));
  constexpr int centre = 15;
  EXPECT_NEAR(std::abs(images.data()[centre] / images.data()[24 + centre]), 2, 1e-4);
  EXPECT_NEAR(std::abs(images.data()[centre] / io::reconstruct(changed, {.lambda = 0}).image.data()[centre]),
              2, 1e-4);
}

TEST_F(Files, ACancelledWriteLeavesNothing) {
  const Array<Complex64> array = counting({4, 4});
  const Execution cancel_at_the_end{.progress = [](const Progress& progress) {
    if (progress.done == progress.total) throw Error("cancelled");
  }};
  EXPECT_THROW(
      io::write({{folder / "a.cfl", array.view()}, {folder / "a.png", array.view()}}, cancel_at_the_end),
      Error);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(Files, ALayoutMustFitItsArray) {
  const Array<Complex64> array = counting({2, 2, 2, 2, 2});
  const auto write_as = [&](const io::Layout& layout) {
    io::write({{folder / "a.cfl", array.view(), layout}});
  };
  EXPECT_THAT([&] { write_as({.content = io::Content::maps}); },
              ThrowsMessage<Error>(HasSubstr("has 5 axes")));
  EXPECT_THAT([&] { write_as({.stack = {5, 10}}); }, ThrowsMessage<Error>(HasSubstr("descend")));
}

TEST(MagnitudeError, IgnoresScaleAndPhase) {
  const std::vector<Complex64> reference{3, 4};
  const auto error_of = [&](const std::vector<Complex64>& image) {
    return mri::magnitude_error({image.data(), {2}}, {reference.data(), {2}});
  };
  EXPECT_NEAR(error_of({{0, 6}, -8}), 0, 1e-7);
  EXPECT_NEAR(error_of({1, 0}), 0.8, 1e-7);
}

}  // namespace
}  // namespace lanewise::test
