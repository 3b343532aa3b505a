#include "mri/minimise.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/cg.hpp"
#include "mri/preconditioner.hpp"

namespace lanewise::mri {
namespace {

// The defaults; docs/reconstruction.md and docs/priors.md give the reasons.
constexpr int cap_with_tolerance = 300;
constexpr int l2_cap = 48;
constexpr double l2_step_tolerance = 3e-3;
constexpr int prior_cap = 150;
constexpr double prior_step_tolerance = 1e-3;

// Plain iterations first take out the crowded centre of k-space. Otherwise the preconditioner amplifies its
// echo from the edges of the maps into frequencies that no sample constrains, and only λ would remove it
// again.
constexpr int plain_iterations = 8;

bool has_l1_norm(const ReconstructionOptions& options) {
  return !is_quadratic(options.regulariser) || options.time_regulariser != TimeRegulariser::none;
}

linalg::CgLimits limits_of(const ReconstructionOptions& options) {
  if (options.tolerance)
    return {.iterations = options.iterations.value_or(cap_with_tolerance), .tolerance = *options.tolerance};
  if (options.iterations) return {.iterations = *options.iterations};
  if (has_l1_norm(options) || options.reference)
    return {.iterations = prior_cap, .step_tolerance = prior_step_tolerance};
  return {.iterations = l2_cap, .step_tolerance = l2_step_tolerance};
}

Buffer<Cfloat> copy_of(const Context& context, const Buffer<Cfloat>& values) {
  const Buffer<Cfloat> copy(context, values.size());
  copy_bytes(context, copy.data(), values.data(), values.size() * Index{sizeof(Cfloat)});
  return copy;
}

/// For inner solves, whose own counts would mean nothing to the caller.
Execution reporting(const Context& context, const std::function<void()>& report) {
  Execution execution = context.execution();
  execution.progress = [report](const Progress& /*inner*/) { report(); };
  return execution;
}

/// The data term's normal operator plus the priors' quadratic terms. `priors` and `preconditioner` may be
/// null.
struct QuadraticSolver {
  NormalOperator* normal;
  const Priors* priors;
  Preconditioner* preconditioner;

  /// With no tolerance, it leaves the residual in `right_side`.
  [[nodiscard]] linalg::CgResult<float> solve(const Context& context, const Buffer<Cfloat>& right_side,
                                              const linalg::CgLimits& limits) const {
    const auto apply = [&](const float* in, float* out, const int* skip) {
      const auto* x = reinterpret_cast<const Cfloat*>(in);
      normal->apply(context, x, reinterpret_cast<Cfloat*>(out), priors != nullptr ? priors->diagonal() : 0,
                    skip);
      if (priors != nullptr) priors->add_differences(context, x, reinterpret_cast<Cfloat*>(out));
    };
    linalg::LinearOperator<float> precondition;
    if (preconditioner != nullptr) {
      precondition = [&](const float* in, float* out, const int* skip) {
        preconditioner->apply(context, reinterpret_cast<const Cfloat*>(in), reinterpret_cast<Cfloat*>(out),
                              skip);
      };
    }
    return linalg::conjugate_gradients<float>(context, apply, precondition, &right_side.data()->re,
                                              2 * right_side.size(), limits);
  }

  /// Adds `steps` steps on the `residual` to `solution`, and returns the norms of the result and the change.
  Norms advance(const Context& context, const Buffer<Cfloat>& residual, int steps,
                const Solution& solution) const {
    const Buffer<float> found = solve(context, residual, {.iterations = steps}).x;
    const auto* change = reinterpret_cast<const Cfloat*>(found.data());
    run(context, Modulate{.in = change, .length = residual.size(), .out = solution.unknowns(), .adds = true});
    return measure(context, {.a = solution.unknowns(), .b = change, .count = residual.size()});
  }
};

/// Over-relaxed ADMM. Each iteration takes two steps of conjugate gradients on the residual that the last one
/// left, so there is no step size to bound, and no pass is spent on restarting.
Solution alternate(const Context& context, const QuadraticSolver& solver, const Priors& priors,
                   const Buffer<Cfloat>& residual, const linalg::CgLimits& limits) {
  constexpr int inner_steps = 2;
  constexpr float relaxation = 1.7F;
  Solution solution;
  const Execution inner = reporting(
      context, [&] { context.report("solving", std::ssize(solution.residuals), limits.iterations); });
  const Context inner_context(inner, context.device(), context.target());

  solution.x =
      solver.solve(inner_context, residual, {.iterations = 2 * inner_steps, .plain_iterations = inner_steps})
          .x;
  solution.residuals = {1};
  const double tolerance = std::max(limits.tolerance, limits.step_tolerance);
  for (int iteration = 1; iteration < limits.iterations; ++iteration) {
    priors.update(inner_context, solution.unknowns(), iteration == 1 ? 1 : relaxation, residual.data());
    const Norms norms = solver.advance(inner_context, residual, inner_steps, solution);
    solution.residuals.push_back(norms.a2 > 0 ? std::sqrt(norms.b2 / norms.a2) : 0);
    // Two in a row, since the first steps after a change of centre can be short.
    if (std::max(solution.residuals[iteration], solution.residuals[iteration - 1]) < tolerance)
      return solution;
  }
  solution.converged = limits.tolerance == 0;
  return solution;
}

}  // namespace

FirstLook look_at(const Context& context, const Model& model, System& system) {
  const Execution inner = reporting(context, [&] { context.report("estimating", 0, 1); });
  const Context inner_context(inner, context.device(), context.target());
  const Buffer<Cfloat> b = copy_of(inner_context, system.right_side);
  const Solution look{.x = Buffer<float>::zeros(inner_context, 2 * b.size()), .residuals = {}};
  Preconditioner preconditioner(model, system);
  preconditioner.apply(inner_context, b.data(), look.unknowns(), nullptr);
  const double power = measure(inner_context, {.a = look.unknowns(), .count = b.size()}).a2;
  fill_zero_bytes(inner_context, look.x.data(), look.x.size() * Index{sizeof(float)});

  // Cartesian samples are even, so one step has the image's level. A volume's are the most crowded.
  const int steps = system.mean_spread && model.problem->image[0] > 1 ? 2 : 1;
  const QuadraticSolver solver{
      .normal = &system.normal, .priors = nullptr, .preconditioner = &preconditioner};
  Norms norms = solver.advance(inner_context, b, steps, look);
  if (system.mean_spread) {
    preconditioner = {inner_context, model, system, nullptr};
    norms = solver.advance(inner_context, b, steps, look);
  }
  if (norms.a2 == 0) return {};
  return {.level = norms.a2 / norms.a1, .signal_density = std::sqrt(power / norms.a2)};
}

Solution minimise(const Context& context, const Model& model, System& system,
                  const ReconstructionOptions& options, const Lambdas& lambdas, double level, bool keeps) {
  const Priors priors(context, model, options, lambdas, level);
  std::optional<Preconditioner> preconditioner;
  if (options.precondition && system.mean_spread) preconditioner.emplace(context, model, system, &priors);
  if (!keeps) system.mean_spread.reset();
  const Buffer<Cfloat> right_side = keeps ? copy_of(context, system.right_side) : system.right_side;

  const QuadraticSolver solver{.normal = &system.normal,
                               .priors = &priors,
                               .preconditioner = preconditioner ? &*preconditioner : nullptr};
  linalg::CgLimits limits = limits_of(options);
  if (priors.has_splits()) return alternate(context, solver, priors, right_side, limits);

  limits.plain_iterations = plain_iterations;
  linalg::CgResult<float> found = solver.solve(context, right_side, limits);
  // Once nothing is left to reduce, further iterations leave the image and its residual as they are.
  if (options.iterations && !options.tolerance)
    found.residuals.resize(limits.iterations, found.residuals.empty() ? 0 : found.residuals.back());
  return {.x = found.x,
          .residuals = std::move(found.residuals),
          .converged = !options.tolerance || found.stop == linalg::CgStop::converged};
}

int expected_passes(const ReconstructionOptions& options) {
  return options.iterations.value_or(l2_cap / 2) * (has_l1_norm(options) ? 2 : 1);
}

}  // namespace lanewise::mri
