#include "lanewise/array.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using Copy = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Copy);

Index offset_of(Index flat, const View<float>& view) {
  Index offset = 0;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    offset += flat % view.shape[axis] * view.strides[axis];
    flat /= view.shape[axis];
  }
  return offset;
}

TEST_P(Copy, FollowsAnyOrderOfAxes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    Shape shape(1 + (trial % 4));
    for (Index& length : shape) length = 1 + static_cast<Index>(random() % 21);
    Array<float> source(shape);
    std::iota(source.data(), source.data() + source.size(), 0.0F);
    std::vector<int> axes(shape.size());
    std::ranges::iota(axes, 0);
    std::ranges::shuffle(axes, random);

    Array<float> there = to_array(source.view(), device(), execution());
    const View<float> permuted = there.view().with_axes(axes);
    const Array<float> result = to_array(permuted, Device::cpu(), execution());
    for (Index i = 0; i < result.size(); ++i) ASSERT_EQ(result.data()[i], offset_of(i, permuted));
  }
}

TEST(Array, RefusesSizesPastMemory) {
  EXPECT_THAT([] { Array<float>({1 << 20, 1 << 20}); }, refuses_with<OutOfMemory>("4398.0 GB"));
  EXPECT_THAT([] { Array<float>({Index{1} << 40, Index{1} << 40}); }, refuses_with("too many elements"));
}

TEST(Device, ParsesNames) {
  EXPECT_EQ(parse_device("auto"), std::nullopt);
  EXPECT_EQ(parse_device("cuda:2"), Device::cuda(2));
  EXPECT_THAT([] { parse_device("cuda:x"); }, refuses_with("expected auto, cpu"));
}

TEST(Device, AnAbsentOneIsAnError) {
  EXPECT_THAT([] { Array<float>({1}, Device::cuda(99)); },
              refuses_with<DeviceError>("cuda:99 is not available"));
}

}  // namespace
}  // namespace lanewise::test
