#include "lanewise/linalg.hpp"

#include <cmath>
#include <map>
#include <random>

#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using linalg::Method;
using linalg::Status;
using Number = std::complex<double>;
using Numbers = std::vector<Number>;
using Rows = std::vector<std::map<int, Number>>;

enum class Form : std::uint8_t { sparse, dense };
enum class Links : std::uint8_t { stencil, band, scattered, hubs };

/// Hermitian, and diagonally dominant.
Rows make_rows(int n, Links links, bool is_complex, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Rows rows(n);
  const auto link = [&](int i, int j) {
    if (i == j || j >= n) return;
    const Number value = links == Links::stencil ? Number(-1, 0.5) : Number(normal(random), normal(random));
    rows[i][j] = is_complex ? value : value.real();
    rows[j][i] = std::conj(rows[i][j]);
  };
  for (int i = 0; i < n; ++i) {
    if (links == Links::stencil || links == Links::band) {
      if (i % 13 != 12) link(i, i + 1);
      link(i, i + 13);
    } else {
      for (auto count = random() % 5; count > 0; --count) link(i, static_cast<int>(random() % n));
    }
    if (links == Links::hubs) link(i, n / 2);
    if (links == Links::hubs && i % 16 == 0) link(i, 3);
  }
  for (int i = 0; i < n; ++i) {
    double sum = 0;
    for (const auto& entry : rows[i]) sum += std::abs(entry.second);
    rows[i][i] = links == Links::stencil ? 6 : std::ceil((1.25 * sum) + 0.5);
  }
  return rows;
}

Numbers make_vector(Index size, bool is_complex) {
  std::mt19937 random(7);
  std::normal_distribution<float> normal;
  Numbers values(size);
  for (Number& value : values) value = {normal(random), is_complex ? normal(random) : 0};
  return values;
}

double true_residual(const Rows& rows, const Number* b, const Number* x) {
  double rr = 0;
  double bb = 0;
  for (const auto& row : rows) {
    Number r = *b++;
    bb += std::norm(r);
    for (const auto& [column, value] : row) r -= value * x[column];
    rr += std::norm(r);
  }
  return std::sqrt(rr / bb);
}

struct Summary {
  bool converged;
  std::vector<linalg::Outcome> systems;
  std::vector<std::vector<double>> histories;
};

struct Solved {
  Summary report;
  Numbers x;
};

template <class T>
std::vector<T> narrowed(const Numbers& numbers) {
  std::vector<T> values;
  for (const Number number : numbers) {
    if constexpr (std::is_floating_point_v<T>) {
      values.push_back(static_cast<T>(number.real()));
    } else {
      values.push_back(T(number));
    }
  }
  return values;
}

struct Arrays {
  Shape shape;
  std::vector<Index> starts{0};
  std::vector<std::int32_t> columns;
  Numbers values;

  Arrays(const std::vector<Rows>& batch, Form form) {
    const Index n = std::ssize(batch[0]);
    shape = batch.size() == 1 ? Shape{n, n} : Shape{std::ssize(batch), n, n};
    for (const Rows& rows : batch) {
      for (const auto& row : rows) {
        if (form == Form::dense) values.resize(values.size() + n);
        for (const auto& [column, value] : row) {
          (form == Form::dense ? values[values.size() - n + column] : values.emplace_back()) = value;
          columns.push_back(column);
        }
        starts.push_back(std::ssize(columns));
      }
    }
  }
};

template <class T = double>
Solved solve(const std::vector<Rows>& batch, Form form, const Numbers& numbers,
             const linalg::Options& options, const Execution& execution) {
  const Arrays arrays(batch, form);
  const std::vector<T> values = narrowed<T>(arrays.values);
  const std::vector<T> b = narrowed<T>(numbers);
  std::vector<T> x(b.size(), T(NAN));
  const linalg::Csr<T> csr{arrays.shape,
                           View<const Index>(arrays.starts.data(), {std::ssize(arrays.starts)}),
                           View<const std::int32_t>(arrays.columns.data(), {std::ssize(arrays.columns)}),
                           {values.data(), {std::ssize(values)}}};
  const auto a = form == Form::sparse
                     ? linalg::Matrix<T>(csr, execution)
                     : linalg::Matrix<T>(View<const T>(values.data(), arrays.shape), execution);
  const Shape shape(arrays.shape.begin(), arrays.shape.end() - 1);
  const linalg::Report report = a.solve({.b = {b.data(), shape}}, {x.data(), shape}, options, execution);
  return {.report = {report.converged, report.systems(), report.histories}, .x = {x.begin(), x.end()}};
}

struct Precision {
  decltype(&solve<>) run;
  bool is_complex;
  double tolerance;
  double rounding;
};

const std::array precisions{
    Precision{solve<float>, false, 1e-5, 1e-6}, Precision{solve<double>, false, 1e-8, 1e-14},
    Precision{solve<Complex64>, true, 1e-5, 1e-6}, Precision{solve<Number>, true, 1e-8, 1e-14}};

class Linalg : public BackendTest {
 protected:
  static void check_solves(Form form, Links links, int n, int count = 1) {
    for (const Precision& precision : precisions) {
      std::vector<Rows> batch(count);
      for (int seed = 0; seed < count; ++seed) batch[seed] = make_rows(n, links, precision.is_complex, seed);
      const Numbers b = make_vector(Index{n} * count, precision.is_complex);
      for (const Method method : {Method::cg, Method::jacobi}) {
        SCOPED_TRACE(testing::Message()
                     << "n " << n << ", links " << int(links) << ", method " << int(method) << ", complex "
                     << precision.is_complex << ", tolerance " << precision.tolerance);
        const auto [report, x] = precision.run(batch, form, b, {.method = method}, execution());
        ASSERT_TRUE(report.converged);
        for (Index i = 0; i < count; ++i) {
          const linalg::Outcome& outcome = report.systems.at(i);
          EXPECT_LE(outcome.residual, precision.tolerance);
          EXPECT_NEAR(true_residual(batch[i], &b[i * n], &x[i * n]), outcome.residual, precision.rounding);
          if (i >= linalg::Report::batch_histories) continue;
          ASSERT_EQ(std::ssize(report.histories.at(i)), outcome.iterations);
          EXPECT_EQ(report.histories[i].back(), outcome.residual);
        }
      }
    }
  }

  /// Alone as a sparse matrix and as a dense one, and in a batch between neighbours that it must not disturb.
  static std::vector<Solved> every_way(const Rows& rows, const Numbers& b, const linalg::Options& options) {
    const Index n = std::ssize(rows);
    const Rows sound = make_rows(static_cast<int>(n), Links::band, false);
    Numbers three = make_vector(3 * n, false);
    const Solved undisturbed = solve({sound, sound, sound}, Form::dense, three, options, execution());
    std::ranges::copy(b, three.begin() + n);
    const Solved batch = solve({sound, rows, sound}, Form::dense, three, options, execution());
    EXPECT_TRUE(std::equal(batch.x.begin(), batch.x.begin() + n, undisturbed.x.begin()));
    EXPECT_EQ(batch.report.systems[2].residual, undisturbed.report.systems[2].residual);
    return {solve({rows}, Form::sparse, b, options, execution()),
            solve({rows}, Form::dense, b, options, execution()),
            {.report = {batch.report.converged, {batch.report.systems[1]}, {}},
             .x = {&batch.x[n], &batch.x[2 * n]}}};
  }

  static void check_stops(const Rows& rows, const linalg::Options& options, Status status,
                          const std::vector<int>& guilty, int most_iterations) {
    const Numbers b = make_vector(std::ssize(rows), false);
    for (const auto& [report, x] : every_way(rows, b, options)) {
      const linalg::Outcome& outcome = report.systems[0];
      EXPECT_EQ(to_string(outcome.status), to_string(status));
      EXPECT_EQ(std::ranges::count(guilty, outcome.row), 1) << outcome.row;
      EXPECT_LE(outcome.iterations, most_iterations);
      EXPECT_NEAR(outcome.residual, true_residual(rows, b.data(), x.data()),
                  1e-14 + (1e-9 * outcome.residual));
    }
  }
};

Rows identity_times(double value) {
  Rows rows(5);
  for (int i = 0; i < 5; ++i) rows[i][i] = value;
  return rows;
}

TEST_P(Linalg, SolvesEveryKindOfSparseRow) {
  for (const Links links : {Links::stencil, Links::band, Links::scattered})
    check_solves(Form::sparse, links, 1091);
  check_solves(Form::sparse, Links::hubs, 2101);
  check_solves(Form::sparse, Links::scattered, 1);
}

TEST_P(Linalg, SolvesDenseSystems) {
  for (const int n : {1, 7, 64, 131}) check_solves(Form::dense, Links::hubs, n);
}

TEST_P(Linalg, SolvesBatches) {
  for (const int n : {1, 3, 8, 13, 32, 38}) check_solves(Form::dense, Links::hubs, n, 21);
  check_solves(Form::dense, Links::hubs, 120, 2);
}

TEST_P(Linalg, TheResultDoesNotDependOnTheThreads) {
  const Rows rows = make_rows(20'000, Links::hubs, false);
  const Numbers b = make_vector(20'000, false);
  Execution three = execution();
  three.threads = 3;
  Execution one = execution();
  one.threads = 1;
  EXPECT_TRUE(solve({rows}, Form::sparse, b, {.iterations = 3}, three).x ==
              solve({rows}, Form::sparse, b, {.iterations = 3}, one).x);
}

TEST_P(Linalg, ScaleDoesNotMatter) {
  for (const Method method : {Method::cg, Method::jacobi}) {
    for (const auto& [a, b] :
         {std::pair(2.0, 0.0), {2, 1e-170}, {2, 1e300}, {0x1p-900, 1e-250}, {0x1p900, 1e300}}) {
      for (const auto& [report, x] : every_way(identity_times(a), Numbers(5, b), {.method = method})) {
        EXPECT_TRUE(report.converged);
        EXPECT_EQ(x[4], b / a);
      }
    }
    for (const double a : {1e-200, 1e200}) {
      for (const auto& [report, x] : every_way(identity_times(a), Numbers(5, 1 / a), {.method = method}))
        EXPECT_EQ(report.systems[0].status, Status::not_finite);
    }
  }
}

TEST_P(Linalg, UnsuitableMatricesAreNamedWithTheirRow) {
  const auto changed = [](int i, int j, double value, bool mirrored) {
    Rows rows = make_rows(40, Links::band, false);
    rows[i][j] = value;
    if (mirrored) rows[j][i] = value;
    return rows;
  };
  check_stops(changed(9, 30, 0.01, false), {}, Status::not_symmetric, {9, 30}, 0);
  check_stops(changed(17, 17, -1, false), {}, Status::indefinite, {17}, 0);
  check_stops(changed(9, 30, 50, true), {}, Status::indefinite, {9, 30}, 5);
  check_stops(changed(33, 33, 0, false), {}, Status::zero_diagonal, {33}, 0);
  check_stops(changed(33, 33, 0, false), {.method = Method::jacobi}, Status::zero_diagonal, {33}, 0);
  check_stops(changed(9, 30, 50, true), {.method = Method::jacobi}, Status::diverged, {9, 30}, 20);
}

TEST_P(Linalg, AToleranceOutOfReachIsNoSuccess) {
  const Rows rows = make_rows(40, Links::band, false);
  for (const Method method : {Method::cg, Method::jacobi}) {
    check_stops(rows, {.method = method, .tolerance = 1e-19}, Status::stagnated, {-1}, 400);
    check_stops(rows, {.method = method, .iterations = 3}, Status::iteration_limit, {-1}, 3);
  }
}

TEST_P(Linalg, JacobiStopsOnTheTotalChange) {
  // With half steps on the identity, sweep k moves each element by b / 2^k.
  const linalg::Options options{.method = Method::jacobi, .step_tolerance = 1, .weight = 0.5};
  for (const auto& [report, x] : every_way(identity_times(1), Numbers(5, 1000), options)) {
    EXPECT_TRUE(report.converged);
    EXPECT_EQ(report.systems[0].iterations, 10);
    EXPECT_EQ(x[0], 1000 - (1000.0 / 1024));
    EXPECT_DOUBLE_EQ(report.systems[0].residual, 1.0 / 1024);
  }
}

TEST_P(Linalg, NumbersThatAreNotFiniteAreRefused) {
  const Rows sound = make_rows(9, Links::band, false);
  Rows damaged = sound;
  damaged[2][7] = NAN;
  for (const Method method : {Method::cg, Method::jacobi}) {
    const auto refusal = [&](const std::vector<Rows>& batch, Form form, double last_b) -> std::string {
      Numbers b(9 * batch.size(), 1);
      b.back() = last_b;
      try {
        solve(batch, form, b, {.method = method}, execution());
      } catch (const InvalidArgument& error) {
        return error.what();
      }
      return "";
    };
    EXPECT_EQ(refusal({damaged}, Form::sparse, 1), "A[2, 7] is nan; expected a finite number");
    EXPECT_EQ(refusal({damaged}, Form::dense, 1), "A[2, 7] is nan; expected a finite number");
    EXPECT_EQ(refusal({sound, damaged}, Form::dense, 1), "A[1, 2, 7] is nan; expected a finite number");
    EXPECT_EQ(refusal({sound}, Form::sparse, INFINITY), "b[8] is inf; expected a finite number");
    EXPECT_EQ(refusal({sound, sound}, Form::dense, NAN), "b[1, 8] is nan; expected a finite number");
  }
}

TEST_P(Linalg, ASolveHoldsAHandfulOfVectors) {
  constexpr Index n = 30'000;
  const Rows rows = make_rows(n, Links::stencil, false);
  take_peak_memory(device());
  const Index before = take_peak_memory(device());
  EXPECT_TRUE(solve({rows}, Form::sparse, make_vector(n, false), {.iterations = 2'000'000'000}, execution())
                  .report.converged);
  // A GPU also holds copies of the host's arrays.
  EXPECT_LT(take_peak_memory(device()) - before, (device().is_cuda() ? 13 : 10) * n * Index{sizeof(double)});
}

LANEWISE_ON_EVERY_BACKEND(Linalg);

}  // namespace
}  // namespace lanewise::test
