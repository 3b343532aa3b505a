// Searches in memory: one row for each of their numbers, `next` first.
#pragma once

#include "roots/chandrupatla.hpp"
#include "roots/tile.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Calls `visit(row, field)`.
template <class T, class Visit>
LANEWISE_INLINE void for_each_field(Search<T>& search, const Visit& visit) {
  static_assert(sizeof(search) == roots::search_rows * sizeof(Lane<T>));
  visit(roots::point_row, search.next);
  visit(roots::other_end_row, search.x2);
  visit(2, search.f2);
  visit(3, search.x1);
  visit(4, search.f1);
  visit(5, search.watch.trough);
  visit(6, search.watch.bar);
}

template <class T>
LANEWISE_INLINE Search<T> load_search(const T* from, Index stride) {
  Search<T> search;
  for_each_field(search, [&](int row, Lane<T>& field) { field = load(from + (row * stride)); });
  return search;
}

}  // namespace lanewise::LANEWISE_TARGET
