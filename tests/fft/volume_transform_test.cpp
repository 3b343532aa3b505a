#include "fft/volume_transform.hpp"

#include "lanes/staging.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

class Fft : public BackendTest {
 protected:
  static void expect_matches_direct_sum(const Extent& extent, Index batch) {
    const Shape shape(extent.begin(), extent.end());
    const Array<Complex64> input = random_complex(joined({batch}, shape), 1);
    const DirectSum sum(grid_trajectory(shape), shape);
    const Context context(execution(), device());
    for (const fft::Sign sign : {fft::Sign::minus, fft::Sign::plus}) {
      const auto data = to_buffer(context, input.view());
      fft::VolumeTransform<float>(context, fft::centred_specs(extent, sign, 1 / std::sqrt(volume(extent))))
          .apply(context, batch, data.data(), data.data());
      const Exact expected = sign == fft::Sign::minus ? sum.forward(exact(input)) : sum.adjoint(exact(input));
      EXPECT_LT(relative_error(to_array<Complex64>(context, data, input.shape(), Device::cpu()), expected),
                6e-7)
          << to_string(shape);
    }
  }
};
LANEWISE_ON_EVERY_BACKEND(Fft);

TEST_P(Fft, EveryShortLength) {
  for (Index length = 1; length <= 80; ++length) expect_matches_direct_sum({1, 1, length}, 3);
}

TEST_P(Fft, LongAndPrimeLengths) {
  for (const Index length : {256, 729, 1001, 1009, 8 * 151}) expect_matches_direct_sum({1, 1, length}, 1);
}

TEST_P(Fft, Volumes) {
  for (const Extent& extent : {Extent{1, 23, 18}, Extent{1, 5, 70}, Extent{5, 17, 6}, Extent{19, 2, 3}}) {
    expect_matches_direct_sum(extent, 2);
  }
}

}  // namespace
}  // namespace lanewise::test
