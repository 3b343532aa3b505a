#include "lanewise/partial_fourier.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using Values = std::vector<Complex64>;

/// The centred DFT along one axis, or its inverse, by the direct sum.
Values transformed(const Values& values, const Shape& shape, int axis, double sign) {
  const Index length = shape[axis];
  const Index stride = row_major_strides(shape)[axis];
  const Index centre = length / 2;
  Values result(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index k = i / stride % length;
    std::complex<double> sum;
    for (Index n = 0; n < length; ++n) {
      const double turns = static_cast<double>((k - centre) * (n - centre)) / static_cast<double>(length);
      sum += std::complex<double>(values[i + (n - k) * stride]) *
             std::polar(1 / std::sqrt(length), sign * 2 * std::numbers::pi * turns);
    }
    result[i] = Complex64(sum);
  }
  return result;
}

/// Sharp in magnitude, and smooth in phase.
Values make_image(const Shape& shape, int axis, float scale) {
  std::minstd_rand random(7);
  std::uniform_real_distribution<float> magnitude(1, 2);
  Values image(element_count(shape));
  const Index stride = row_major_strides(shape)[axis];
  for (Index i = 0; i < std::ssize(image); ++i) {
    const double place = static_cast<double>(i / stride % shape[axis]) / static_cast<double>(shape[axis]);
    image[i] = std::polar(scale * magnitude(random),
                          static_cast<float>(1 + 0.5 * std::sin(2 * std::numbers::pi * place)));
  }
  return image;
}

double distance(const Values& a, const Values& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::norm(std::complex<double>(a[i] - b[i]));
  return std::sqrt(sum);
}

struct Truncated {
  Values kspace;
  Values zero_filled;
};

/// Only the transform along `axis` matters to which lines are sampled.
template <class Keeps>
Truncated truncate(const Values& image, const Shape& shape, int axis, const Keeps& keeps) {
  Values kspace = transformed(image, shape, axis, -1);
  const Index stride = row_major_strides(shape)[axis];
  for (Index i = 0; i < std::ssize(kspace); ++i) {
    if (!keeps(i / stride % shape[axis])) kspace[i] = 0;
  }
  return {.kspace = kspace, .zero_filled = transformed(kspace, shape, axis, 1)};
}

Shape with_one_coil(Shape shape) {
  shape.insert(shape.begin(), 1);
  return shape;
}

using PartialFourier = BackendTest;
LANEWISE_ON_EVERY_BACKEND(PartialFourier);

TEST_P(PartialFourier, RestoresEitherSideOfAnyAxisAtAnyScale) {
  for (const auto& [shape, axis, scale] :
       {std::tuple{Shape{47, 9}, 0, 1e-20F}, {Shape{5, 61}, 1, 1.0F}, {Shape{3, 45, 6}, 1, 1e20F}}) {
    for (const bool early : {true, false}) {
      const Index length = shape[axis];
      const Values image = make_image(shape, axis, scale);
      const Truncated scan =
          truncate(image, shape, axis, [&](Index k) { return 4 * (early ? k : length - 1 - k) >= length; });
      Values batch = scan.zero_filled;
      batch.insert(batch.end(), scan.zero_filled.begin(), scan.zero_filled.end());
      Shape of_batch = with_one_coil(shape);
      of_batch[0] = 2;
      ASSERT_TRUE(mri::complete_partial_fourier({batch.data(), of_batch},
                                                {scan.kspace.data(), with_one_coil(shape)}, execution()));
      const Values first(batch.begin(), batch.begin() + std::ssize(image));
      EXPECT_LT(distance(first, image), 0.35 * distance(scan.zero_filled, image)) << to_string(shape);
      EXPECT_EQ(first, Values(batch.begin() + std::ssize(image), batch.end()));
    }
  }
}

TEST_P(PartialFourier, LeavesWholeAcceleratedAndHalfScansAlone) {
  const Shape shape{4, 32};
  const Values image = make_image(shape, 1, 1);
  using Keeps = bool (*)(Index);
  for (const Keeps keeps : std::initializer_list<Keeps>{
           [](Index) { return true; }, [](Index k) { return k % 4 == 0; }, [](Index k) { return k >= 15; }}) {
    const Truncated scan = truncate(image, shape, 1, keeps);
    Values result = scan.zero_filled;
    EXPECT_FALSE(mri::complete_partial_fourier({result.data(), shape},
                                               {scan.kspace.data(), with_one_coil(shape)}, execution()));
    EXPECT_EQ(result, scan.zero_filled);
  }
}

}  // namespace
}  // namespace lanewise::test
