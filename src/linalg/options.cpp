#include "linalg/options.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/require.hpp"

namespace lanewise::linalg {

Method parse_method(std::string_view name) {
  require(name == "cg" || name == "jacobi", "method is '{}'; expected cg or jacobi", name);
  return name == "cg" ? Method::cg : Method::jacobi;
}

std::string to_string(Status status) {
  constexpr std::array names{"converged",     "iteration_limit", "stagnated",     "diverged",
                             "not_symmetric", "indefinite",      "zero_diagonal", "not_finite"};
  return names.at(static_cast<std::size_t>(status));
}

std::string explain(const Outcome& outcome, int first_row) {
  const int row = outcome.row + first_row;
  const std::string after =
      fmt::format("after {} iteration{}", outcome.iterations, outcome.iterations == 1 ? "" : "s");
  switch (outcome.status) {
    case Status::converged:
      return fmt::format("converged {}, with a residual of {:.3g}", after, outcome.residual);
    case Status::iteration_limit:
      return fmt::format("did not converge: the residual is {:.3g} {}, the most allowed", outcome.residual,
                         after);
    case Status::stagnated:
      return fmt::format("stagnated {}: rounding holds the residual at {:.3g}, above the tolerance", after,
                         outcome.residual);
    case Status::diverged:
      return fmt::format(
          "Jacobi's method diverged, most in row {}: the residual is {:.3g} {}; try a smaller weight, or CG",
          row, outcome.residual, after);
    case Status::not_symmetric:
      return fmt::format(
          "the matrix is not symmetric (Hermitian, if complex), as CG needs: row {0} differs from column {0}",
          row);
    case Status::indefinite:
      return fmt::format(
          "the matrix is indefinite or negative, and CG needs it positive definite: found at row {} {}", row,
          after);
    case Status::zero_diagonal:
      return fmt::format("row {} has a zero on the diagonal, which the method divides by", row);
    case Status::not_finite:
      return fmt::format("a product or the solution is not finite, or is out of this precision's range, {}",
                         after);
  }
  return {};
}

Rules rules_for(const Options& options, Index n, bool is_double) {
  constexpr Index most_iterations = std::numeric_limits<std::int32_t>::max() - 1;
  const bool is_cg = options.method == Method::cg;
  const double usual_tolerance = is_double ? 1e-8 : 1e-5;
  const double tolerance = options.tolerance.value_or(options.step_tolerance ? 0 : usual_tolerance);
  const double step = options.step_tolerance.value_or(0);
  const Index iterations = options.iterations.value_or(is_cg ? std::max<Index>(10 * n, 1000) : 100'000);
  require(std::isfinite(tolerance) && tolerance >= 0, "the tolerance is {}; expected 0 or more", tolerance);
  require(std::isfinite(step) && step >= 0, "the step tolerance is {}; expected 0 or more", step);
  require(iterations >= 0, "the most iterations is {}; expected 0 or more", iterations);
  require(std::isfinite(options.weight) && options.weight > 0, "weight is {}; expected a number above 0",
          options.weight);
  require(!is_cg || (!options.step_tolerance && options.weight == 1),
          "a weight and a step tolerance belong to Jacobi's method; CG has neither");
  return {.method = options.method,
          .tolerance = tolerance,
          .total_change = step * static_cast<double>(n),
          .iterations = static_cast<int>(std::min(iterations, most_iterations)),
          .weight = options.weight,
          .precondition = options.precondition,
          .check_symmetry = options.check_symmetry};
}

Operands::Operands(const Shape& matrix, const Shape& array, std::string_view name)
    : axes(array.size()), result(array) {
  const std::size_t batch = matrix.size() - 2;
  Shape expected(matrix.begin(), matrix.end() - 2);
  matrices = element_count(expected);
  expected.push_back(matrix.back());
  require(array.size() > batch && array.size() <= batch + 2 &&
              std::equal(expected.begin(), expected.end(), array.begin()),
          "{0} has shape {1}, but the matrix has shape {2}; expected {3}, or {3} x k for k vectors", name,
          array, matrix, expected);
  result[batch] = matrix[batch];
  std::ranges::iota(axes, 0);
  if (array.size() == matrix.size()) {
    vectors = array.back();
    std::swap(axes[batch], axes[batch + 1]);
  }
}

void refuse_element(std::string_view name, const Shape& shape, const std::vector<int>& axes, Index index,
                    double value) {
  Shape place(shape.size());
  for (auto i = std::ssize(shape) - 1; i >= 0; --i) {
    const auto axis = axes.empty() ? i : axes[i];
    place[axis] = index % shape[axis];
    index /= shape[axis];
  }
  std::string text;
  for (const Index at : place) text += fmt::format("{}{}", text.empty() ? "" : ", ", at);
  fail("{}[{}] is {}; expected a finite number", name, text, value);
}

}  // namespace lanewise::linalg
