#include "linalg/monitor.hpp"

#include <mutex>
#include <thread>

#include "core/gpu.hpp"

namespace lanewise::linalg {
namespace {

constexpr Index first_residuals = 1024;

/// Pinning memory takes a millisecond, so the slots are reused.
struct SpareSlots {
  std::mutex mutex;
  std::vector<SolveProgress*> slots;
};

SpareSlots& spare() {
  static SpareSlots all;
  return all;
}

}  // namespace

Monitor::Monitor(const Context& context) : context_(&context), residuals_(context, first_residuals) {
  if (!context.on_gpu()) return;
  const std::scoped_lock lock(spare().mutex);
  if (spare().slots.empty())
    spare().slots.push_back(static_cast<SolveProgress*>(gpu::allocate_mapped(sizeof(SolveProgress))));
  slot_ = spare().slots.back();
  spare().slots.pop_back();
  *slot_ = {};
}

Monitor::~Monitor() {
  // After a cancellation, queued kernels may still write it.
  if (slot_ == &local_ || !gpu::try_synchronize(context_->stream())) return;
  const std::scoped_lock lock(spare().mutex);
  spare().slots.push_back(slot_);
}

std::vector<double> Monitor::history(int iterations) const {
  return residuals_.to_host(*context_, iterations);
}

bool Monitor::admit(int iteration, int limit) {
  // The host queues this many iterations ahead: enough to keep a GPU busy, and few enough to cancel soon.
  constexpr int lead = 3;
  while (context_->on_gpu() && !progress()->stopped && progress()->iterations < iteration - lead &&
         !gpu::is_idle(context_->stream())) {
    std::this_thread::yield();
  }
  if (progress()->stopped) return false;
  context_->report("solving", progress()->iterations, limit);
  if (iteration >= residuals_.size()) {
    const Buffer<double> longer(*context_, 4 * residuals_.size());
    copy_bytes(*context_, longer.data(), residuals_.data(), residuals_.size() * Index{sizeof(double)});
    residuals_ = longer;
  }
  return true;
}

}  // namespace lanewise::linalg
