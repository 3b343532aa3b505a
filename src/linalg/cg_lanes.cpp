#include "lanes/launch.hpp"
#include "lanes/totals.hpp"
#include "linalg/cg_kernels.hpp"
#include "linalg/loops.hpp"
#include "linalg/rules.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using linalg::CgStop;

template <class T>
LANEWISE_HD void publish(const linalg::CgVectors<T>& job) {
  job.progress->stopped = job.state->stop != CgStop::running;
  job.progress->iterations = job.state->iterations;
}

/// Records the residual of the latest iteration, and stops on it.
template <class T>
LANEWISE_HD void judge(const linalg::CgVectors<T>& job, double rr, double tolerance, double* residuals) {
  linalg::CgState& state = *job.state;
  const double residual = state.residual = state.bb > 0 ? sqrt(rr / state.bb) : 0;
  if (state.iterations > 0) residuals[state.iterations - 1] = residual;
  if (residual <= tolerance) {
    state.stop = CgStop::converged;
  } else if (residual < linalg::negligible_residual<T>) {
    state.stop = CgStop::exhausted;
  }
  publish(job);
}

template <class T>
struct Stepped {
  Lane<T> step;
  Lane<T> x;
  Lane<T> r;
};

template <class T>
LANEWISE_INLINE Stepped<T> take_step(const linalg::CgVectors<T>& job, T alpha, Index i, int active) {
  const Lane<T> step = load(job.p + i, active) * alpha;
  const Lane<T> x = load(job.x + i, active) + step;
  const Lane<T> r = load(job.r + i, active) - (load(job.q + i, active) * alpha);
  store(job.x + i, x, active);
  store(job.r + i, r, active);
  return Stepped<T>{step, x, r};
}

template <class T>
LANEWISE_INLINE Lane<T> load_weighted(const T* values, const T* weights, Index i, int active) {
  const Lane<T> value = load(values + i, active);
  return weights == nullptr ? value : value * load(weights + i, active);
}

template <class T>
void execute(const Context& context, const linalg::CgMeasure<T>& job) {
  using Total = Sums<T, 1>;
  reduce_lanes<T, Total>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & sums, Index i, int active) {
        if (job.b != nullptr) store(job.r + i, load(job.b + i, active) - load(job.q + i, active), active);
        const Lane<T> r = load(job.r + i, active);
        sums[0] += r * r;
      },
      [=] LANEWISE_HD(const Total& total) {
        if (job.b == nullptr) {
          *job.state = linalg::CgState{};
          job.state->bb = total.values[0];
        }
        job.state->stop = CgStop::running;

        judge(job, total.values[0], job.tolerance, job.residuals);
      });
}

template <class T>
void execute(const Context& context, const linalg::CgAdvance<T>& job) {
  using Total = Sums<T, 1>;
  reduce_lanes<T, Total>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & sums, Index i, int active) {
        sums[0] += load(job.p + i, active) * load(job.q + i, active);
      },
      [=] LANEWISE_HD(const Total& total) { job.state->choose_step(total.values[0]); });
  using Norms = Sums<T, 3>;
  reduce_lanes<T, Norms>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Norms::Partial & sums, Index i, int active) {
        const auto alpha = static_cast<T>(job.state->alpha);
        if (alpha == 0) return;
        const auto [step, x, r] = take_step<T>(job, alpha, i, active);
        sums[0] += r * r;
        sums[1] += step * step;
        sums[2] += x * x;
      },
      [=] LANEWISE_HD(const Norms& total) {
        if (job.state->stop != CgStop::running) {
          publish(job);
          return;
        }
        ++job.state->iterations;
        // Single steps jump about in size, so that rounding would decide where to stop. A few together do
        // not.
        constexpr int together = 4;
        job.state->recent_steps += total.values[1];
        if (job.state->iterations % together == 0) {
          const double step = sqrt(job.state->recent_steps / together);
          if (step < job.step_tolerance * sqrt(total.values[2])) job.state->stop = CgStop::converged;
          job.state->recent_steps = 0;
        }
        judge(job, total.values[0], job.tolerance, job.residuals);
      });
}

template <class T>
void execute(const Context& context, const linalg::CgFusedAdvance<T>& job) {
  using Total = Sums<T, 2>;
  reduce_promptly<T, Total>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & sums, Index i, int active) {
        const auto alpha = static_cast<T>(job.state->alpha);
        if (alpha == 0) return;
        const Lane<T> weight = job.weights == nullptr ? Lane<T>(T{1}) : load(job.weights + i, active);
        const Lane<T> r = take_step<T>(job, alpha, i, active).r;
        sums[0] += r * r;
        sums[1] += r * (r * weight);
      },
      [=] LANEWISE_HD(const Total& total) {
        if (job.state->stop != CgStop::running) {
          publish(job);
          return;
        }
        ++job.state->iterations;
        job.state->choose_turn(total.values[1], false);
        judge(job, total.values[0], job.tolerance, job.residuals);
      });
}

template <class T>
void execute(const Context& context, const linalg::CgTurn<T>& job) {
  using Total = Sums<T, 1>;
  if (!job.has_beta) {
    reduce_lanes<T, Total>(
        context, job.size, job.scratch,
        [=] LANEWISE_HD(typename Total::Partial & sums, Index i, int active) {
          sums[0] += load(job.r + i, active) * load_weighted(job.z, job.weights, i, active);
        },
        [=] LANEWISE_HD(const Total& total) {
          job.state->choose_turn(total.values[0], job.restart);
          publish(job);
        });
  }
  for_each_lane<T>(context, 1, job.size, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const auto beta = static_cast<T>(job.state->beta);
    const bool keeps_direction = job.state->stop == CgStop::indefinite;
    const Lane<T> z = load_weighted(job.z, job.weights, i, active);
    // At the start p holds nothing yet.
    const Lane<T> p = beta == 0 ? z : z + (load(job.p + i, active) * beta);
    if (!keeps_direction) store(job.p + i, p, active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(linalg::CgMeasure<float>)
LANEWISE_EXPORT_KERNEL(linalg::CgAdvance<float>)
LANEWISE_EXPORT_KERNEL(linalg::CgFusedAdvance<float>)
LANEWISE_EXPORT_KERNEL(linalg::CgTurn<float>)
LANEWISE_EXPORT_KERNEL(linalg::CgMeasure<double>)
LANEWISE_EXPORT_KERNEL(linalg::CgAdvance<double>)
LANEWISE_EXPORT_KERNEL(linalg::CgFusedAdvance<double>)
LANEWISE_EXPORT_KERNEL(linalg::CgTurn<double>)

}  // namespace lanewise
