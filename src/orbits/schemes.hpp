#pragma once

#include "orbits/job.hpp"

namespace lanewise::orbits::engine {

/// Sets a plan's schemes, and where its states stand in their cells. `corrector` is 0 or an odd order.
void use_wisdom_holman(Plan& plan, int corrector);
void use_saba(Plan& plan);

}  // namespace lanewise::orbits::engine
