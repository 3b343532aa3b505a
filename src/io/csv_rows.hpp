// Cuts a text into rows and cells, by RFC 4180's quoting.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/csv.hpp"

namespace lanewise::io {

/// The rows that hold anything. Cells have lost their quotes and surrounding blanks, and rows their empty
/// last cells.
struct CsvRows {
  struct Row {
    Index line;
    /// The last blank line between this row and the one before, or 0.
    Index blank_line;
    std::size_t first_cell;
    std::size_t count;
  };

  /// Holds the cells' characters.
  std::string text;
  /// A space stands for any run of spaces, and 0 for a table of one column.
  char delimiter = 0;
  std::vector<std::string_view> cells;
  std::vector<Row> rows;
  /// The cells of the last comment above the first row, where numpy.savetxt puts its header.
  std::vector<std::string_view> comment;

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] std::span<const std::string_view> operator[](Index row) const {
    return std::span(cells).subspan(rows[row].first_cell, rows[row].count);
  }
  [[nodiscard]] std::string_view cell(Index row, std::size_t column) const {
    return column < rows[row].count ? cells[rows[row].first_cell + column] : std::string_view();
  }
};

std::shared_ptr<const CsvRows> read_csv_rows(const std::filesystem::path& path, const CsvOptions& options);

}  // namespace lanewise::io
