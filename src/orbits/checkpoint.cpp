#include "orbits/checkpoint.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "orbits/run.hpp"

namespace lanewise::orbits::engine {
namespace {

/// A change to `Track`, `Layout` or what an integrator keeps needs a new version, and a way up from this one.
constexpr double version = 1;
static_assert(track_size == 31);

/// The bits that a double holds exactly.
double as_number(std::uint64_t sum) {
  return static_cast<double>(sum >> 11);
}

}  // namespace

void seal(std::span<double> checkpoint) {
  checkpoint[at_checksum] = as_number(mix(0, checkpoint.subspan(at_busy)));
}

std::vector<double> Run::checkpoint() const {
  const Context context(execution_, device_);
  std::vector<double> saved(header_size + records_.size() + velocities_.size());
  double* records = saved.data() + header_size;
  copy_bytes(context, records, records_.data(), records_.size() * Index{sizeof(double)});
  copy_bytes(context, records + records_.size(), velocities_.data(),
             velocities_.size() * Index{sizeof(double)});
  context.synchronize();
  saved[at_version] = version;
  saved[at_fingerprint] = as_number(problem_.fingerprint());
  saved[at_busy] = static_cast<double>(use_.busy);
  saved[at_total] = static_cast<double>(use_.total);
  seal(saved);
  return saved;
}

void Run::restore(std::span<const double> checkpoint) {
  require(checkpoint.size() >= header_size, "the checkpoint is cut short");
  require(checkpoint[at_version] == version, "the checkpoint has version {}; this Lanewise reads version {}",
          checkpoint[at_version], version);
  require(checkpoint[at_fingerprint] == as_number(problem_.fingerprint()),
          "the checkpoint is of another run: its systems, until or options differ");
  require(std::ssize(checkpoint) == header_size + records_.size() + velocities_.size() &&
              checkpoint[at_checksum] == as_number(mix(0, checkpoint.subspan(at_busy))),
          "the checkpoint is damaged");
  load(checkpoint);
}

void Run::load(std::span<const double> checkpoint) {
  const Context context(execution_, device_);
  const double* records = checkpoint.data() + header_size;
  copy_bytes(context, records_.data(), records, records_.size() * Index{sizeof(double)});
  copy_bytes(context, velocities_.data(), records + records_.size(),
             velocities_.size() * Index{sizeof(double)});
  context.synchronize();
  use_ = {.busy = static_cast<Index>(checkpoint[at_busy]), .total = static_cast<Index>(checkpoint[at_total])};
  found_ = {};
  total_progress_ = 0;
  std::vector<Index> running;
  for (Index system = 0; system < problem_.ensemble->systems; ++system) {
    const auto& track = *reinterpret_cast<const Track*>(records + (system * problem_.plan.layout.size));
    total_progress_ += progress_[system] = track.progress();
    if (!track.done()) running.push_back(system);
  }
  begin_round(std::move(running));
}

}  // namespace lanewise::orbits::engine
