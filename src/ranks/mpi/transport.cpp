#include "ranks/transport.hpp"

#include <mpi.h>
#include <sched.h>

#include <algorithm>

namespace lanewise::ranks {
namespace {

/// MPI counts in ints, so a message goes in pieces. The last is shorter than this.
constexpr int piece_bytes = 1 << 30;

void find_neighbours(Place& place) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int count = 0;
  MPI_Comm_size(machine, &count);
  MPI_Comm_rank(machine, &place.local_rank);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof(own), &own);
  std::vector<cpu_set_t> all(count);
  MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  const auto overlaps = [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  };
  place.neighbours = std::max(1, static_cast<int>(std::ranges::count_if(all, overlaps)));
}

class Mpi final : public Transport {
 public:
  Place start() override {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    Place place;
    MPI_Comm_rank(MPI_COMM_WORLD, &place.launch.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place.launch.size);
    find_neighbours(place);
    return place;
  }

  void send(int to, Tag tag, std::span<const char> message) override {
    for (int bytes = piece_bytes; bytes == piece_bytes; message = message.subspan(bytes)) {
      bytes = static_cast<int>(std::min<std::size_t>(message.size(), piece_bytes));
      MPI_Send(message.data(), bytes, MPI_BYTE, to, static_cast<int>(tag), MPI_COMM_WORLD);
    }
  }

  std::optional<Letter> poll() override {
    MPI_Status status;
    int found = 0;
    // The first call may only take in what has arrived.
    for (int call = 0; call < 2 && found == 0; ++call)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return std::nullopt;
    Letter letter{.from = status.MPI_SOURCE, .tag = static_cast<Tag>(status.MPI_TAG)};
    for (int bytes = piece_bytes; bytes == piece_bytes;) {
      MPI_Probe(letter.from, static_cast<int>(letter.tag), MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &bytes);
      const std::size_t at = letter.message.size();
      letter.message.resize(at + bytes);
      MPI_Recv(letter.message.data() + at, bytes, MPI_BYTE, letter.from, status.MPI_TAG, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
    }
    return letter;
  }

  void finish() override { MPI_Finalize(); }
  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }
};

}  // namespace
}  // namespace lanewise::ranks

lanewise::ranks::Transport* lanewise_mpi_transport() {
  static lanewise::ranks::Mpi transport;
  return &transport;
}
