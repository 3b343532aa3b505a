// Linear systems, by conjugate gradients and Jacobi's method. T is float, double or their complex.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise::linalg {

enum class Method : std::uint8_t {
  cg,      ///< for symmetric or Hermitian matrices that are positive definite
  jacobi,  ///< x ← x + weight · (b − Ax) / diagonal
};

/// Reads "cg" or "jacobi".
Method parse_method(std::string_view name);

struct Options {
  Method method = Method::cg;
  /// On ‖b − Ax‖ / ‖b‖. Unset: 1e-8 in double precision and 1e-5 in single, or 0 with a `step_tolerance`.
  std::optional<double> tolerance{};
  /// Jacobi stops once a sweep's Σ|Δx| is less than n times this.
  std::optional<double> step_tolerance{};
  /// The most. Unset: 10n and at least 1000 for CG, and 100,000 for Jacobi.
  std::optional<Index> iterations{};
  /// Jacobi's.
  double weight = 1;
  /// Whether CG divides by the diagonal, where that is known.
  bool precondition = true;
  /// Whether CG first spends two products on making sure of it.
  bool check_symmetry = true;
};

enum class Status : std::uint8_t {
  converged,
  iteration_limit,
  stagnated,  ///< rounding keeps the residual above the tolerance
  diverged,
  not_symmetric,  ///< or not Hermitian
  indefinite,
  zero_diagonal,
  not_finite,  ///< the solution, or an operator's product, is beyond the range of T
};

std::string to_string(Status status);

struct Outcome {
  /// ‖b − Ax‖ / ‖b‖, computed afresh from x.
  double residual = 0;
  std::int32_t iterations = 0;
  /// The row at fault, or -1.
  std::int32_t row = -1;
  Status status = Status::converged;
};

/// A sentence on why a solve stopped. Rows are counted from `first_row`.
std::string explain(const Outcome& outcome, int first_row = 0);

struct Report {
  /// Small dense systems that are solved side by side keep this many histories.
  static constexpr int batch_histories = 16;

  /// Whether every system did.
  bool converged = true;
  /// The relative residual after each iteration, for each of the first systems.
  std::vector<std::vector<double>> histories{};
  /// Row-major over (*batch, right-hand side). Those of small systems stay on their GPU, since fetching them
  /// takes longer than the solve.
  Array<Outcome> outcomes{};

  /// The outcomes, on the host.
  [[nodiscard]] std::vector<Outcome> systems() const;
};

using Indices = std::variant<View<const std::int32_t>, View<const std::int64_t>>;

/// Compressed sparse rows, counted from 0. A row's entries may be in any order, and duplicates add up.
template <class T>
struct Csr {
  Shape shape;
  Indices row_starts;
  Indices columns;
  View<const T> values;
};

/// A square matrix that is known by its products.
template <class T>
struct Operator {
  Index size = 0;
  /// y ← A·x. Both are contiguous and on the matrix's device, where work is ordered on the call's stream.
  std::function<void(const View<const T>& x, const View<T>& y)> apply;
  /// Jacobi's method and the Jacobi preconditioner need it.
  std::optional<View<const T>> diagonal{};
};

template <class T>
class Matrix;

template <class T>
struct Problem {
  /// (*batch, n), or (*batch, n, k) for k right-hand sides.
  View<const T> b;
  /// Of the shape of `b`. Unset: zero.
  std::optional<View<const T>> guess{};
  /// About A⁻¹, for CG to use in place of the diagonal.
  const Matrix<T>* preconditioner = nullptr;
};

/// A matrix, or a batch of dense ones, made ready for one device.
///
/// Arrays may have any strides and lie on any device, and several threads may call it at once.
/// `execution.device` of a call is ignored.
template <class T>
class Matrix {
 public:
  /// (*batch, rows, columns). It is borrowed if it is row-major and on the working device, and else copied.
  explicit Matrix(const View<const T>& dense, const Execution& execution = {});
  /// Keeps a repacked copy.
  explicit Matrix(const Csr<T>& sparse, const Execution& execution = {});
  explicit Matrix(const Operator<T>& products, const Execution& execution = {});

  /// y ← A·x, with shapes as in `Problem::b`.
  void multiply(const View<const T>& x, const View<T>& y, const Execution& execution = {}) const;
  /// Failing to converge is reported, and leaves the last iterate in `x`. Bad input throws.
  [[nodiscard]] Report solve(const Problem<T>& problem, const View<T>& x, const Options& options = {},
                             const Execution& execution = {}) const;

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] Device device() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace lanewise::linalg
