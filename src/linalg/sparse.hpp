#pragma once

#include <vector>

#include "lanes/staging.hpp"
#include "linalg/pass.hpp"

namespace lanewise::linalg {

/// Owns a matrix's `Slices`.
template <class E>
class SlicedMatrix {
 public:
  /// `values` lie on the context's device. Throws if an index or a value is out of range.
  SlicedMatrix(const Context& context, const Shape& shape, const Indices& row_starts, const Indices& columns,
               const E* values, Index entries);

  [[nodiscard]] const Buffer<E>& diagonal() const { return diagonal_; }
  [[nodiscard]] Passes<E> passes(const Context& context) const;

 private:
  Buffer<E> diagonal_;
  Slices<E> slices_{};
  Index stored_entries_ = 0;
  std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace lanewise::linalg
