#include "lanewise/nudft.hpp"

#include <algorithm>
#include <limits>

#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

using Double = std::complex<double>;

template <class T>
constexpr double bound = std::is_same_v<T, float> ? 1e-6 : 1e-12;

/// Calls `method(in, out)` on the values in precision T.
template <class T, class Method>
Exact applied(const Exact& values, const Shape& from, const Shape& to, const Method& method) {
  const std::vector<std::complex<T>> in(values.begin(), values.end());
  std::vector<std::complex<T>> out(element_count(to), std::numeric_limits<T>::quiet_NaN());
  method(View<const std::complex<T>>(in.data(), from), View<std::complex<T>>(out.data(), to));
  return {out.begin(), out.end()};
}

template <class T>
struct InPrecision {
  const Nudft* sum;
  Index batch = 1;

  [[nodiscard]] Shape images() const { return joined({batch}, sum->image_shape()); }
  [[nodiscard]] Shape values() const { return joined({batch}, sum->sample_shape()); }
  [[nodiscard]] Exact forward(const Exact& x) const {
    return applied<T>(x, images(), values(), [&](const auto& in, const auto& out) { sum->forward(in, out); });
  }
  [[nodiscard]] Exact adjoint(const Exact& y) const {
    return applied<T>(y, values(), images(), [&](const auto& in, const auto& out) { sum->adjoint(in, out); });
  }
  [[nodiscard]] Exact normal(const Exact& x) const {
    return applied<T>(x, images(), images(), [&](const auto& in, const auto& out) { sum->normal(in, out); });
  }
};

/// A dense matrix of (sample, voxel).
struct Matrix {
  Index samples;
  Index voxels;
  Exact entries{};

  [[nodiscard]] Exact forward(const Exact& x) const {
    Exact y(std::ssize(x) / voxels * samples);
    for (Index i = 0; i < std::ssize(y); ++i) {
      for (Index n = 0; n < voxels; ++n)
        y[i] += entries[(i % samples * voxels) + n] * x[(i / samples * voxels) + n];
    }
    return y;
  }
  [[nodiscard]] Exact adjoint(const Exact& y) const {
    Exact x(std::ssize(y) / samples * voxels);
    for (Index i = 0; i < std::ssize(y); ++i) {
      for (Index n = 0; n < voxels; ++n)
        x[(i / samples * voxels) + n] += std::conj(entries[(i % samples * voxels) + n]) * y[i];
    }
    return x;
  }
};

template <class Reference>
void expect_like(const Nudft& sum, const Reference& reference, Index batch) {
  const Exact x = exact(random_complex(joined({batch}, sum.image_shape()), 2));
  const Exact y = exact(random_complex(joined({batch}, sum.sample_shape()), 3));
  const Exact forward = reference.forward(x);
  const Exact adjoint = reference.adjoint(y);
  const Exact normal = reference.adjoint(forward);
  const auto check = [&]<class T>(const InPrecision<T>& found) {
    EXPECT_LT(relative_error(found.forward(x), forward), bound<T>);
    EXPECT_LT(relative_error(found.adjoint(y), adjoint), bound<T>);
    EXPECT_LT(relative_error(found.normal(x), normal), bound<T>);
  };
  check(InPrecision<float>{&sum, batch});
  check(InPrecision<double>{&sum, batch});
}

std::vector<double> random_reals(Index count, double reach, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-reach, reach);
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return uniform(random); });
  return values;
}

class ExactSum : public BackendTest {
 protected:
  static void expect_exact_on_grid(const Shape& shape, Index samples, Index batch) {
    SCOPED_TRACE(testing::Message() << to_string(shape) << ", " << samples << " samples");
    const Array<float> trajectory = random_trajectory(samples, shape, 1, 1.2F);
    expect_like(Nudft(trajectory, shape, {}, execution()), DirectSum(trajectory, shape), batch);
  }
};
LANEWISE_ON_EVERY_BACKEND(ExactSum);

TEST_P(ExactSum, MatchesTheDefinitionOnRandomGrids) {
  std::mt19937 random(7);
  const auto between = [&](Index low, Index high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 12; ++trial) {
    const int rank = 1 + (trial % 3);
    Shape shape(rank);
    for (Index& length : shape) length = between(2, std::array{700, 45, 13}[rank - 1]);
    expect_exact_on_grid(shape, between(1, 300), between(1, 3));
  }
}

TEST_P(ExactSum, TakesAwkwardSizes) {
  for (const Shape& shape :
       {Shape{1}, Shape{2}, Shape{4093}, Shape{5003}, Shape{1, 20, 17}, Shape{1009, 3}, Shape{47, 41, 43}})
    expect_exact_on_grid(shape, 17, 1);
  expect_exact_on_grid({5, 4}, 1, 2);
}

TEST_P(ExactSum, AddsChunksOfSamples) {
  expect_exact_on_grid({3, 2}, 90'001, 1);
}

TEST_P(ExactSum, TakesWeightsPositionsAndOffResonance) {
  constexpr Index shots = 7;
  constexpr Index readout = 43;
  constexpr Index samples = shots * readout;
  const Shape shape{19, 14};
  const Index voxels = element_count(shape);
  const std::vector<double> k = random_reals(2 * samples, 40, 1);
  const std::vector<double> scattered = random_reals(2 * voxels, 0.5, 2);
  const std::vector<double> rates = random_reals(voxels, 2000, 3);
  const std::vector<double> times = random_reals(readout, 0.03, 4);
  const Exact basis = exact(random_complex({samples}, 5));

  for (int choice = 0; choice < 8; ++choice) {
    SCOPED_TRACE(choice);
    NudftOptions options;
    if ((choice & 1) != 0) options.basis = {basis.data(), {shots, readout}};
    if ((choice & 2) != 0) options.positions = {scattered.data(), joined(shape, {2})};
    if ((choice & 4) != 0) {
      options.field_map = {rates.data(), shape};
      options.times = {times.data(), {readout}};
    }
    Matrix matrix{.samples = samples, .voxels = voxels};
    for (Index m = 0; m < samples; ++m) {
      for (Index n = 0; n < voxels; ++n) {
        const std::array<Index, 2> pixel{(n / 14) - 9, (n % 14) - 7};
        double angle = options.times ? rates[n] * times[m % readout] : 0;
        for (int c = 0; c < 2; ++c) {
          const double on_grid = static_cast<double>(pixel[c]) / static_cast<double>(shape[c]);
          angle +=
              2 * std::numbers::pi * k[(2 * m) + c] * (options.positions ? scattered[(2 * n) + c] : on_grid);
        }
        matrix.entries.push_back((options.basis ? basis[m] : 1.0) *
                                 std::polar(1 / std::sqrt(voxels), -angle));
      }
    }
    expect_like(Nudft(View<const double>(k.data(), {shots, readout, 2}), shape, options, execution()), matrix,
                2);
  }
}

TEST_P(ExactSum, ItsKernelIsTheNormalOperator) {
  const Shape shape{5, 1, 6};
  const Array<float> trajectory = random_trajectory(50, shape, 1);
  const Exact basis = exact(random_complex({50}, 2));
  const Nudft sum(trajectory, shape, {.basis = View<const Double>(basis.data(), {50})}, execution());
  ASSERT_EQ(sum.kernel_shape(), (Shape{10, 1, 12}));
  Exact kernel(120);
  sum.toeplitz_kernel(View<Double>(kernel.data(), sum.kernel_shape()));
  Array<Complex64> single(sum.kernel_shape());
  sum.toeplitz_kernel(single);
  EXPECT_LT(relative_error(single, kernel), bound<float>);

  const Exact x = exact(random_complex(shape, 3));
  Exact convolved(30);
  for (int n = 0; n < 30; ++n) {
    for (int from = 0; from < 30; ++from)
      convolved[n] += kernel[(((n / 6) - (from / 6) + 5) * 12) + (n % 6) - (from % 6) + 6] * x[from];
  }
  const InPrecision<double> twofold{&sum};
  EXPECT_LT(relative_error(convolved, twofold.adjoint(twofold.forward(x))), bound<double>);
}

// A running total in single precision would be out by about 1e-3, and one that truncates by more.
TEST_P(ExactSum, KeepsALongSumOfEqualTerms) {
  constexpr Index samples = 300'000;
  const std::vector<double> zeros(samples);
  const View<const double> trajectory(zeros.data(), {samples, 1});
  const Double value = Complex64(0.7F, -0.3F);
  for (const NudftOptions& options :
       {NudftOptions{}, NudftOptions{.positions = View<const double>(zeros.data(), {4, 1})}}) {
    const Nudft sum(trajectory, {4}, options, execution());
    EXPECT_LT(relative_error(InPrecision<float>{&sum}.adjoint(Exact(samples, value)),
                             Exact(4, value * (samples / 2.0))),
              5e-6);
  }
}

TEST_P(ExactSum, ScalesWithItsData) {
  const Shape shape{12, 9};
  const Nudft sum(random_trajectory(108, shape, 1), shape, {}, execution());
  const InPrecision<float> single{&sum};
  const Exact values = exact(random_complex(shape, 2));
  for (const double factor : {0x1p-100, 0x1p100, 0.0}) {
    const auto scaled = [&](Exact all) {
      for (Double& value : all) value *= factor;
      return all;
    };
    EXPECT_EQ(single.forward(scaled(values)), scaled(single.forward(values)));
    EXPECT_EQ(single.adjoint(scaled(values)), scaled(single.adjoint(values)));
  }
}

TEST_P(ExactSum, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Shape shape{40, 36};
  const Nudft sum(random_trajectory(3000, shape, 1), shape, {}, execution());
  const Array<Complex64> values = random_complex({3000}, 2);
  Array<Complex64> one(shape);
  Array<Complex64> three(shape);
  sum.adjoint(values, one, {.threads = 1});
  sum.adjoint(values, three, {.threads = 3});
  EXPECT_EQ(exact(one), exact(three));
}

TEST_P(ExactSum, RefusesBadArguments) {
  const Shape shape{4, 4};
  const Array<float> trajectory = random_trajectory(10, shape, 1);
  std::vector<double> values(32);
  const auto reals = [&](const Shape& lengths) { return View<const double>(values.data(), lengths); };
  const auto making = [&](const NudftOptions& options) {
    return [&, options] { return Nudft(trajectory, shape, options, execution()); };
  };
  EXPECT_THAT(making({.field_map = reals(shape)}), refuses_with("only field_map was given"));
  EXPECT_THAT(making({.field_map = reals(shape), .times = reals({9})}), refuses_with("times has shape 9"));
  EXPECT_THAT(making({.positions = reals({4, 4, 1})}), refuses_with("positions has shape 4 x 4 x 1"));
  Array<Complex64> kernel({8, 8});
  EXPECT_THAT([&] { making({.positions = reals({16, 2})})().toeplitz_kernel(kernel); },
              refuses_with("no convolution"));
  EXPECT_THAT([&] { making({})().adjoint(kernel, kernel); }, refuses_with("expected it to end in 10"));
  values[5] = std::numeric_limits<double>::infinity();
  EXPECT_THAT(making({.positions = reals({16, 2})}), refuses_with("positions is not finite at element 5"));
}

}  // namespace
}  // namespace lanewise::test
