#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "lanewise/device.hpp"

namespace lanewise {

inline constexpr int max_threads = 1024;

/// What a kernel is compiled for. The CPU targets have the values of `InstructionSet`.
enum class Target : std::uint8_t { sse4, avx2, avx512, neon, cuda };

/// One call's device, threads and stream. Every entry point makes one, and hands it down.
class Context {
 public:
  /// `execution` must outlive it.
  Context(const Execution& execution, Device device);
  /// For a call on a plan, whose tables are laid out for the target that it was made for.
  Context(const Execution& execution, Device device, Target target);
  Context(const Context&) = delete;
  Context(Context&&) = delete;
  Context& operator=(const Context&) = delete;
  Context& operator=(Context&&) = delete;
  ~Context();

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool on_gpu() const { return device_.is_cuda(); }
  [[nodiscard]] Target target() const { return target_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] void* stream() const { return execution_->stream; }
  [[nodiscard]] const Execution& execution() const { return *execution_; }
  /// Distinguishes this call from every other in the process.
  [[nodiscard]] std::uint64_t id() const { return id_; }
  /// The newest context alive on this thread, or null.
  static const Context* innermost();

  /// Reports progress, and throws if the caller cancels.
  void report(std::string_view stage, Index done, Index total) const;
  /// Waits for the work queued so far.
  void synchronize() const;

 private:
  const Execution* execution_;
  Device device_;
  Target target_;
  int threads_;
  std::uint64_t id_;
  const Context* outer_;
  int outer_gpu_ = -1;
};

/// Settles `execution.device`. `core_seconds` is about how long one CPU core would need for the job, and
/// `bytes` how much memory it takes.
Device choose_device(const Execution& execution, std::initializer_list<Device> inputs,
                     double core_seconds = 0, Index bytes = 0);

}  // namespace lanewise
