// How the host follows an iteration that a device judges.
#pragma once

#include <vector>

#include "core/memory.hpp"

namespace lanewise::linalg {

/// Where the host can watch a solve without waiting for it.
struct SolveProgress {
  int iterations;
  bool stopped;
};

class Monitor {
 public:
  explicit Monitor(const Context& context);
  Monitor(const Monitor&) = delete;
  Monitor(Monitor&&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  Monitor& operator=(Monitor&&) = delete;
  ~Monitor();

  /// For the device to write.
  [[nodiscard]] volatile SolveProgress* progress() const { return slot_; }
  /// The device's list of residuals. `admit` may move it.
  [[nodiscard]] double* residuals() const { return residuals_.data(); }
  [[nodiscard]] std::vector<double> history(int iterations) const;

  /// Waits until it is time to queue `iteration`, and makes room for its residual. False once the solve has
  /// stopped. Throws if the caller cancels.
  [[nodiscard]] bool admit(int iteration, int limit);

 private:
  const Context* context_;
  Buffer<double> residuals_;
  SolveProgress local_{};
  SolveProgress* slot_ = &local_;
};

}  // namespace lanewise::linalg
