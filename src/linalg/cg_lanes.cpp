#include <limits>

#include "lanes/launch.hpp"
#include "lanes/totals.hpp"
#include "linalg/cg_kernels.hpp"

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
  constexpr double negligible = 1e-3 * std::numeric_limits<T>::epsilon();
  linalg::CgState& state = *job.state;
  const double residual = state.bb > 0 ? sqrt(rr / state.bb) : 0;
  if (state.iterations > 0) residuals[state.iterations - 1] = residual;
  if (residual <= tolerance) {
    state.stop = CgStop::converged;
  } else if (residual < negligible) {
    state.stop = CgStop::exhausted;
  }
  publish(job);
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
      [=] LANEWISE_HD(const Total& total) {
        linalg::CgState& state = *job.state;
        if (state.stop == CgStop::running && !(total.values[0] > 0)) state.stop = CgStop::indefinite;
        state.alpha = state.stop == CgStop::running ? state.rz / total.values[0] : 0;
      });
  using Norms = Sums<T, 3>;
  reduce_lanes<T, Norms>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Norms::Partial & sums, Index i, int active) {
        const auto alpha = static_cast<T>(job.state->alpha);
        if (alpha == 0) return;
        const Lane<T> step = load(job.p + i, active) * alpha;
        const Lane<T> x = load(job.x + i, active) + step;
        const Lane<T> r = load(job.r + i, active) - (load(job.q + i, active) * alpha);
        store(job.x + i, x, active);
        store(job.r + i, r, active);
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
void execute(const Context& context, const linalg::CgTurn<T>& job) {
  using Total = Sums<T, 1>;
  reduce_lanes<T, Total>(
      context, job.size, job.scratch,
      [=] LANEWISE_HD(typename Total::Partial & sums, Index i, int active) {
        sums[0] += load(job.r + i, active) * load(job.z + i, active);
      },
      [=] LANEWISE_HD(const Total& total) {
        linalg::CgState& state = *job.state;
        if (state.stop != CgStop::running) return;
        state.beta = job.restart ? 0 : total.values[0] / state.rz;
        state.rz = total.values[0];
        if (!(state.rz > 0)) state.stop = CgStop::exhausted;
        publish(job);
      });
  for_each_lane<T>(context, 1, job.size, [=] LANEWISE_HD(Index /*row*/, Index i, int active) {
    const auto beta = static_cast<T>(job.state->beta);
    const Lane<T> z = load(job.z + i, active);
    // At the start p holds nothing yet.
    store(job.p + i, beta == 0 ? z : z + (load(job.p + i, active) * beta), active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(linalg::CgMeasure<float>)
LANEWISE_EXPORT_KERNEL(linalg::CgAdvance<float>)
LANEWISE_EXPORT_KERNEL(linalg::CgTurn<float>)

}  // namespace lanewise
