// Matrices and right-hand sides in files: what `lanewise solve` reads, writes and draws.
#pragma once

#include <memory>

#include "lanewise/csv.hpp"
#include "lanewise/linalg.hpp"
#include "lanewise/plot.hpp"

namespace lanewise::io {

/// Whether the name ends in .mtx or .mm, or in either and then .gz.
bool is_matrix_market_name(const Path& path);

struct MatrixFileOptions {
  CsvOptions csv{};
  /// A matrix, and not right-hand sides. Two rows such as "4,1" are then no column with decimal commas.
  bool is_matrix = true;
};

struct StoredMatrix;

/// A Matrix Market file with its symmetry expanded, a .npy or .cfl array, or a table of numbers.
/// `T` is float, double or their complex. A real type is refused a complex file.
class MatrixFile {
 public:
  explicit MatrixFile(const Path& path, const MatrixFileOptions& options = {},
                      const Execution& execution = {});

  /// A table of one column has one axis, unless it is a matrix.
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] bool is_sparse() const;
  [[nodiscard]] bool is_complex() const;
  /// Text always is.
  [[nodiscard]] bool is_double() const;

  /// Every element, with zeros where a sparse file has no entry.
  template <class T>
  [[nodiscard]] Array<T> dense() const;

  /// A sparse file's compressed rows, in the order of their columns and with duplicates summed.
  [[nodiscard]] View<const Index> row_starts() const;
  [[nodiscard]] View<const std::int32_t> columns() const;
  template <class T>
  [[nodiscard]] Array<T> entries() const;

 private:
  Path path_;
  bool is_text_ = true;
  bool is_double_ = true;
  std::shared_ptr<const StoredMatrix> stored_;
};

/// An array of one or two axes on the CPU in Matrix Market's array format, for `write`.
Document to_matrix_market(const Values& values, const Path& path);

/// The residuals of the first systems against the iteration.
Plot history_plot(const linalg::Report& report);
/// All that are kept, as CSV, for `write`.
Document history_table(const linalg::Report& report, const Path& path);

}  // namespace lanewise::io
