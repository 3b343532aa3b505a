// Tells a table's header from its body, and reads its numbers.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/csv_rows.hpp"

namespace lanewise::io {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view typeset_minus = "\xE2\x88\x92";

std::optional<double> to_number(std::string_view cell, char decimal_mark) {
  std::string plain;
  if (decimal_mark != '.' || cell.starts_with(typeset_minus)) {
    if (decimal_mark != '.' && cell.contains('.')) return std::nullopt;
    plain = cell.starts_with(typeset_minus) ? fmt::format("-{}", cell.substr(typeset_minus.size()))
                                            : std::string(cell);
    std::ranges::replace(plain, decimal_mark, '.');
    cell = plain;
  }
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc{} || end != cell.end()) return std::nullopt;
  return number;
}

bool is_number(std::string_view cell) {
  return to_number(cell, '.') || to_number(cell, ',');
}

bool is_among(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, lower_case(cell));
}

/// A number, a mistyped one or a stand-in for one. Taken for a header, it would be dropped in silence.
bool is_meant_as_number(std::string_view cell) {
  const auto figures =
      std::ranges::count_if(cell, [](char letter) { return letter >= '0' && letter <= '9'; });
  const bool mostly_figures = cell.find_first_of("0123456789+-.,") == 0 && 2 * figures >= std::ssize(cell);
  const bool full_width = cell >= "\uFF10" && cell < "\uFF1A";
  const std::string_view last_word = cell.substr(cell.rfind(' ') + 1);
  const bool ends_in_fraction =
      is_number(last_word) && last_word.find_first_of(".,") != std::string_view::npos;
  return is_number(cell) || mostly_figures || full_width || ends_in_fraction ||
         (cell.starts_with('#') && cell.size() > 1) || is_among(cell, {"na", "n/a", "null", "none", "?"});
}

std::string_view without_sign(std::string_view cell) {
  if (cell.starts_with(typeset_minus)) return cell.substr(typeset_minus.size());
  return cell.substr(std::min(cell.find_first_not_of("+-"), cell.size()));
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(digits) == std::string_view::npos;
}

/// Like 1,234, whose mark may part thousands.
bool may_be_thousands(std::string_view cell, char mark) {
  cell = without_sign(cell);
  const std::size_t at = cell.find(mark);
  return at <= 3 && cell.size() == at + 4 && !cell.starts_with('0') && is_digits(cell.substr(0, at)) &&
         is_digits(cell.substr(at + 1));
}

/// Without the differences that nobody means: letter case, and spaces against underscores.
std::string name_key(std::string_view name) {
  return fmt::format("{}", fmt::join(split(lower_case(name), " _\r\n"), " "));
}

/// pandas heads unnamed columns with ",0,1,2".
bool counts_columns(std::span<const std::string_view> cells) {
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - 1)) return false;
  }
  return cells.front().empty();
}

}  // namespace

bool is_csv_name(const std::filesystem::path& path) {
  return is_among(path.extension().string(), {".csv", ".tsv", ".txt"});
}

CsvTable::CsvTable(const std::filesystem::path& path, const CsvOptions& options)
    : path_(path.string()), options_(options), rows_(read_csv_rows(path, options)) {
  find_body();
  name_columns();
  check_rows();
}

void CsvTable::find_body() {
  const CsvRows& all = *rows_;
  const auto count_numbers = [&](Index row) { return std::ranges::count_if(all[row], is_number); };
  // Among some rows past the middle, one with the commonest count of numbers.
  constexpr Index tried = 32;
  const Index first = all.size() > tried ? all.size() / 2 : 0;
  std::vector<Index> counts;
  for (Index row = first; row < std::min(all.size(), first + tried); ++row)
    counts.push_back(count_numbers(row));
  const auto best = std::ranges::max_element(counts, {}, [&](Index count) {
    return std::pair(count > 0 ? std::ranges::count(counts, count) : 0, count);
  });
  require<FileError>(best != counts.end() && *best > 0, "{}: found no rows of numbers", path_);
  typical_ = first + (best - counts.begin());

  const auto count_where_numeric = [&](Index row, bool (*test)(std::string_view)) {
    Index count = 0;
    for (std::size_t i = 0; i < all[typical_].size(); ++i)
      count += is_number(all.cell(typical_, i)) && test(all.cell(row, i)) ? 1 : 0;
    return count;
  };
  while (count_where_numeric(first_body_, is_number) < count_numbers(typical_)) ++first_body_;
  // Rows above the first full one are data too if they are partly numbers, unless they head the full one.
  const auto is_damaged_data = [&](Index row) {
    const Index meant = count_where_numeric(row, is_meant_as_number);
    const bool follows_header = row > 0 && count_numbers(row - 1) == 0 &&
                                all[row - 1].size() >= all[row].size() && all[row - 1].size() > 1;
    return !counts_columns(all[row]) && meant > 0 && (2 * meant >= count_numbers(typical_) || follows_header);
  };
  while (first_body_ > 0 && is_damaged_data(first_body_ - 1)) --first_body_;
  const auto is_known = [&](std::string_view cell) {
    return std::ranges::contains(options_.known_columns, lower_case(cell));
  };
  for (Index row = first_body_ - 2; row >= 0 && count_numbers(row + 1) > 0; --row) {
    if (count_numbers(row) == 0 && std::ranges::any_of(all[row], is_known)) first_body_ = row + 1;
  }
  if (first_body_ + 1 < all.size() && counts_columns(all[first_body_])) ++first_body_;
  typical_ = std::max(typical_, first_body_);
}

void CsvTable::name_columns() {
  const CsvRows& all = *rows_;
  const std::size_t width = all[typical_].size();
  first_header_ = first_body_;
  // Names may have a row of units under them. Above a single column, a title would look the same.
  if (const Index above = first_body_ - 2;
      above >= 0 && width > 1 && all[above].size() >= width && all[above].size() >= all[above + 1].size() &&
      all.rows[above + 1].blank_line == 0 && std::ranges::none_of(all[above], is_meant_as_number)) {
    first_header_ = above;
  } else if (first_body_ > 0 && all[first_body_ - 1].size() >= width) {
    --first_header_;
  }
  std::span<const std::string_view> header;
  if (first_header_ < first_body_) header = all[first_header_];
  if (first_body_ == 0 && all.comment.size() == width) header = all.comment;
  require<FileError>(all.delimiter != ' ' || header.size() <= width,
                     "{}: the header has {} words, but line {} has {} cells; part them with commas or tabs",
                     path_, header.size(), all.rows[typical_].line, width);
  for (std::size_t i = 0; i < std::max(width, header.size()); ++i) {
    names_.push_back(i < header.size() && !header[i].empty() ? std::string(header[i])
                                                             : fmt::format("column {}", i + 1));
  }
}

void CsvTable::check_rows() const {
  const CsvRows& all = *rows_;
  const bool named = first_header_ < first_body_ || names_.front() != "column 1";
  bool may_be_one_column = all.delimiter == ',' && !options_.decimal_mark && columns() == 2 && !named;
  for (Index row = 0; row < rows(); ++row) {
    const auto cells = all[first_body_ + row];
    require<FileError>(std::ssize(cells) <= columns(), "{}, line {}: found {} cells; expected {}", path_,
                       line(row), cells.size(), columns());
    const Index blank_line = all.rows[first_body_ + row].blank_line;
    require<FileError>(
        columns() > 1 || blank_line == 0 || first_body_ + row == first_header_,
        "{}, line {}: is blank, which in a table of one column may be a missing value; fill it or remove it",
        path_, blank_line);
    may_be_one_column = may_be_one_column && is_digits(without_sign(cells.front())) &&
                        (cells.size() == 1 || is_digits(cells[1].substr(0, cells[1].find_first_of("eE"))));
  }
  require<FileError>(
      !may_be_one_column,
      "{}, line {}: '{},{}' may be two numbers, or one with a decimal comma; name the decimal mark", path_,
      all.rows[typical_].line, printable(all.cell(typical_, 0)), printable(all.cell(typical_, 1)));
  const std::string_view label = text(rows() - 1, 0);
  require<FileError>(
      !is_among(label.substr(0, label.find(':')), {"total", "totals", "sum", "mean", "average"}),
      "{}, line {}: '{}' is a summary, not data; remove that line", path_, line(rows() - 1),
      printable(label));
}

Index CsvTable::rows() const {
  return rows_->size() - first_body_;
}

Index CsvTable::line(Index row) const {
  return rows_->rows.at(first_body_ + row).line;
}

std::string_view CsvTable::text(Index row, int column) const {
  require(row >= 0 && row < rows() && column >= 0 && column < columns(),
          "cell ({}, {}) is outside a table of {} x {}", row, column, rows(), columns());
  return rows_->cell(first_body_ + row, column);
}

bool CsvTable::holds_numbers(int column) const {
  return is_number(text(typical_ - first_body_, column));
}

std::optional<int> CsvTable::find(std::string_view name) const {
  std::vector<int> exact;
  std::vector<int> alike;
  for (int i = 0; i < columns(); ++i) {
    if (names_[i] == name) exact.push_back(i);
    const bool second_header =
        first_body_ - first_header_ == 2 && name_key(rows_->cell(first_body_ - 1, i)) == name_key(name);
    if (name_key(names_[i]) == name_key(name) || second_header) alike.push_back(i);
  }
  const std::vector<int>& found = exact.empty() ? alike : exact;
  if (found.empty()) return std::nullopt;
  require<FileError>(found.size() == 1,
                     "{}: columns {} and {} are both called '{}'; choose one by its number", path_,
                     found.front() + 1, found.back() + 1, name);
  return found.front();
}

int CsvTable::column(std::string_view name_or_number) const {
  if (const Index number = parse_length(name_or_number).value_or(0); number >= 1 && number <= columns()) {
    return static_cast<int>(number - 1);
  }
  if (const auto found = find(name_or_number)) return *found;
  std::vector<std::string> shown(names_.size());
  std::ranges::transform(names_, shown.begin(), printable);
  fail<FileError>("{}: has no column '{}'; expected 1 to {}, or one of '{}'", path_, name_or_number,
                  columns(), fmt::join(shown, "', '"));
}

char CsvTable::decimal_mark(int column) const {
  if (options_.decimal_mark) return *options_.decimal_mark;
  // Searching a wide table of whole numbers for each column would take minutes.
  bool has_mark = false;
  for (Index row = 0; row < rows() && !has_mark; ++row)
    has_mark = text(row, column).find_first_of(".,") != std::string_view::npos;
  if (!has_mark) return '.';
  // Any number in the table that reads one way only settles it.
  std::array<bool, 2> settled{};
  std::optional<Index> doubtful;
  constexpr std::array marks{'.', ','};
  for (int i = 0; i < columns(); ++i) {
    const int at = (column + i) % columns();
    for (Index row = 0; row < rows() && !settled[0] && !settled[1]; ++row) {
      const std::string_view cell = text(row, at);
      for (std::size_t m = 0; m < marks.size(); ++m) {
        if (!cell.contains(marks.at(m)) || !to_number(cell, marks.at(m))) continue;
        settled.at(m) = !may_be_thousands(cell, marks.at(m));
        if (at == column && !doubtful) doubtful = row;
      }
    }
  }
  if (settled[0] || settled[1] || !doubtful) return settled[1] ? ',' : '.';
  // Semicolons come from countries where a point may part thousands.
  const std::string_view cell = text(*doubtful, column);
  require<FileError>(
      !cell.contains(',') && rows_->delimiter != ';',
      "{}, line {}: '{}' may have a decimal mark or a mark of thousands; name the decimal mark", path_,
      line(*doubtful), printable(cell));
  return '.';
}

std::vector<double> CsvTable::numbers(int column, std::optional<double> if_empty) const {
  const char mark = decimal_mark(column);
  std::vector<double> values(rows());
  for (Index row = 0; row < rows(); ++row) {
    const std::string_view cell = text(row, column);
    const std::optional<double> number = cell.empty() ? if_empty : to_number(cell, mark);
    values[row] = number.value_or(NAN);
    if (std::isfinite(values[row]) || (number && (cell.empty() || options_.allows_non_finite))) continue;
    if (if_empty && std::isnan(*if_empty) && is_among(cell, {"nan", "na", "n/a"})) continue;
    const bool has_mark = cell.find_first_of(".,") != std::string_view::npos;
    fail<FileError>("{}, line {}: '{}' is {}; expected a finite number{}", path_, line(row),
                    printable(names_[column]), cell.empty() ? "empty" : fmt::format("'{}'", printable(cell)),
                    has_mark ? fmt::format(", such as 1234{}5", mark) : "");
  }
  return values;
}

}  // namespace lanewise::io
