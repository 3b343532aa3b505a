#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "linalg/vectors.hpp"

namespace lanewise::linalg {

/// Questions about vectors on the context's device. Each waits for its answer.
template <class Real>
class Gauge {
 public:
  explicit Gauge(const Context& context)
      : context_(&context), scratch_(ReductionScratch::make(context)), measures_(context, 1) {}

  [[nodiscard]] ReductionScratch* scratch() const { return scratch_.data(); }

  Measures rescale(const Real* from, Real* to, Index size, Scaling scaling) const;
  [[nodiscard]] double largest(const Real* values, Index size) const {
    return rescale(values, nullptr, size, {}).largest;
  }
  [[nodiscard]] Index place_of_largest(const Real* values, Index size) const;
  [[nodiscard]] Index place_of_least_product(const Real* a, const Real* b, Index size) const;
  /// The array is row-major once its axes are in the order `axes`, and an element is `parts` numbers.
  void require_finite(const Real* values, Index parts, std::string_view name, const Shape& shape,
                      const std::vector<int>& axes = {}) const;

  /// A row that differs from its column. It compares u·Av with v·Au for random u and v, and then halves the
  /// rows of u, so it needs products alone. The diagonal, which may be null, evens out the rows' scales.
  [[nodiscard]] std::optional<Index> asymmetric_row(const std::function<void(const Real*, Real*)>& multiply,
                                                    const Real* diagonal, Index rows, Index parts) const;

 private:
  [[nodiscard]] std::vector<Real> download(const Real* values, Index size) const;

  const Context* context_;
  Buffer<ReductionScratch> scratch_;
  Buffer<Measures> measures_;
};

}  // namespace lanewise::linalg
