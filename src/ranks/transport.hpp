// All that Lanewise asks of MPI. The module liblanewise_mpi.so provides it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lanewise/ranks.hpp"

namespace lanewise::ranks {

using Message = std::vector<char>;

enum class Tag : std::uint8_t {
  work,
  failure,    ///< to the leader, with the error's text
  refusal,    ///< likewise, for an `InvalidArgument`
  dismissal,  ///< from the leader: there is no more work
  end,        ///< from the leader: the job is over
};

struct Letter {
  int from = 0;
  Tag tag = Tag::work;
  Message message{};
};

struct Place {
  Launch launch;
  /// Among the ranks on this machine.
  int local_rank = 0;
  /// The ranks, this one included, that may run on a CPU which this one may use.
  int neighbours = 1;
};

/// One thread at a time may use it. An error in MPI ends the job.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport& operator=(Transport&&) = delete;
  virtual ~Transport() = default;

  virtual Place start() = 0;
  /// A long message waits for its receiver.
  virtual void send(int to, Tag tag, std::span<const char> message) = 0;
  /// Never waits for a letter to be sent: MPI would spin, on a CPU that has work to do.
  virtual std::optional<Letter> poll() = 0;
  virtual void finish() = 0;
  virtual void abort(int status) = 0;
};

}  // namespace lanewise::ranks

extern "C" __attribute__((visibility("default"))) lanewise::ranks::Transport* lanewise_mpi_transport();
