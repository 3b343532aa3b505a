#include "lanewise/ranks.hpp"

#include <omp.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "core/module_path.hpp"
#include "core/own_gpu.hpp"
#include "core/require.hpp"
#include "core/shared_library.hpp"
#include "lanewise/version.hpp"
#include "ranks/waiting.hpp"

namespace lanewise {
namespace {

using ranks::Tag;

constexpr std::string_view way_out = "set LANEWISE_MPI=0 if each process has a job of its own";

std::optional<int> number_in(const char* variable) {
  const char* const found = std::getenv(variable);
  const std::string_view text = found == nullptr ? "" : found;
  int number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

/// The module is not linked to MPI, so that no package bundles or requires a library which has to be the
/// launcher's own. That library is loaded first, for all to see.
ranks::Transport* load_transport(int size) {
  const std::string need =
      fmt::format("{} processes were started together, but they cannot share a job", size);
  const std::string path = LANEWISE_MPI_LIBRARY;
  require<Error>(!path.empty(), "{}: this Lanewise was built without MPI. Start one, or {}", need, way_out);
  const std::string name = path.substr(path.rfind('/') + 1);
  if (dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr &&
      dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    fail<Error>("{}: {}, the MPI that Lanewise was built for, cannot be loaded: {}", need, name, dlerror());
  }
  const SharedLibrary<Error> module({module_path("mpi")}, need);
  return module.find<decltype(lanewise_mpi_transport)>("lanewise_mpi_transport")();
}

void await_end(ranks::Transport& transport) {
  while (ranks::await_letter(transport).tag != Tag::end) {
  }
}

}  // namespace

std::optional<Launch> find_launch() {
  if (number_in("LANEWISE_MPI") == 0) return std::nullopt;
  // What is typed at the shell of `srun --pty` is one process, however many tasks that asked for.
  const bool typed = number_in("SLURM_PTY_PORT") && isatty(STDERR_FILENO) != 0;
  // Open MPI's, Hydra's and srun's. A batch script, which is one process, has Slurm's rank but not this size.
  constexpr std::array names{std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                             std::pair{"PMI_RANK", "PMI_SIZE"},
                             std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  for (const auto& [rank_name, size_name] : names) {
    const auto rank = number_in(rank_name);
    const auto size = number_in(size_name);
    if (typed && std::string_view(size_name).starts_with("SLURM")) continue;
    if (rank && size && *rank >= 0 && *rank < *size) return Launch{.rank = *rank, .size = *size};
  }
  return std::nullopt;
}

void Ranks::join(const Launch& launch, const std::string& job) {
  if (launch.size == 1) return;
  ranks::Transport* const transport = load_transport(launch.size);
  const ranks::Place place = transport->start();
  // Under another MPI's launcher, each process would believe itself the leader.
  require<Error>(
      place.launch.size == launch.size,
      "{} processes were started together, but MPI counts {}: use the launcher of {}, or srun --mpi=pmix",
      launch.size, place.launch.size, LANEWISE_MPI_LIBRARY);
  transport_ = transport;
  place_ = place.launch;
  take_gpu_in_turn(place.local_rank);
  if (std::getenv("OMP_NUM_THREADS") == nullptr)
    omp_set_num_threads(std::max(1, default_threads() / place.neighbours));

  const std::string own = fmt::format("{} {}", version(), job);
  if (leads()) {
    for (int other = 1; other < size(); ++other) transport_->send(other, Tag::work, own);
    return;
  }
  require<Error>(std::ranges::equal(ranks::await_letter(*transport_).message, own),
                 "its command, folder or version differs from rank 0's; {}", way_out);
}

void Ranks::finish() {
  if (transport_ == nullptr) return;
  if (leads()) {
    // A leader that had nothing to hand out has dismissed no one yet.
    for (const Tag tag : {Tag::dismissal, Tag::end}) {
      for (int other = 1; other < size(); ++other) transport_->send(other, tag, {});
    }
  } else {
    await_end(*transport_);
  }
  std::exchange(transport_, nullptr)->finish();
}

void Ranks::pass_to_leader(std::string_view error, bool is_refusal) const {
  if (transport_ == nullptr || leads()) return;
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  transport_->send(0, is_refusal ? Tag::refusal : Tag::failure,
                   fmt::format("rank {} on {}: {}", rank(), host.data(), error));
  await_end(*transport_);
}

void Ranks::abort(int status) const {
  if (transport_ != nullptr) transport_->abort(status);
}

}  // namespace lanewise
