#pragma once

#include "lanewise/orbit_reports.hpp"

namespace lanewise::orbits::files {

/// A row for each body, as `read_systems` reads them.
void tabulate_states(const Systems& systems, const TableSink& sink, const Execution& execution);

}  // namespace lanewise::orbits::files
