#pragma once

#include <vector>

#include "linalg/gauge.hpp"
#include "linalg/pass.hpp"

namespace lanewise::linalg {

/// Solves with one matrix, for one right-hand side at a time. All pointers are to the context's device.
template <class E>
class Solver {
 public:
  using Real = Scalar<E>;
  static constexpr Index parts = std::is_floating_point_v<E> ? 1 : 2;

  /// Looks for what rules the method out. `diagonal` may be null for CG, and `preconditioner` empty.
  Solver(const Context& context, const Gauge<Real>& gauge, Passes<E> matrix, Passes<E> preconditioner,
         const E* diagonal, Index n, const Rules& rules);

  /// `guess` may be null.
  Outcome solve(const E* b, const E* guess, E* x, std::vector<double>& history) const;

 private:
  struct Solution {
    Buffer<Real> x;
    Outcome outcome;
    std::vector<double> history;
  };

  [[nodiscard]] Pass<E> product(const Real* in, Real* out, const int* skip = nullptr) const;
  void object_to_diagonal(const E* diagonal);
  [[nodiscard]] Solution conjugate_gradients(Real* b, const Real* guess) const;
  [[nodiscard]] Solution jacobi(const Real* b, const Buffer<Real>& guess, const JacobiState& start) const;

  const Context* context_;
  const Gauge<Real>* gauge_;
  Passes<E> matrix_;
  Passes<E> preconditioner_;
  Index n_;
  Rules rules_;
  Buffer<E> weights_;
  double largest_diagonal_ = 0;
  std::optional<Outcome> objection_;
};

}  // namespace lanewise::linalg
