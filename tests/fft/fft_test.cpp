#include "lanewise/fft.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "fft/reference_fft.hpp"
#include "fft/transform.hpp"
#include "support/backends.hpp"

namespace lanewise::test {
namespace {

/// Bounds on the relative error in the 2-norm, at any length.
template <class Real>
constexpr double tolerance = std::is_same_v<Real, float> ? 6e-7 : 1.5e-15;

struct Trial {
  Shape shape;
  FftOptions options{};
  /// Shuffles, reverses and spaces out the arrays' axes, and resizes the input if the options allow.
  bool scrambled = false;
  unsigned seed = 1;
};

class FftPlans : public BackendTest {
 protected:
  template <class In, class Out, class Call>
  static void expect_matches(const Trial& trial, bool inverse, const Shape& in_shape, const Shape& out_shape,
                             const Call& call) {
    std::mt19937 random(trial.seed);
    Shape given = in_shape;
    for (const int axis : trial.options.axes) {
      if (trial.options.resize_input) given[axis] = 1 + static_cast<Index>(random() % (3 * given[axis] / 2));
    }
    const Scattered<In> in(given, trial.scrambled, random, device());
    const Scattered<Out> out(out_shape, trial.scrambled, random, device());
    const Exact input = in.values();
    call(in.view(), out.view());

    Exact expected = resized(input, given, in_shape);
    if constexpr (std::is_floating_point_v<Out>) {
      expected = reference_to_real(expected, trial.shape, trial.options);
    } else {
      expected =
          resized(reference_fft(expected, trial.shape, trial.options, inverse), trial.shape, out_shape);
    }
    SCOPED_TRACE(testing::Message() << to_string(trial.shape) << ", seed " << trial.seed << ", " << sizeof(In)
                                    << " to " << sizeof(Out) << " bytes" << (inverse ? ", inverse" : ""));
    EXPECT_LT(relative_error(out.values(), expected), tolerance<decltype(std::real(Out{}))>);
    EXPECT_TRUE(in.values() == input);
    EXPECT_TRUE(out.gaps_are_untouched());
  }

  template <class Real>
  static void check_precision(const Trial& trial, const Execution& how) {
    using Value = std::complex<Real>;
    const Shape& shape = trial.shape;
    const BasicFft<Real> plan(shape, trial.options, how);
    expect_matches<Value, Value>(trial, false, shape, shape,
                                 [&](const auto& in, const auto& out) { plan.forward(in, out, how); });
    expect_matches<Value, Value>(trial, true, shape, shape,
                                 [&](const auto& in, const auto& out) { plan.inverse(in, out, how); });
    const BasicRealFft<Real> real(shape, trial.options, how);
    const Shape& half = real.spectrum_shape();
    expect_matches<Real, Value>(trial, false, shape, half,
                                [&](const auto& in, const auto& out) { real.forward(in, out, how); });
    expect_matches<Value, Real>(trial, true, half, shape,
                                [&](const auto& in, const auto& out) { real.inverse(in, out, how); });
  }

  /// A few impulses, whose spectrum is a short sum, and the way back from it, which needs every term.
  template <class Real>
  static void check_long_line(Index length) {
    Exact roots(length);
    for (Index j = 0; j < length; ++j) {
      const Index nearest = 2 * j < length ? j : j - length;
      roots[j] =
          std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(nearest) / static_cast<double>(length));
    }
    Exact signal(length);
    Exact spectrum(length);
    for (const Index at : {Index{1}, (length / 3) + 5, length - 2}) {
      signal[at] = 1;
      for (Index k = 0, turn = 0; k < length; ++k, turn += at - (turn + at < length ? 0 : length))
        spectrum[k] += roots[turn];
    }
    const auto values = [](const auto& array) { return Exact(array.data(), array.data() + array.size()); };
    Execution how = execution();
    how.threads = 3;
    Array<std::complex<Real>> in({length});
    Array<std::complex<Real>> out({length});
    std::ranges::copy(signal, in.data());
    const BasicFft<Real> plan({length}, {}, how);
    plan.forward(in, out, how);
    EXPECT_LT(relative_error(values(out), spectrum), tolerance<Real>) << length;
    plan.inverse(out, out, how);
    EXPECT_LT(relative_error(values(out), signal), tolerance<Real>) << length;

    Array<Real> real({length});
    std::ranges::transform(signal, real.data(), [](auto value) { return static_cast<Real>(value.real()); });
    const BasicRealFft<Real> real_plan({length}, {}, how);
    Array<std::complex<Real>> half(real_plan.spectrum_shape());
    real_plan.forward(real, half, how);
    spectrum.resize(half.size());
    EXPECT_LT(relative_error(values(half), spectrum), tolerance<Real>) << length;
    real_plan.inverse(half, real, how);
    EXPECT_LT(relative_error(values(real), signal), tolerance<Real>) << length;
  }

  /// All four transforms, in both precisions.
  static void check(const Shape& shape, const std::vector<int>& axes, int threads = 1) {
    check({.shape = shape, .options = {.axes = axes}}, threads);
  }

  static void check(const Trial& trial, int threads = 1) {
    Execution how = execution();
    how.threads = threads;
    check_precision<float>(trial, how);
    check_precision<double>(trial, how);
  }
};
LANEWISE_ON_EVERY_BACKEND(FftPlans);

TEST_P(FftPlans, OneLineOfEveryShortLength) {
  for (Index length = 1; length <= (device().is_cuda() ? 40 : 200); ++length) check({length}, {0});
}

TEST_P(FftPlans, RowsAndColumnsOfEveryShortLength) {
  for (Index length = 1; length <= (device().is_cuda() ? 12 : 40); ++length) {
    check({19, length}, {1});
    check({length, 19}, {0});
  }
}

TEST_P(FftPlans, LongAndPrimeLengths) {
  for (const Index length : {256, 512, 1000, 1001, 1009, 8 * 151, 2187, 4096, 13 * 13 * 13, 30030})
    check({length}, {0});
  for (const Index length : {32, 64, 128, 192, 256, 384}) check({35, length}, {1});
  check({1009, 17}, {0});
  check({17, Index{8} * 151}, {1});
}

TEST_P(FftPlans, ThreadsShareLinesAndSlabs) {
  check({130, 512}, {1}, 3);
  check({3, 128, 100}, {1, 2}, 3);
  check({16, 64, 36}, {0, 1, 2}, 2);
}

TEST_P(FftPlans, RandomShapesStridesAndSizes) {
  for (unsigned seed = 0; seed < (device().is_cuda() ? 60U : 200U); ++seed) {
    std::mt19937 random(seed);
    Trial trial{.shape = Shape(1 + (random() % 4)), .scrambled = seed % 4 != 0, .seed = seed};
    const auto longest =
        static_cast<unsigned>(std::pow(3000.0, 1.0 / static_cast<double>(trial.shape.size())));
    for (Index& length : trial.shape) length = 1 + static_cast<Index>(random() % longest);
    trial.options = {.axes = shuffled_axes(trial.shape.size(), random),
                     .norm = static_cast<FftNorm>(random() % 3),
                     .resize_input = random() % 2 == 0};
    trial.options.axes.resize(1 + (random() % trial.shape.size()));
    check(trial);
  }
}

TEST_P(FftPlans, VeryLongLines) {
  // The last two have ragged matrices, and the very last is large enough to keep its matrix in the output.
  for (const Index length : {65536, 65537, 3 * 5 * 7 * 9 * 11 * 13, 2 * 81 * 25 * 49 * 7}) {
    check_long_line<float>(length);
    check_long_line<double>(length);
  }
}

TEST_P(FftPlans, ACosineFillsTwoBins) {
  constexpr Index length = 65536;
  Array<Complex64> data({length});
  for (Index n = 0; n < length; ++n)
    data.data()[n] = static_cast<float>(std::cos(6 * std::numbers::pi * static_cast<double>(n) / length));
  Fft({length}, {}, execution()).forward(data, data);
  for (Index k = 0; k < length; ++k)
    ASSERT_LT(std::abs(data.data()[k] - (k == 3 || k == length - 3 ? 32768.0F : 0.0F)), 0.01) << k;
}

TEST_P(FftPlans, ShortLinesMayOverlapTheirInput) {
  for (const Shape& shape : {Shape{7}, Shape{64}, Shape{100}, Shape{64, 3}, Shape{49, 10}}) {
    const FftOptions options{.axes = {static_cast<int>(shape.size()) - 1}};
    const Array<Complex64> signal = random_complex(shape, 3);
    const Exact expected = reference_fft(exact(signal), shape, options, false);
    Array<Complex64> memory({element_count(shape) + 1}, device());
    const View<Complex64> in(memory.data(), shape, device());
    for (const View<Complex64>& out : {in, View<Complex64>(memory.data() + 1, shape, device())}) {
      copy_view(Context(execution(), device()), signal.view(), in);
      Fft(shape, options, execution()).forward(in, out);
      EXPECT_LT(relative_error(to_array(out), expected), tolerance<float>) << to_string(shape);
    }
  }
}

TEST_P(FftPlans, OutputMayOverlapInput) {
  for (const Shape& shape : {Shape{48, 48}, Shape{1, 1009}, Shape{3, 1024}}) {
    const Index size = element_count(shape);
    const Array<Complex64> signal = random_complex(shape, 3);
    const Exact expected = reference_fft(exact(signal), shape, {.axes = {0, 1}}, false);
    const Fft plan(shape, {}, execution());
    Array<Complex64> memory({size + 5}, device());
    const View<Complex64> in(memory.data(), shape, device());
    const View<Complex64> shifted(memory.data() + 5, shape, device());
    const View<Complex64> transposed(memory.data(), shape, {1, shape[0]}, device());
    for (const View<Complex64>& out : {in, shifted, transposed}) {
      copy_view(Context(execution(), device()), signal.view(), in);
      plan.forward(in, out);
      EXPECT_LT(relative_error(to_array(out), expected), tolerance<float>) << to_string(shape);
    }
  }
}

TEST_P(FftPlans, ANanStaysInItsLine) {
  for (const Index length : {15, 16, 17}) {
    Array<float> signal({20, length});
    std::fill_n(signal.data(), signal.size(), 1.0F);
    signal.data()[(6 * length) + 2] = std::numeric_limits<float>::quiet_NaN();
    const RealFft plan(signal.shape(), {.axes = {-1}}, execution());
    Array<Complex64> spectrum(plan.spectrum_shape());
    plan.forward(signal, spectrum);
    for (Index line = 0; line < 20; ++line)
      EXPECT_EQ(std::isnan(spectrum.data()[line * ((length / 2) + 1)].real()), line == 6) << line;
  }
}

TEST_P(FftPlans, EmptyBatchesDoNothingAndEmptyInputsArePadding) {
  const Fft batch({0, 8}, {.axes = {1}}, execution());
  EXPECT_NO_THROW(batch.forward({nullptr, {0, 8}}, {nullptr, {0, 8}}));
  Array<Complex64> out = random_complex({2, 8}, 4);
  Fft({2, 8}, {.axes = {1}, .resize_input = true}, execution()).forward({nullptr, {2, 0}}, out);
  EXPECT_THAT(exact(out), testing::Each(std::complex<double>()));
}

TEST_P(FftPlans, ThreadsMayShareAPlan) {
  const Shape shape{37, 300};
  const Array<Complex64> signal = random_complex(shape, 5);
  const Exact expected = reference_fft(exact(signal), shape, {.axes = {0, 1}}, false);
  const Fft plan(shape, {}, execution());
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Array<Complex64> spectrum(shape);
      for (int run = 0; run < 5; ++run) {
        plan.forward(signal, spectrum);
        EXPECT_LT(relative_error(spectrum, expected), tolerance<float>);
      }
    });
  }
}

TEST_P(FftPlans, TheLibraryTransformsItsOwnMemory) {
  const Shape shape{2, 5000};
  const Array<Complex64> signal = random_complex(shape, 6);
  const Context context(execution(), device());
  const auto data = to_buffer(context, signal.view());
  fft::Transform<float>(context, {.shape = shape, .axes = {1}})
      .apply(context, fft::Sign::plus, data.data(), data.data(), 1.0F / 5000);
  EXPECT_LT(relative_error(to_array<Complex64>(context, data, shape, Device::cpu()),
                           reference_fft(exact(signal), shape, {.axes = {1}}, true)),
            tolerance<float>);
}

TEST_P(FftPlans, OffsetsPast32Bits) {
  if (device().is_cuda()) GTEST_SKIP() << "a GPU has no sparse memory for it";
  constexpr Index far = (Index{1} << 28) + 64;
  constexpr Index side = 18;
  constexpr std::size_t bytes = side * far * sizeof(Complex64);
  void* sparse =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (sparse == MAP_FAILED) GTEST_SKIP() << "39 GB of address space is not available";
  for (const Shape& shape : {Shape{side, side}, Shape{side, 1}, Shape{side, 64}}) {
    const Array<Complex64> signal = random_complex(shape, 7);
    const View<Complex64> spread(static_cast<Complex64*>(sparse), shape, {far, 1}, {});
    copy_view(Context(execution(), device()), signal.view(), spread);
    Fft(shape, {}, execution()).forward(spread, spread);
    EXPECT_LT(relative_error(to_array(spread), reference_fft(exact(signal), shape, {.axes = {0, 1}}, false)),
              tolerance<float>);
  }
  munmap(sparse, bytes);
}

TEST(FftArguments, AreRefusedByName) {
  const auto plan = [](const Shape& shape, const std::vector<int>& axes) {
    return [=] { return Fft(shape, {.axes = axes}); };
  };
  EXPECT_THAT(plan({}, {}), refuses_with("at least one axis"));
  EXPECT_THAT(plan({4, 0}, {1}), refuses_with("axis 1 has 0 points"));
  EXPECT_THAT(plan({-1, 4}, {1}), refuses_with("negative length"));
  EXPECT_THAT(plan({4, 4}, {2}), refuses_with("axis 2 is out of range for shape 4 x 4"));
  EXPECT_THAT(plan({4, 4}, {1, -1}), refuses_with("axis 1 is named twice"));
  EXPECT_THAT(plan({Index{1} << 41}, {}), refuses_with("the most is 2^40"));

  Array<Complex64> eight({8});
  Array<float> real({8});
  EXPECT_THAT([&] { Fft({9}).forward(eight, eight); }, refuses_with("the input has shape 8; expected 9"));
  EXPECT_THAT([&] { RealFft({8}).forward(real, eight); }, refuses_with("the output has shape 8; expected 5"));
  EXPECT_THAT([&] { Fft({8}).forward(eight, {eight.data(), {8}, {0}, {}}); }, refuses_with("stride 0"));
}

}  // namespace
}  // namespace lanewise::test
