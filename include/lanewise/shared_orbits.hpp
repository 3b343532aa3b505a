// Runs whose systems are shared out among ranks. With one rank they are those of orbit_files.hpp.
#pragma once

#include "lanewise/orbit_files.hpp"
#include "lanewise/ranks.hpp"

namespace lanewise::orbits {

/// For the leader. With no recording, the outcome has no records.
Outcome integrate(const Ranks& ranks, const Systems& systems, std::span<const double> until,
                  const Options& options, const std::optional<Recording>& recording,
                  const Execution& execution = {});
Outcome resume(const Ranks& ranks, const Recording& recording, const Execution& execution = {});

/// For every other rank: integrates what the leader hands out. If it is cancelled, it hands that back first.
void assist(const Ranks& ranks, const Execution& execution = {});

}  // namespace lanewise::orbits
