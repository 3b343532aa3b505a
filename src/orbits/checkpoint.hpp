// A checkpoint is a header, every system's record, and the radial velocities.
#pragma once

#include <cstdint>
#include <span>

namespace lanewise::orbits::engine {

enum Header : std::uint8_t { at_version, at_fingerprint, at_checksum, at_busy, at_total, header_size };

/// Sets the checksum.
void seal(std::span<double> checkpoint);

}  // namespace lanewise::orbits::engine
