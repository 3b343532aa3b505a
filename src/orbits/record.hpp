// A system's record, before its run and after it.
#pragma once

#include "orbits/frame.hpp"
#include "orbits/problem.hpp"

namespace lanewise::orbits::engine {

/// The period of a circular orbit that turns as fast as the system's fastest pericentre passage.
double fastest_period(const Frame& frame, double direction, double span);
/// The one given, or else the default. An adaptive run's is its longest.
double step_of(const Problem& problem, const Frame& frame, Index system);

/// Fills all that the start phase reads.
void prepare_record(const Problem& problem, Index system, double* record);

/// With every vector at its final size.
Result empty_result(const Problem& problem);
/// It reads no further than `Layout::mass`.
void conclude_record(const Problem& problem, Index system, const double* record, Result& result);

/// The distance at which two bodies' meeting is an encounter.
double encounter_distance(const Problem& problem, const Frame& frame, int inner, int outer);

}  // namespace lanewise::orbits::engine
