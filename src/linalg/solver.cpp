#include "linalg/solver.hpp"

#include <array>

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "linalg/cg.hpp"

namespace lanewise::linalg {
namespace {

Outcome fault_at(Status status, Index row) {
  return {.row = static_cast<std::int32_t>(row), .status = status};
}

Status status_of(CgStop stop, double residual, double curvature) {
  if (!std::isfinite(residual) || std::isnan(curvature)) return Status::not_finite;
  if (stop == CgStop::converged) return Status::converged;
  if (stop == CgStop::indefinite) return Status::indefinite;
  return stop == CgStop::exhausted ? Status::stagnated : Status::iteration_limit;
}

}  // namespace

template <class E>
Solver<E>::Solver(const Context& context, const Gauge<Real>& gauge, Passes<E> matrix,
                  Passes<E> preconditioner, const E* diagonal, Index n, const Rules& rules)
    : context_(&context),
      gauge_(&gauge),
      matrix_(std::move(matrix)),
      preconditioner_(std::move(preconditioner)),
      n_(n),
      rules_(rules) {
  const auto* const diagonal_parts = reinterpret_cast<const Real*>(diagonal);
  rules_.precondition = rules.precondition && diagonal != nullptr && !preconditioner_;
  if (rules.method == Method::cg && rules.check_symmetry) {
    const auto multiply = [&](const Real* in, Real* out) { matrix_(product(in, out)); };
    if (const auto row = gauge.asymmetric_row(multiply, diagonal_parts, n, parts))
      objection_ = fault_at(Status::not_symmetric, *row);
  }
  if (diagonal != nullptr) {
    weights_ = {context, n};
    const auto suspect = Buffer<int>::zeros(context, 1);
    run(context, InvertDiagonal<E>{n, diagonal, rules_, weights_.data(), suspect.data()});
    largest_diagonal_ = gauge.largest(diagonal_parts, n * parts);
    if (!objection_ && suspect.to_host(context)[0] != 0) object_to_diagonal(diagonal);
    if (!std::isfinite(largest_diagonal_)) objection_ = fault_at(Status::not_finite, -1);
    if (!rules_.divides_by_diagonal()) weights_ = {};
  }
  // Such a solve still reports the residual of where it would have started.
  if (objection_) rules_.iterations = 0;
}

template <class E>
void Solver<E>::object_to_diagonal(const E* diagonal) {
  std::vector<std::array<Real, parts>> entries(n_);
  copy_bytes(*context_, entries.data(), diagonal, n_ * Index{sizeof(E)});
  context_->synchronize();
  for (Index row = 0; row < n_ && !objection_ && rules_.divides_by_diagonal(); ++row) {
    if (entries[row].front() == 0 && entries[row].back() == 0)
      objection_ = fault_at(Status::zero_diagonal, row);
  }
  for (Index row = 0; row < n_ && !objection_ && rules_.method == Method::cg; ++row) {
    if (entries[row].front() < 0) objection_ = fault_at(Status::indefinite, row);
  }
}

template <class E>
Pass<E> Solver<E>::product(const Real* in, Real* out, const int* skip) const {
  return {.rows = n_,
          .in = reinterpret_cast<const E*>(in),
          .out = reinterpret_cast<E*>(out),
          .scratch = gauge_->scratch(),
          .skip = skip};
}

template <class E>
Outcome Solver<E>::solve(const E* b, const E* guess, E* x, std::vector<double>& history) const {
  const Index size = n_ * parts;
  const double largest_b = gauge_->largest(reinterpret_cast<const Real*>(b), size);
  if (largest_b == 0 || !std::isfinite(largest_b)) {
    fill_zero_bytes(*context_, x, n_ * Index{sizeof(E)});
    return largest_b == 0 ? Outcome{} : fault_at(Status::not_finite, -1);
  }
  const Scaling scaling =
      Scaling::balancing(largest_b, largest_diagonal_, rules_.divides_by_diagonal() || preconditioner_);
  const Buffer<Real> scaled_b(*context_, size);
  const double bb = gauge_->rescale(reinterpret_cast<const Real*>(b), scaled_b.data(), size, scaling).squares;
  Buffer<Real> scaled_guess;
  if (guess != nullptr) {
    scaled_guess = {*context_, size};
    gauge_->rescale(reinterpret_cast<const Real*>(guess), scaled_guess.data(), size, scaling);
  }
  auto [scaled_x, outcome, residuals] =
      rules_.method == Method::cg ? conjugate_gradients(scaled_b.data(), scaled_guess.data())
                                  : jacobi(scaled_b.data(), scaled_guess, start_jacobi(rules_, scaling, bb));
  history = std::move(residuals);
  if (objection_) {
    outcome.status = objection_->status;
    outcome.row = objection_->row;
  }
  const double largest_x =
      gauge_->rescale(scaled_x.data(), reinterpret_cast<Real*>(x), size, scaling.inverse()).largest;
  check_range<Real>(outcome, largest_x, scaling, rules_);
  return outcome;
}

template <class E>
Solver<E>::Solution Solver<E>::conjugate_gradients(Real* b, const Real* guess) const {
  bool backwards = false;
  CgSystem<Real> system{
      .apply = [&](const Real* in, Real* out, const int* skip) { matrix_(product(in, out, skip)); },
      .apply_and_choose_step =
          [&](const CgVectors<Real>& vectors) {
            Pass<E> pass = product(vectors.p, vectors.q, reinterpret_cast<const int*>(&vectors.state->stop));
            pass.work = PassWork::curvature;
            pass.cg = vectors.state;
            pass.backwards = backwards = !backwards;
            matrix_(pass);
          },
      .inverse_diagonal = reinterpret_cast<const Real*>(weights_.data()),
      .guess = guess};
  if (preconditioner_)
    system.precondition = [&](const Real* in, Real* out, const int* skip) {
      preconditioner_(product(in, out, skip));
    };
  // With a tolerance of zero, the true residual would not be computed.
  const CgLimits limits{.iterations = rules_.iterations,
                        .tolerance = std::max(rules_.tolerance, std::numeric_limits<double>::min()),
                        .gives_up = true};
  CgResult<Real> result = linalg::conjugate_gradients(*context_, system, b, n_ * parts, limits);
  require(!preconditioner_ || result.stop == CgStop::converged || !(result.rz < 0),
          "the preconditioner is not positive definite, as CG needs");
  Outcome outcome{.residual = result.residual,
                  .iterations = static_cast<std::int32_t>(result.residuals.size()),
                  .status = status_of(result.stop, result.residual, result.curvature)};
  if (outcome.status == Status::indefinite) {
    const Buffer<Real> q(*context_, n_ * parts);
    matrix_(product(result.direction.data(), q.data()));
    const Index place = gauge_->place_of_least_product(result.direction.data(), q.data(), n_ * parts);
    outcome.row = static_cast<std::int32_t>(place / parts);
  }
  return {.x = result.x, .outcome = outcome, .history = std::move(result.residuals)};
}

template <class E>
Solver<E>::Solution Solver<E>::jacobi(const Real* b, const Buffer<Real>& guess,
                                      const JacobiState& start) const {
  const Context& context = *context_;
  const Index size = n_ * parts;
  const std::array iterates{guess.data() != nullptr ? guess : Buffer<Real>::zeros(context, size),
                            Buffer<Real>(context, size)};
  const Buffer<E> carried(context, context.on_gpu() ? 0 : n_);
  const Buffer<JacobiState> state(context, 1);
  copy_bytes(context, state.data(), &start, sizeof(start));
  Monitor monitor(context);
  for (int sweep = 0; sweep <= rules_.iterations && monitor.admit(sweep, rules_.iterations); ++sweep) {
    Pass<E> pass =
        product(iterates[sweep % 2].data(), iterates[1 - (sweep % 2)].data(), &state.data()->stopped);
    pass.work = PassWork::sweep;
    pass.backwards = sweep % 2 == 1;
    pass.b = reinterpret_cast<const E*>(b);
    pass.weights = weights_.data();
    pass.carried = carried.data();
    pass.is_first = sweep == 0;
    pass.jacobi = state.data();
    pass.progress = monitor.progress();
    pass.residuals = monitor.residuals();
    matrix_(pass);
  }
  Outcome outcome = state.to_host(context)[0].outcome;
  const Buffer<Real>& x = iterates[outcome.iterations % 2];
  if (outcome.status == Status::diverged)
    outcome.row = static_cast<std::int32_t>(gauge_->place_of_largest(x.data(), size) / parts);
  return {.x = x, .outcome = outcome, .history = monitor.history(outcome.iterations)};
}

template class Solver<float>;
template class Solver<double>;
template class Solver<Complex<float>>;
template class Solver<Complex<double>>;

}  // namespace lanewise::linalg
