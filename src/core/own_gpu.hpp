#pragma once

#include <string>

#include "lanewise/ranks.hpp"

namespace lanewise {

/// From now on `own_gpu` is the one that this process gets if the machine's GPUs are dealt round.
void take_gpu_in_turn(int turn);

namespace gpu {
/// The same in every process that uses this GPU, whatever its index there, and in no other.
std::string identity(int device);
}  // namespace gpu

}  // namespace lanewise
