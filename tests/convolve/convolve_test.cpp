#include "lanewise/convolve.hpp"

#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

Shape place_of(Index flat, const Shape& shape) {
  Shape place(shape.size());
  for (auto axis = std::ssize(shape) - 1; axis >= 0; flat /= shape[axis--]) place[axis] = flat % shape[axis];
  return place;
}

/// The middle `kept` of the full convolution along every axis, term by term.
template <class T>
Exact direct_convolution(const Array<T>& signal, const Array<T>& kernel, const Shape& kept) {
  Exact result(element_count(kept));
  for (Index k = 0; k < kernel.size(); ++k) {
    const Shape lag = place_of(k, kernel.shape());
    for (Index i = 0; i < signal.size(); ++i) {
      Index flat = 0;
      Index weight = 1;
      bool inside = true;
      for (Index axis = std::ssize(kept) - 1, rest = i; axis >= 0; rest /= signal.shape()[axis--]) {
        const Index length = signal.shape()[axis];
        const Index at = (rest % length) + lag[axis] - ((length + kernel.shape()[axis] - 1 - kept[axis]) / 2);
        inside = inside && at >= 0 && at < kept[axis];
        flat += at * std::exchange(weight, weight * kept[axis]);
      }
      if (inside)
        result[flat] += std::complex<double>(signal.data()[i]) * std::complex<double>(kernel.data()[k]);
    }
  }
  return result;
}

class Convolve : public BackendTest {
 protected:
  template <class T>
  static void expect_direct_answer(const Shape& signal_shape, const Shape& kernel_shape, double tolerance) {
    const Array<T> signal = random_values<T>(signal_shape, 1);
    const Array<T> kernel = random_values<T>(kernel_shape, 2);
    for (const ConvolveMode mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid}) {
      const Convolver<T> convolver(kernel, signal_shape, {.mode = mode}, execution());
      Array<T> result(convolver.result_shape());
      convolver.apply(signal, result);
      EXPECT_LT(relative_error(result, direct_convolution(signal, kernel, result.shape())), tolerance)
          << to_string(signal_shape) << " with " << to_string(kernel_shape) << " in mode "
          << static_cast<int>(mode);
    }
  }

  static void expect_in_every_type(const Shape& signal, const Shape& kernel) {
    expect_direct_answer<float>(signal, kernel, 2e-6);
    expect_direct_answer<double>(signal, kernel, 4e-15);
    expect_direct_answer<Complex64>(signal, kernel, 2e-6);
    expect_direct_answer<std::complex<double>>(signal, kernel, 4e-15);
  }
};
LANEWISE_ON_EVERY_BACKEND(Convolve);

TEST_P(Convolve, Lines) {
  expect_in_every_type({50}, {7});
  expect_in_every_type({6}, {31});
  expect_in_every_type({9}, {1});
  expect_in_every_type({2, 5000}, {1, 12});
  expect_in_every_type({6}, {300});
  expect_direct_answer<float>({16500}, {100}, 2e-6);
}

TEST_P(Convolve, Planes) {
  expect_in_every_type({37, 20}, {4, 5});
  expect_in_every_type({8, 21, 40}, {1, 3, 6});
  expect_in_every_type({16, 16}, {31, 31});
  expect_in_every_type({3, 9, 70}, {1, 9, 6});
  expect_in_every_type({5, 131}, {3, 3});
  expect_in_every_type({4200, 3}, {3, 2});
}

TEST_P(Convolve, Volumes) {
  expect_in_every_type({8, 12, 9, 19}, {1, 3, 2, 2});
  expect_in_every_type({3, 4, 70}, {2, 2, 3});
  expect_in_every_type({4, 5, 6}, {7, 9, 11});
  expect_in_every_type({2, 5, 4, 6}, {1, 5, 4, 6});
  expect_in_every_type({3, 4, 3, 5}, {2, 2, 3, 2});
}

TEST_P(Convolve, RefusesShapesThatDoNotFit) {
  const Array<float> kernel = random_values<float>({3, 5}, 1);
  const auto plan = [&](const Shape& signal, const ConvolveOptions& options) {
    Convolver<float>(kernel, signal, options, execution());
  };
  EXPECT_THAT([&] { plan({8}, {}); }, refuses_with("the same number of axes"));
  EXPECT_THAT([&] { plan({8, 0}, {}); }, refuses_with("neither may be empty"));
  EXPECT_THAT([&] { plan({8, 8}, {.axes = {1}}); }, refuses_with("do not broadcast along axis 0"));
  EXPECT_THAT([&] { plan({8, 8}, {.axes = {2}}); }, refuses_with("axis 2 is out of range"));
  EXPECT_THAT([&] { plan({8, 4}, {.mode = ConvolveMode::valid}); }, refuses_with("in mode 'valid'"));
}

}  // namespace
}  // namespace lanewise::test
