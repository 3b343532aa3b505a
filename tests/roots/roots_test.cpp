#include "lanewise/roots.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "lanes/runtime_kernel.hpp"
#include "lanes/vector_math.hpp"
#include "roots/cuda_source.hpp"
#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using std::numbers::pi;
constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<double> uniform(Index count, double low, double high, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

/// In units of the last place of `expected` as a T.
template <class T>
double ulps(T found, long double expected) {
  const auto rounded = static_cast<T>(expected);
  if (found == rounded || (std::isnan(found) && std::isnan(rounded))) return 0;
  const T place = std::abs(rounded) - std::nextafter(std::abs(rounded), T{-1});
  const auto error = static_cast<double>(std::abs(found - expected) / place);
  return std::isnan(error) ? infinity : error;
}

class Roots : public BackendTest {
 protected:
  static Root solve(const char* text, double a, double b, const RootOptions& options = {}) {
    const auto found = find_root(Expression(text), a, b, {}, options, execution());
    return {*found.x.data(), *found.status.data(), *found.evaluations.data()};
  }

  static SignChanges<double> scan(const char* text, double a, double b,
                                  const MultisectionOptions& options = {}) {
    return multisect(Expression(text), a, b, {}, options, execution());
  }
};
LANEWISE_ON_EVERY_BACKEND(Roots);

template <class T>
void check_kepler(const Execution& execution) {
  constexpr Index count = 3001;
  const std::vector<double> wide_e = uniform(count, 0, 0.95, 1);
  const std::vector<double> wide_mean = uniform(count, 0, 6, 2);
  const std::vector<T> e(wide_e.begin(), wide_e.end());
  const std::vector<T> mean(wide_mean.begin(), wide_mean.end());
  const auto found =
      find_root<T>(Expression("x - e*sin(x) - M"), -1, 7, {{"e", e}, {"M", mean}}, {}, execution);
  EXPECT_EQ(found.converged, count);
  Index evaluations = 0;
  double worst = 0;
  for (Index i = 0; i < count; ++i) {
    const long double x = found.x.data()[i];
    worst = std::fmax(worst, std::abs((x - (e[i] * std::sin(x)) - mean[i]) / x));
    evaluations += found.evaluations.data()[i];
  }
  EXPECT_LT(worst, 8 * std::numeric_limits<T>::epsilon());
  EXPECT_LT(evaluations, 11 * count);
  EXPECT_EQ(found.utilisation.busy, evaluations);
  if (found.device.is_cuda()) {
    EXPECT_EQ(found.utilisation,
              warp::lockstep_utilisation(count, 32, [&](Index i) { return found.evaluations.data()[i]; }));
  } else {
    EXPECT_GT(found.utilisation.share(), 0.95);
  }
}

TEST_P(Roots, SolveKeplersEquationInBothPrecisions) {
  check_kepler<float>(execution());
  check_kepler<double>(execution());
}

struct Case {
  const char* text;
  double a;
  double b;
  RootStatus status = RootStatus::converged;
  double x = std::numeric_limits<double>::quiet_NaN();
};

TEST_P(Roots, EveryStatusHasItsCause) {
  using enum RootStatus;
  for (const Case& problem : std::vector<Case>{
           {"x - 1", 1, 2, converged, 1},
           {"x - 1", 0, 1, converged, 1},
           {"x - 1", 0, 2, converged, 1},
           {"x - 1", 1, 1, converged, 1},
           {"x - 1", 3, -2, converged, 1},
           {"x - 1", -1e308, 1e308, converged, 1},
           {"x - 1", 0, infinity, bad_bracket},
           {"x - 1", std::nan(""), 1, bad_bracket},
           {"x - 1", 2, 3, no_sign_change},
           {"1e-200*(0.3 - x)", 0, 1, converged, 0.3},
           {"1e-200*(0.3 - x)", 1, 2, no_sign_change},
           {"x - 1e-200", -1, 1, converged, 1e-200},
           {"exp(x) - 2", -1.7e308, 1.7e308, converged, std::numbers::ln2},
           {"(x - 0.1)*exp(-x^2)", -9, 10, converged, 0.1},
           {"cbrt(x - 0.3)", 0, 1, converged, 0.3},
           {"log(x)", 0, 3, converged, 1},
           {"log(x)", 1, -1, converged, 1},
           {"log(x)", -1, 3, not_a_number},
           {"x + 0*sqrt(x^2 - 1)", -2, 3, not_a_number},
           {"tan(x)", 1, 2, pole},
           {"tan(x)", pi / 2, 2, pole},
           {"1/x", -1, 1, pole},
           {"cosh(x)/(x - 1)", -100, 101, pole},
           {"1/(exp(x) - 1.0000001)", -1, 1, pole},
       }) {
    for (const double xtol : {0.0, 1e-12}) {
      const Root root = solve(problem.text, problem.a, problem.b, {.xtol = xtol});
      EXPECT_EQ(to_string(root.status), to_string(problem.status)) << problem.text << " from " << problem.a;
      EXPECT_TRUE(ulps(root.x, problem.x) <= 4 || std::abs(root.x - problem.x) <= xtol) << problem.text;
    }
  }
}

TEST_P(Roots, NoToleranceMakesAPoleARoot) {
  for (const double xtol : {1e-3, 0.3, 10.0})
    EXPECT_EQ(solve("tan(x)", 1, 2, {.xtol = xtol}).status, RootStatus::pole);
}

TEST_P(Roots, RoundingNoiseIsNoPole) {
  const Expression noisy("((((((x - 7)*x + 21)*x - 35)*x + 35)*x - 21)*x + 7)*x - 1 + 1e-25");
  const auto found =
      find_root(noisy, uniform(5000, 0, 0.9, 3), uniform(5000, 1.1, 2, 4), {}, {}, execution());
  EXPECT_EQ(found.converged, 5000);
  EXPECT_THAT(scan("x^3 - 3*x^2 + 3*x - 1 + 1e-20", 0.99, 1.011, {.all = true}).poles, testing::IsEmpty());
}

TEST_P(Roots, LimitsStopASearchEarly) {
  const Root full = solve("x^3 - 0.3", 0, 9);
  const Root capped = solve("x^3 - 0.3", 0, 9, {.max_iterations = 3});
  EXPECT_EQ(capped.status, RootStatus::max_iterations);
  EXPECT_EQ(capped.evaluations, 5);
  EXPECT_NEAR(capped.x, full.x, 9.0 / 8);
  for (const RootOptions& options : {RootOptions{.xtol = 0.01}, {.rtol = 0.01}, {.ftol = 0.01}}) {
    const Root loose = solve("x^3 - 0.3", 0, 9, options);
    EXPECT_EQ(loose.status, RootStatus::converged);
    EXPECT_LT(loose.evaluations, full.evaluations);
    EXPECT_NEAR(loose.x, std::cbrt(0.3), 0.01);
  }
}

TEST_P(Roots, AProblemDoesNotDependOnItsNeighbours) {
  // Roots, poles, NaN and no sign change are mixed.
  const Expression f("tan(x) - log(k)*x");
  const std::vector<double> k = uniform(1500, -1, 9, 5);
  const std::vector<double> b = uniform(1500, 0.5, 3, 6);
  Execution threaded = execution();
  threaded.threads = 3;
  const auto together = find_root(f, 0.1, b, {{"k", k}}, {}, threaded);
  for (Index i = 0; i < 1500; i += 13) {
    const auto alone = find_root(f, 0.1, b[i], {{"k", k[i]}}, {}, execution());
    EXPECT_EQ(ulps(together.x.data()[i], *alone.x.data()), 0);
    EXPECT_EQ(together.status.data()[i], *alone.status.data());
    EXPECT_EQ(together.evaluations.data()[i], *alone.evaluations.data());
  }
}

TEST_P(Roots, StridedOperandsBroadcastWithNoCopy) {
  const std::vector<double> values = uniform(2000, 1, 2, 7);
  const Array<double> there = to_array(View<const double>(values.data(), {2000}), device());
  const View<const double> p(there.data() + 1999, {70, 1, 1}, {-3, 0, 0}, device());
  const View<const double> q(there.data(), {3, 301}, {1, 3}, device());
  take_peak_memory(device());
  Execution one_thread = execution();
  one_thread.threads = 1;
  const auto found = find_root(Expression("p*x - q"), 0, 5, {{"p", p}, {"q", q}}, {}, one_thread);
  ASSERT_EQ(found.x.shape(), (Shape{70, 3, 301}));
  EXPECT_EQ(found.x.device(), device());
  EXPECT_LT(take_peak_memory(device()) - take_peak_memory(device()), 50'000);
  const Array<double> x = to_array(found.x.view());
  double worst = 0;
  for (Index i = 0; i < x.size(); ++i) {
    const double expected = values[(i / 301 % 3) + (3 * (i % 301))] / values[1999 - (3 * (i / 903))];
    worst = std::max(worst, ulps(x.data()[i], expected));
  }
  EXPECT_LE(worst, 4);
}

TEST_P(Roots, AStepwiseSearchFreezesWhatHasEnded) {
  const std::vector<double> squares = uniform(37, -1, 9, 8);
  RootSearch<double> search(0.0, 4.0, {37}, {}, execution());
  Array<double> x({37});
  do {
    search.points(x, execution());
    for (Index i = 0; i < 37; ++i) x.data()[i] = (x.data()[i] * x.data()[i]) - squares[i];
  } while (search.advance(x, execution()));
  const auto found = search.result(Device::cpu(), execution());
  for (Index i = 0; i < 37; ++i) {
    EXPECT_LE(ulps(found.x.data()[i], std::sqrt(squares[i])), 4);
    EXPECT_EQ(found.evaluations.data()[i] == 2, squares[i] < 0);
  }
  EXPECT_EQ(found.converged, std::ranges::count_if(squares, [](double square) { return square > 0; }));
}

TEST_P(Roots, AnExpressionMayHoldManyConstants) {
  std::string text = "x";
  for (int term = 1; term <= 200; ++term) text += " - " + std::to_string(term);
  EXPECT_NEAR(solve(text.c_str(), 0, 1e5).x, 20'100, 1e-10);
}

TEST_P(Roots, ProgressCanCancel) {
  Execution cancelled = execution();
  cancelled.progress = [](const Progress&) { throw Error("stop"); };
  EXPECT_THAT([&] { find_root(Expression("x - 1"), 0, uniform(9000, 2, 3, 9), {}, {}, cancelled); },
              refuses_with<Error>("stop"));
}

TEST_P(Roots, MultisectionFindsTheLeftmostToTheLastBit) {
  using enum RootStatus;
  for (const Case& problem : std::vector<Case>{{"x^2 - 0.5", 0, 1, converged, std::sqrt(0.5)},
                                               {"x - 1", 1, 2, converged, 1},
                                               {"x - 1", 0, 1, converged, 1},
                                               {"x - 1", 4, 0, converged, 1},
                                               {"x - 1", -1e308, 1e308, converged, 1},
                                               {"1e-200*(0.3 - x)", 0, 1, converged, 0.3},
                                               {"sin(x)", 1, 1e4, converged, pi},
                                               {"tan(x)", 1, 4, converged, pi},
                                               {"tan(x)", 1, 2, pole},
                                               {"1/x", -1, 1, pole},
                                               {"x - 1", 2, 3, no_sign_change},
                                               {"x + 0*sqrt(x^2 - 1)", -2, 3, not_a_number}}) {
    const auto found = scan(problem.text, problem.a, problem.b);
    EXPECT_EQ(to_string(found.status), to_string(problem.status)) << problem.text;
    ASSERT_EQ(found.roots.size(), problem.status == converged ? 1 : 0) << problem.text;
    for (const double x : found.roots) EXPECT_LE(ulps(x, problem.x), 1) << problem.text;
  }
}

TEST_P(Roots, MultisectionListsEverySignChangeOnce) {
  const auto found = scan("tan(x)", 0, 5000, {.pieces = 200'001, .all = true});
  ASSERT_EQ(found.roots.size(), 1592);
  ASSERT_EQ(found.poles.size(), 1592);
  double worst = 0;
  for (int i = 0; i < 1592; ++i) {
    worst = std::max({worst, ulps(found.roots[i], i * std::numbers::pi_v<long double>),
                      ulps(found.poles[i], (i + 0.5L) * std::numbers::pi_v<long double>)});
  }
  EXPECT_LE(worst, 1);
  // The middle root is where two stretches of the scan meet.
  EXPECT_EQ(scan("x^3 - x", -1, 1, {.pieces = 1 << 17, .all = true}).roots, (std::vector<double>{-1, 0, 1}));
}

using Elementary = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Elementary);

/// Every magnitude with both signs, the neighbourhoods of 0 and ±1, and what is not finite.
template <class T>
std::vector<T> whole_range() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> points{
      0, 1, -1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), Limits::max()};
  for (const double exponent : uniform(400, std::log2(Limits::denorm_min()), Limits::max_exponent, 10)) {
    points.insert(points.end(), {static_cast<T>(std::exp2(exponent)), static_cast<T>(-std::exp2(exponent))});
  }
  for (const double reach : {1.1, 30.0, 800.0, 1e6}) {
    for (const double x : uniform(200, -reach, reach, 11)) points.push_back(static_cast<T>(x));
  }
  return points;
}

template <class T>
void check_function(const std::string& text, long double (*exact)(long double), const Execution& execution) {
  const std::vector<T> x = whole_range<T>();
  const Array<T> values = evaluate<T>(Expression(text), x, {}, execution);
  for (std::size_t i = 0; i < x.size(); ++i) {
    // CUDA states 5 for erfc, and glibc 4 for every function.
    ASSERT_LE(ulps(values.data()[i], exact(x[i])), 5) << text << " at " << x[i];
  }
}

TEST_P(Elementary, FunctionsAreRightOverTheirWholeRange) {
#define LANEWISE_CASE(name) {#name "(x)", [](long double x) { return std::name(x); }},
  const std::vector<std::pair<std::string, long double (*)(long double)>> functions{
      {"x^1.25", [](long double x) { return std::pow(x, 1.25L); }},
      {"x^-101", [](long double x) { return std::pow(x, -101.0L); }},
      {"1.5^x", [](long double x) { return std::pow(1.5L, x); }},
      {"atan2(x, -2)", [](long double x) { return std::atan2(x, -2.0L); }},
      {"max(x, 1, -1)", [](long double x) { return x < 1 ? 1 : x; }},
      {"min(1, x)", [](long double x) { return x > 1 ? 1 : x; }},
      LANEWISE_ELEMENTARY_FUNCTIONS(LANEWISE_CASE)};
  for (const auto& [text, exact] : functions) {
    check_function<float>(text, exact, execution());
    check_function<double>(text, exact, execution());
  }
}

// Or a root on the end of a bracket would be missed.
TEST_P(Elementary, ExactValuesAreExact) {
  for (const Case& zero : std::vector<Case>{{"exp(x) - 1", 0, 0},
                                            {"cos(x) - 1", 0, 0},
                                            {"cosh(x) - 1", 0, 0},
                                            {"log(x)", 1, 0},
                                            {"log10(x) - 2", 100, 0},
                                            {"log10(x) - 3", 1000, 0},
                                            {"cbrt(x) - 2", 8, 0},
                                            {"2^x - 8", 3, 0},
                                            {"10^x - 100", 2, 0},
                                            {"x^1.5 - 8", 4, 0}}) {
    EXPECT_EQ(*evaluate(Expression(zero.text), zero.a, {}, execution()).data(), 0) << zero.text;
  }
}

TEST(ScalarRoot, AnOrdinaryFunctionIsCalledFewTimes) {
  int calls = 0;
  const Root root = find_root([&](double x) { return ++calls, std::cos(x) - x; }, 0, 1, {.xtol = 1e-12});
  EXPECT_EQ(root.status, RootStatus::converged);
  EXPECT_NEAR(root.x, 0.7390851332151607, 1e-12);
  EXPECT_EQ(root.evaluations, calls);
  EXPECT_LE(calls, 8);
}

#if LANEWISE_WITH_CUDA
TEST(CudaSource, CompilesWithNoGpuAndHoldsNoTextOfTheUsers) {
#define LANEWISE_TERM(name) "+" #name "(x)"
  const Expression f(
      "min(x, __syncthreads)^1.5/max(x, 1/0) - atan2(x, 3)" LANEWISE_EXPRESSION_FUNCTIONS(LANEWISE_TERM));
  for (const bool is_double : {false, true}) {
    const std::string source = roots::cuda_source(f.tree(), is_double);
    EXPECT_EQ(source.find("__syncthreads"), std::string::npos);
    EXPECT_EQ(roots::cuda_source(Expression("3*x - a").tree(), is_double),
              roots::cuda_source(Expression("5*x - b").tree(), is_double));
    EXPECT_THAT(gpu::compile_source(source, 90), testing::HasSubstr("kernel"));
  }
}
#endif

}  // namespace
}  // namespace lanewise::test
