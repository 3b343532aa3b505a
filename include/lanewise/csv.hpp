#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/device.hpp"

namespace lanewise::io {

struct CsvOptions {
  /// '.' or ','. Unset: told from the numbers, and refused where they read both ways.
  std::optional<char> decimal_mark{};
  /// Whether nan and inf are numbers.
  bool allows_non_finite = false;
  /// A row with one of these names, in any letter case, is the header, however sparse the rows below it.
  std::vector<std::string> known_columns{};
};

/// Whether the name ends in .csv, .tsv or .txt.
bool is_csv_name(const std::filesystem::path& path);

struct CsvRows;

/// A table with at least one column of numbers, as spreadsheets and scripts save it: UTF-8, with commas,
/// semicolons, tabs or spaces between cells. Blank rows, # comments and titles above the header are left out.
/// Whatever else it cannot read is a FileError that names the line.
class CsvTable {
 public:
  explicit CsvTable(const std::filesystem::path& path, const CsvOptions& options = {});

  [[nodiscard]] Index rows() const;
  [[nodiscard]] int columns() const { return static_cast<int>(names_.size()); }
  /// From the header, or "column 1" and so on.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool holds_numbers(int column) const;
  /// Counted from 0. The name may be in any letter case.
  [[nodiscard]] std::optional<int> find(std::string_view name) const;
  /// As `find`, or by a number counted from 1. Throws if there is no such column.
  [[nodiscard]] int column(std::string_view name_or_number) const;

  /// Every cell must be a number, and by default a finite one. With `if_empty` it may be empty too, and
  /// if that is NaN, also nan or NA.
  [[nodiscard]] std::vector<double> numbers(int column, std::optional<double> if_empty = {}) const;
  [[nodiscard]] std::string_view text(Index row, int column) const;
  /// The line of the file on which a row starts, counted from 1.
  [[nodiscard]] Index line(Index row) const;

 private:
  void find_body();
  void name_columns();
  void check_rows() const;
  [[nodiscard]] char decimal_mark(int column) const;

  std::string path_;
  CsvOptions options_;
  std::shared_ptr<const CsvRows> rows_;
  /// Among `rows_`. Those between the two are headers, such as names and then units.
  Index first_header_ = 0;
  Index first_body_ = 0;
  /// A row that is far from both titles and totals.
  Index typical_ = 0;
  std::vector<std::string> names_;
};

}  // namespace lanewise::io
