#pragma once

#include "mri/problem.hpp"

namespace lanewise::mri {

/// Refuses values out of range, and options that contradict each other or would be ignored.
void check(const Scan& scan, const ReconstructionOptions& options);
/// Refuses arrays and counts that do not fit the scan.
void check(const Problem& problem, const ReconstructionOptions& options);

}  // namespace lanewise::mri
