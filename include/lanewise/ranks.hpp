#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lanewise/device.hpp"

namespace lanewise {

/// This process's place among those that mpirun, mpiexec or srun started together.
struct Launch {
  int rank = 0;
  int size = 1;
};

/// From the environment alone. Unset if there is no launcher, or if LANEWISE_MPI is 0.
std::optional<Launch> find_launch();

/// The GPU that an unset `Execution::device` considers: the first, or after `Ranks::join` this rank's own.
Device own_gpu();

namespace ranks {
class Transport;
}  // namespace ranks

/// The processes that share one job. Rank 0 leads: it hands out the work, does its share, and alone writes.
/// A process that has not joined is alone, and never loads MPI.
class Ranks {
 public:
  /// Starts MPI, which a process can do once. The ranks of a machine take its GPUs in turn, and unless
  /// OMP_NUM_THREADS is set they divide its CPUs. Throws if `job` differs from the leader's.
  void join(const Launch& launch, const std::string& job);

  [[nodiscard]] int rank() const { return place_.rank; }
  [[nodiscard]] int size() const { return place_.size; }
  [[nodiscard]] bool leads() const { return place_.rank == 0; }
  /// Null for a process that is alone.
  [[nodiscard]] ranks::Transport* transport() const { return transport_; }

  /// Waits until the leader has finished too, and ends MPI.
  void finish();
  /// Has the leader throw this error, as an `InvalidArgument` if it `is_refusal`. It returns only if the
  /// leader finishes without hearing of it.
  void pass_to_leader(std::string_view error, bool is_refusal = false) const;
  /// Ends every rank's process. It returns only in a process that is alone.
  void abort(int status) const;

 private:
  Launch place_;
  ranks::Transport* transport_ = nullptr;
};

}  // namespace lanewise
