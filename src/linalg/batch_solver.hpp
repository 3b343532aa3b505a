// Solves one small system in each lane. A `Team` holds them, and knows how their rows are shared out:
//
//   n, first_system, systems     the size, and which systems are in its lanes
//   vector(k)                    the k-th of `batch_vectors` arrays of n lanes
//   each(body(row))              over the rows that this thread owns
//   sum(lanes), largest(lanes)   over the threads
//   read(array, vector), write(vector, array), leads(), synchronize()
//   diagonal(row), is_asymmetric(row, roots)
//   multiply(in, out), multiply_hermitian(in, out)     the second may read one triangle, and returns in·out
#pragma once

#include <array>

#include "lanes/totals.hpp"
#include "linalg/batch.hpp"
#include "linalg/elements.hpp"

namespace lanewise::LANEWISE_TARGET {

inline constexpr int batch_vectors = 6;

template <class E, class Team>
class BatchSolver {
 public:
  LANEWISE_INLINE BatchSolver(const linalg::SolveBatch<E>& job, Team& team) : job_(job), team_(team) {}

  LANEWISE_INLINE void solve() {
    set_out();
    if (job_.rules.method == linalg::Method::cg) {
      conjugate_gradients();
    } else {
      jacobi();
    }
    deliver();
  }

 private:
  using Real = Scalar<E>;
  using Number = Lane<Real>;
  using Value = Lanes<E>;
  using Status = linalg::Status;
  template <class T>
  using PerLane = std::array<T, lane_count<Real>>;

  LANEWISE_INLINE static PerLane<Real> apart(Number lanes) {
    PerLane<Real> numbers;
    store(numbers.data(), lanes);
    return numbers;
  }

  template <class Size>
  LANEWISE_INLINE Number largest(const Size& size_of) const {
    Number found{};
    team_.each([&](int row) { found = max(found, size_of(row)); });
    return team_.largest(found);
  }

  LANEWISE_INLINE Number largest_in(const Value* vector) const {
    return largest([&](int row) { return larger_part(vector[row]); });
  }

  /// n if there is none.
  template <class Test>
  LANEWISE_INLINE PerLane<Real> first_row_where(const Test& test) const {
    const Number from_end =
        largest([&](int row) { return select(test(row), static_cast<Real>(team_.n - row), Real{0}); });
    return apart(Number(static_cast<Real>(team_.n)) - from_end);
  }

  template <class Size>
  LANEWISE_INLINE PerLane<Real> row_of_largest(const Size& size_of) const {
    const Number size = largest(size_of);
    return first_row_where([&](int row) { return !(size_of(row) < size); });
  }

  LANEWISE_INLINE void scale(Value* vector, bool undo) const {
    PerLane<Real> first;
    PerLane<Real> second;
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      const linalg::Scaling scaling = undo ? scalings_[lane].inverse() : scalings_[lane];
      first[lane] = static_cast<Real>(scaling.first());
      second[lane] = static_cast<Real>(scaling.second());
    }
    team_.each([&](int row) { vector[row] = vector[row] * load(first.data()) * load(second.data()); });
  }

  LANEWISE_INLINE void rule_out(int lane, Status status, Real row) {
    if (outcomes_[lane].status != Status::converged || row >= static_cast<Real>(team_.n)) return;
    outcomes_[lane].status = status;
    outcomes_[lane].row = static_cast<int>(row);
  }

  LANEWISE_INLINE void record(int lane, int iterations, double residual) const {
    const Index system = team_.first_system + lane;
    if (system < linalg::Report::batch_histories && iterations > 0 && iterations <= job_.history_length &&
        team_.leads()) {
      job_.histories[(Index{iterations - 1} * linalg::Report::batch_histories) + system] = residual;
    }
  }

  /// Loads and scales the vectors, and rules out the matrices that do not suit the method.
  LANEWISE_INLINE void set_out() {
    const linalg::Rules& rules = job_.rules;
    team_.read(job_.b, b_);
    const Number largest_b = largest_in(b_);
    const PerLane<Real> b_sizes = apart(largest_b);
    const PerLane<Real> diagonal_sizes =
        apart(largest([&](int row) { return larger_part(team_.diagonal(row)); }));
    for (int lane = 0; lane < lane_count<Real>; ++lane)
      scalings_[lane] =
          linalg::Scaling::balancing(b_sizes[lane], diagonal_sizes[lane], rules.divides_by_diagonal());
    scale(b_, false);
    if (job_.guess != nullptr) {
      team_.read(job_.guess, x_);
      scale(x_, false);
    }
    Number squares{};
    team_.each([&](int row) {
      x_[row] = job_.guess == nullptr ? Value{} : choose(largest_b > Real{0}, x_[row], Value{});
      weights_[row] = weight_of<Real>(team_.diagonal(row), rules);
      squares += real_dot(b_[row], b_[row]);
    });
    bb_ = team_.sum(squares);

    const bool is_cg = rules.method == linalg::Method::cg;
    if (is_cg && rules.check_symmetry) {
      auto* const roots = reinterpret_cast<Number*>(p_);
      team_.each([&](int row) { roots[row] = sqrt(larger_part(team_.diagonal(row))); });
      team_.synchronize();
      const PerLane<Real> rows = first_row_where([&](int row) { return team_.is_asymmetric(row, roots); });
      team_.synchronize();
      for (int lane = 0; lane < lane_count<Real>; ++lane) rule_out(lane, Status::not_symmetric, rows[lane]);
    }
    const PerLane<Real> zeros =
        first_row_where([&](int row) { return larger_part(team_.diagonal(row)) == Real{0}; });
    const PerLane<Real> negatives =
        first_row_where([&](int row) { return real_part(team_.diagonal(row)) < Real{0}; });
    const PerLane<Real> bb = apart(bb_);
    for (int lane = 0; lane < team_.systems; ++lane) {
      if (rules.divides_by_diagonal()) rule_out(lane, Status::zero_diagonal, zeros[lane]);
      if (is_cg) rule_out(lane, Status::indefinite, negatives[lane]);
      if (bb[lane] == 0) outcomes_[lane] = linalg::Outcome{};
      running_[lane] = bb[lane] == 0 ? 0 : 1;
    }
  }

  [[nodiscard]] LANEWISE_INLINE Mask<Real> running() const { return load(running_.data()) > Real{0}; }

  /// Each round judges the true residual, and iterates from it in the lanes where that is worth while.
  LANEWISE_INLINE void conjugate_gradients() {
    PerLane<linalg::Restarts> restarts{};
    Number steps{};
    for (bool first = true;; first = false) {
      const bool from_zero = first && job_.guess == nullptr;
      if (!from_zero) team_.multiply(x_, q_);
      Number rr{};
      team_.each([&](int row) {
        r_[row] = from_zero ? b_[row] : b_[row] - q_[row];
        rr += real_dot(r_[row], r_[row]);
      });
      const PerLane<Real> residuals = apart(sqrt(team_.sum(rr) / bb_));
      const PerLane<Real> counts = apart(steps);
      for (int lane = 0; lane < lane_count<Real>; ++lane) {
        if (running_[lane] == 0) continue;
        linalg::Outcome& outcome = outcomes_[lane];
        outcome.residual = residuals[lane];
        outcome.iterations = static_cast<int>(counts[lane]);
        record(lane, outcome.iterations, outcome.residual);
        running_[lane] = goes_on(outcome, restarts[lane]) ? 1 : 0;
      }
      if (!any(running())) return;
      iterate(steps);
    }
  }

  LANEWISE_INLINE bool goes_on(linalg::Outcome& outcome, linalg::Restarts& restarts) const {
    if (outcome.status != Status::converged || outcome.residual <= job_.rules.tolerance) return false;
    if (!(outcome.residual <= std::numeric_limits<Real>::max())) {
      outcome.status = Status::not_finite;
    } else if (outcome.iterations >= most_steps()) {
      outcome.status = Status::iteration_limit;
    } else if (restarts.stalls_at(outcome.residual)) {
      outcome.status = Status::stagnated;
    }
    return outcome.status == Status::converged;
  }

  /// Steps are counted in lanes, which in single precision count no further.
  [[nodiscard]] LANEWISE_INLINE int most_steps() const {
    constexpr int countable = 1U << 24U;
    return job_.rules.iterations < countable ? job_.rules.iterations : countable;
  }

  /// Until every lane's running residual says that it is done. Lanes that finish early take steps of zero.
  LANEWISE_INLINE void iterate(Number& steps) {
    const double tolerance = job_.rules.tolerance;
    const double least =
        tolerance > linalg::negligible_residual<Real> ? tolerance : linalg::negligible_residual<Real>;
    const Number goal = bb_ * static_cast<Real>(least * least);
    Value* const x = x_;
    Value* const r = r_;
    Value* const p = p_;
    Value* const q = q_;
    const Value* const weights = weights_;
    Mask<Real> active = running();
    Mask<Real> indefinite(false);
    Number rz{};
    team_.each([&](int row) {
      p[row] = r[row] * real_part(weights[row]);
      rz += real_dot(r[row], p[row]);
    });
    rz = team_.sum(rz);
    while (any(active)) {
      const Number pq = team_.multiply_hermitian(p, q);
      indefinite = indefinite || (active && pq <= Real{0});
      const Mask<Real> stepped = active = active && pq > Real{0};
      const Number alpha = select(active, rz / pq, Real{0});
      const Number inverse_rz = Number(Real{1}) / rz;
      Number rr{};
      Number other_rr{};
      Number other_rz{};
      rz = Real{0};
      team_.each([&](int row) {
        const Value residual = r[row] - (q[row] * alpha);
        r[row] = residual;
        const Number square = real_dot(residual, residual);
        // Two sums take turns, so that neither waits for its last term.
        rr = std::exchange(other_rr, rr + square);
        rz = std::exchange(other_rz, rz + (square * real_part(weights[row])));
      });
      rr = team_.sum(rr + other_rr);
      rz = team_.sum(rz + other_rz);
      steps += select(active, Real{1}, Real{0});
      if (team_.first_system < linalg::Report::batch_histories) {
        const PerLane<Real> counts = apart(select(active, steps, Real{0}));
        const PerLane<Real> residuals = apart(sqrt(rr / bb_));
        for (int lane = 0; lane < team_.systems; ++lane)
          record(lane, static_cast<int>(counts[lane]), residuals[lane]);
      }
      active = active && rr > goal && rz > Real{0} && steps < static_cast<Real>(most_steps());
      const Number beta = rz * inverse_rz;
      team_.each([&](int row) {
        x[row] = choose(stepped, x[row] + (p[row] * alpha), x[row]);
        p[row] = choose(active, (r[row] * real_part(weights[row])) + (p[row] * beta), p[row]);
      });
    }
    if (!any(indefinite)) return;
    const PerLane<Real> rows =
        row_of_largest([&](int row) { return max(-real_dot(p[row], q[row]), Number{}); });
    const PerLane<Real> failed = apart(select(indefinite, Real{1}, Real{0}));
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      if (failed[lane] != 0) rule_out(lane, Status::indefinite, rows[lane]);
    }
  }

  LANEWISE_INLINE void jacobi() {
    PerLane<linalg::JacobiState> states;
    const PerLane<Real> bb = apart(bb_);
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      states[lane] = linalg::start_jacobi(job_.rules, scalings_[lane], bb[lane]);
      if (outcomes_[lane].status != Status::converged) states[lane].most_iterations = 0;
    }
    while (any(running())) {
      team_.multiply(x_, q_);
      std::array<Number, 3> sums{};
      team_.each([&](int row) { p_[row] = relax(sums, x_[row], q_[row], b_[row], weights_[row]); });
      const PerLane<Real> rr = apart(team_.sum(sums[0]));
      const PerLane<Real> changes = apart(team_.sum(sums[1]));
      const PerLane<Real> sizes = apart(team_.sum(sums[2]));
      for (int lane = 0; lane < lane_count<Real>; ++lane) {
        if (running_[lane] == 0) continue;
        linalg::JacobiState& state = states[lane];
        const int done = state.outcome.iterations;
        state.judge<Real>(rr[lane], changes[lane], sizes[lane]);
        record(lane, done, state.outcome.residual);
        if (state.stopped == 0) continue;
        running_[lane] = 0;
        if (outcomes_[lane].status == Status::converged) outcomes_[lane] = state.outcome;
        outcomes_[lane].residual = state.outcome.residual;
      }
      const Mask<Real> active = running();
      team_.each([&](int row) { x_[row] = choose(active, p_[row], x_[row]); });
    }
    const PerLane<Real> rows = row_of_largest([&](int row) { return larger_part(x_[row]); });
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      if (outcomes_[lane].status == Status::diverged) outcomes_[lane].row = static_cast<int>(rows[lane]);
    }
  }

  LANEWISE_INLINE void deliver() {
    const PerLane<Real> sizes = apart(largest_in(x_));
    scale(x_, true);
    team_.write(x_, job_.x);
    for (int lane = 0; lane < team_.systems && team_.leads(); ++lane) {
      linalg::check_range<Real>(outcomes_[lane], sizes[lane], scalings_[lane], job_.rules);
      job_.outcomes[team_.first_system + lane] = outcomes_[lane];
      if (outcomes_[lane].status != Status::converged) *job_.failed = 1;
    }
  }

  const linalg::SolveBatch<E>& job_;
  Team& team_;
  Value* b_ = team_.vector(0);
  Value* x_ = team_.vector(1);
  Value* r_ = team_.vector(2);
  Value* p_ = team_.vector(3);
  Value* q_ = team_.vector(4);
  Value* weights_ = team_.vector(5);
  Number bb_{};
  PerLane<Real> running_{};
  PerLane<linalg::Scaling> scalings_{};
  /// A lane that is still running has the status `converged`.
  PerLane<linalg::Outcome> outcomes_{};
};

/// Whether an entry and its mirror image's conjugate differ, or either is NaN.
template <class Real, class Value>
LANEWISE_INLINE Mask<Real> differ(const Value& entry, const Value& mirror, Lane<Real> bound) {
  const Value difference = entry - conjugate(mirror);
  if constexpr (is_complex<Value>) {
    return !(abs(difference.re) + abs(difference.im) <= bound);
  } else {
    return !(abs(difference) <= bound);
  }
}

}  // namespace lanewise::LANEWISE_TARGET
