#include "core/context.hpp"

#include <algorithm>
#include <atomic>

#include "core/gpu.hpp"
#include "core/own_gpu.hpp"
#include "core/require.hpp"

namespace lanewise {
namespace {

const Context*& innermost_context() {
  thread_local const Context* context = nullptr;
  return context;
}

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

int resolve_threads(const Execution& execution) {
  require(execution.threads >= 0 && execution.threads <= max_threads,
          "threads is {}; expected 1 to {}, or 0 for the default", execution.threads, max_threads);
  return execution.threads > 0 ? execution.threads : default_threads();
}

Target resolve_target(const Execution& execution, Device device) {
  if (device.is_cuda()) return Target::cuda;
  if (!execution.instruction_set) return static_cast<Target>(default_instruction_set());
  require<DeviceError>(std::ranges::contains(instruction_sets(), *execution.instruction_set),
                       "this CPU does not run {}", to_string(*execution.instruction_set));
  return static_cast<Target>(*execution.instruction_set);
}

}  // namespace

Context::Context(const Execution& execution, Device device)
    : Context(execution, device, resolve_target(execution, device)) {}

Context::Context(const Execution& execution, Device device, Target target)
    : execution_(&execution),
      device_(device),
      target_(target),
      threads_(resolve_threads(execution)),
      id_(next_id()),
      outer_(innermost_context()) {
  if (on_gpu()) {
    const int count = gpu::device_count();
    if (device.index < 0 || device.index >= count) {
      fail<DeviceError>(
          "device {} is not available: {}", to_string(device),
          count == 0 ? gpu::absence_reason() : fmt::format("the last GPU is cuda:{}", count - 1));
    }
    outer_gpu_ = gpu::select(device.index);
  }
  innermost_context() = this;
}

Context::~Context() {
  innermost_context() = outer_;
  if (on_gpu() && outer_gpu_ != device_.index) gpu::restore(outer_gpu_);
}

const Context* Context::innermost() {
  return innermost_context();
}

void Context::report(std::string_view stage, Index done, Index total) const {
  if (execution_->progress) execution_->progress({.stage = stage, .done = done, .total = total});
}

void Context::synchronize() const {
  if (on_gpu()) gpu::synchronize(stream());
}

Device choose_device(const Execution& execution, std::initializer_list<Device> inputs, double core_seconds,
                     Index bytes) {
  if (execution.device) return *execution.device;
  for (const Device input : inputs) {
    if (input.is_cuda()) return input;
  }
  if (execution.instruction_set) return Device::cpu();

  // Decided before CUDA is touched, since even counting the GPUs starts the driver.
  constexpr double start_up_seconds = 0.6;
  constexpr double round_trip_seconds = 0.005;
  const double cpu_seconds = core_seconds / (1 + (0.6 * (resolve_threads(execution) - 1)));
  if (cpu_seconds < (gpu::started() ? round_trip_seconds : start_up_seconds) || gpu::device_count() == 0) {
    return Device::cpu();
  }
  try {
    const Context probe(execution, own_gpu());
    return gpu::has_kernels() && gpu::available_bytes() >= bytes ? own_gpu() : Device::cpu();
  } catch (const DeviceError&) {
    return Device::cpu();  // full, or held by another process
  }
}

}  // namespace lanewise
