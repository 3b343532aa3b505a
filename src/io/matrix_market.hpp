#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/array.hpp"

namespace lanewise::io {

/// Row-major elements, or compressed rows.
struct StoredMatrix {
  Shape shape;
  bool is_complex = false;
  /// Empty if it is dense.
  std::vector<Index> row_starts{};
  std::vector<std::int32_t> columns{};
  /// Two for each complex element.
  std::vector<double> numbers{};

  [[nodiscard]] Index parts() const { return is_complex ? 2 : 1; }
};

struct MatrixMarketSource {
  std::string_view text;
  /// For messages.
  std::string name;
  /// Throws if that many bytes cannot be had. A short file can describe a huge matrix.
  std::function<void(Index)> require_bytes;
  /// Hears now and then how many bytes have been read.
  std::function<void(Index)> report;
};

StoredMatrix parse_matrix_market(const MatrixMarketSource& source);

}  // namespace lanewise::io
