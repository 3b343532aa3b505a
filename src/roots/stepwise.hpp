// Kernels of a search whose function the caller evaluates.
#pragma once

#include "lanes/reduction.hpp"
#include "roots/tile.hpp"

namespace lanewise::roots {

/// Below the searches' rows: how many evaluations a problem took, or 0 while it runs.
inline constexpr int evaluations_row = search_rows;

template <class T>
struct Searches {
  Index count;
  /// A whole number of vectors.
  Index stride;
  T* rows;
  Limits<T> limits;
  ReductionScratch* scratch;
  /// Receives each kernel's count.
  Index* counted;
};

/// Counts the searches that go on.
template <class T>
struct AdvanceSearches {
  Searches<T> searches;
  const T* values;
  int evaluations;
};

/// Counts the searches that converged.
template <class T>
struct FinishSearches {
  Searches<T> searches;
  Results<T> results;
};

}  // namespace lanewise::roots
