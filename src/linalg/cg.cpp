#include "linalg/cg.hpp"

#include <mutex>
#include <thread>

#include "core/gpu.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::linalg {
namespace {

/// A `CgProgress` that the device can write. Pinning memory takes a millisecond, so the slots are reused.
class ProgressSlot {
 public:
  explicit ProgressSlot(const Context& context) : context_(&context) {
    if (!context.on_gpu()) return;
    const std::scoped_lock lock(spare().mutex);
    if (spare().slots.empty())
      spare().slots.push_back(static_cast<CgProgress*>(gpu::allocate_mapped(sizeof(CgProgress))));
    slot_ = spare().slots.back();
    spare().slots.pop_back();
    *slot_ = {};
  }
  ProgressSlot(const ProgressSlot&) = delete;
  ProgressSlot(ProgressSlot&&) = delete;
  ProgressSlot& operator=(const ProgressSlot&) = delete;
  ProgressSlot& operator=(ProgressSlot&&) = delete;

  ~ProgressSlot() {
    // After a cancellation, queued kernels may still write it.
    if (slot_ == &local_ || !gpu::try_synchronize(context_->stream())) return;
    const std::scoped_lock lock(spare().mutex);
    spare().slots.push_back(slot_);
  }

  [[nodiscard]] volatile CgProgress* get() const { return slot_; }

  /// Returns once `iterations` are done, or false if the solve has stopped.
  [[nodiscard]] bool await(int iterations) const {
    while (!get()->stopped && get()->iterations < iterations && context_->on_gpu() &&
           !gpu::is_idle(context_->stream())) {
      std::this_thread::yield();
    }
    return !get()->stopped;
  }

 private:
  struct Spare {
    std::mutex mutex;
    std::vector<CgProgress*> slots;
  };
  static Spare& spare() {
    static Spare all;
    return all;
  }

  const Context* context_;
  CgProgress local_{};
  CgProgress* slot_ = &local_;
};

}  // namespace

template <class T>
CgResult<T> conjugate_gradients(const Context& context, const LinearOperator<T>& apply,
                                const LinearOperator<T>& precondition, T* b, Index size,
                                const CgLimits& limits) {
  // The host queues this many iterations ahead: enough to keep a GPU busy, and few enough to cancel soon.
  const int lead = context.on_gpu() ? 3 : 0;
  const bool confirms = limits.tolerance > 0;

  CgResult<T> result{.x = Buffer<T>::zeros(context, size), .residuals = {}};
  const Buffer<T> p(context, size);
  const Buffer<T> q(context, size);
  const Buffer<T> own_r(context, confirms ? size : 0);
  if (confirms) copy_bytes(context, own_r.data(), b, size * sizeof(T));
  const Buffer<double> residuals(context, limits.iterations);
  const Buffer<CgState> state(context, 1);
  const auto scratch = ReductionScratch::make(context);
  const ProgressSlot progress(context);
  const CgVectors<T> vectors{.size = size,
                             .x = result.x.data(),
                             .r = confirms ? own_r.data() : b,
                             .p = p.data(),
                             .q = q.data(),
                             .state = state.data(),
                             .scratch = scratch.data(),
                             .progress = progress.get()};
  const auto* skip = reinterpret_cast<const int*>(&state.data()->stop);

  const auto iterate_from = [&](int first) {
    for (int iteration = first; iteration < limits.iterations && progress.await(iteration - lead);
         ++iteration) {
      context.report("solving", vectors.progress->iterations, limits.iterations);
      const bool plain = !precondition || iteration < limits.plain_iterations;
      if (!plain) precondition(vectors.r, vectors.q, skip);
      const bool restart = iteration == first || (!plain && iteration == limits.plain_iterations);
      run(context, CgTurn<T>{vectors, plain ? vectors.r : vectors.q, restart});
      if (vectors.progress->stopped) break;
      apply(vectors.p, vectors.q, skip);
      run(context, CgAdvance<T>{vectors, limits.tolerance, limits.step_tolerance, residuals.data()});
    }
    return state.to_host(context)[0];
  };

  run(context, CgMeasure<T>{vectors, nullptr, limits.tolerance, residuals.data()});
  CgState now = iterate_from(0);
  for (int confirmed = 0; confirms && now.iterations > confirmed;) {
    confirmed = now.iterations;
    apply(vectors.x, vectors.q, nullptr);
    run(context, CgMeasure<T>{vectors, b, limits.tolerance, residuals.data()});
    context.synchronize();
    now = iterate_from(confirmed);
  }
  result.residuals = residuals.to_host(context, now.iterations);
  result.stop = now.stop;
  return result;
}

template CgResult<float> conjugate_gradients(const Context&, const LinearOperator<float>&,
                                             const LinearOperator<float>&, float*, Index, const CgLimits&);

}  // namespace lanewise::linalg
