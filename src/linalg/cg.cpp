#include "linalg/cg.hpp"

#include "lanes/dispatch.hpp"
#include "linalg/rules.hpp"

namespace lanewise::linalg {
namespace {

template <class T>
void queue_iteration(const Context& context, const CgSystem<T>& system, const CgVectors<T>& vectors,
                     const CgLimits& limits, int iteration, bool restart, const Monitor& monitor) {
  double* const residuals = monitor.residuals();
  const auto* skip = reinterpret_cast<const int*>(&vectors.state->stop);
  const bool fused = system.apply_and_choose_step && !system.precondition;
  const bool plain = !system.precondition || iteration < limits.plain_iterations;
  if (!plain) system.precondition(vectors.r, vectors.q, skip);
  restart = restart || (!plain && iteration == limits.plain_iterations);
  run(context,
      CgTurn<T>{vectors, plain ? vectors.r : vectors.q, restart, system.inverse_diagonal, fused && !restart});
  if (vectors.progress->stopped) return;
  if (fused) {
    system.apply_and_choose_step(vectors);
    run(context, CgFusedAdvance<T>{vectors, system.inverse_diagonal, limits.tolerance, residuals});
  } else {
    system.apply(vectors.p, vectors.q, skip);
    run(context, CgAdvance<T>{vectors, limits.tolerance, limits.step_tolerance, residuals});
  }
}

}  // namespace

template <class T>
CgResult<T> conjugate_gradients(const Context& context, const CgSystem<T>& system, T* b, Index size,
                                const CgLimits& limits) {
  const bool confirms = limits.tolerance > 0;

  CgResult<T> result{.x = Buffer<T>::zeros(context, size), .residuals = {}};
  const Buffer<T> p(context, size);
  const Buffer<T> q(context, size);
  const Buffer<T> own_r(context, confirms ? size : 0);
  if (confirms) copy_bytes(context, own_r.data(), b, size * sizeof(T));
  const Buffer<CgState> state(context, 1);
  const auto scratch = ReductionScratch::make(context);
  Monitor monitor(context);
  const CgVectors<T> vectors{.size = size,
                             .x = result.x.data(),
                             .r = confirms ? own_r.data() : b,
                             .p = p.data(),
                             .q = q.data(),
                             .state = state.data(),
                             .scratch = scratch.data(),
                             .progress = monitor.progress()};

  const auto iterate_from = [&](int first) {
    for (int iteration = first; iteration < limits.iterations && monitor.admit(iteration, limits.iterations);
         ++iteration) {
      queue_iteration(context, system, vectors, limits, iteration, iteration == first, monitor);
    }
    return state.to_host(context)[0];
  };
  const auto measure_true_residual = [&] {
    system.apply(vectors.x, vectors.q, nullptr);
    run(context, CgMeasure<T>{vectors, b, limits.tolerance, monitor.residuals()});
    return state.to_host(context)[0];
  };

  run(context, CgMeasure<T>{vectors, nullptr, limits.tolerance, monitor.residuals()});
  if (system.guess != nullptr) {
    copy_bytes(context, vectors.x, system.guess, size * sizeof(T));
    measure_true_residual();
  }
  CgState now = iterate_from(0);
  Restarts restarts;
  for (int confirmed = 0; confirms && now.iterations > confirmed;) {
    confirmed = now.iterations;
    const CgStop reason = now.stop;
    now = measure_true_residual();
    if (now.stop == CgStop::converged || (limits.gives_up && reason == CgStop::running)) break;
    if (limits.gives_up && (reason == CgStop::indefinite || restarts.stalls_at(now.residual))) {
      now.stop = reason == CgStop::indefinite ? reason : CgStop::exhausted;
      break;
    }
    now = iterate_from(confirmed);
  }
  result.residuals = monitor.history(now.iterations);
  result.stop = now.stop;
  result.residual = now.residual;
  result.rz = now.rz;
  result.curvature = now.curvature;
  if (limits.gives_up && now.stop == CgStop::indefinite) result.direction = p;
  return result;
}

template CgResult<float> conjugate_gradients(const Context&, const CgSystem<float>&, float*, Index,
                                             const CgLimits&);
template CgResult<double> conjugate_gradients(const Context&, const CgSystem<double>&, double*, Index,
                                              const CgLimits&);

}  // namespace lanewise::linalg
