#include "io/matrix_table.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/csv_rows.hpp"
#include "io/file.hpp"

namespace lanewise::io {
namespace {

/// A square matrix of two rows cannot be one column, so its commas part cells.
CsvOptions csv_options_for(const Path& path, const MatrixFileOptions& options) {
  constexpr Index short_file = 1024;
  if (options.csv.decimal_mark || !options.is_matrix || InputFile(path).size() > short_file)
    return options.csv;
  const auto rows = read_csv_rows(path, options.csv);
  const bool has_decimal_commas =
      std::ranges::any_of(rows->cells, [](std::string_view cell) { return cell.contains(','); });
  return rows->delimiter == ',' && !has_decimal_commas ? CsvOptions{.decimal_mark = '.'} : options.csv;
}

/// Whether the first column numbers the rows, under a header that does not make it data.
bool counts_rows(const CsvTable& table) {
  if (table.columns() == 1) return false;
  bool counts =
      table.find("index") == 0 || (table.names()[0] == "column 1" && table.names()[1] != "column 2");
  const Index first = table.text(0, 0) == "1" ? 1 : 0;
  for (Index row = 0; counts && row < table.rows(); ++row)
    counts = parse_length(table.text(row, 0)) == first + row;
  return counts;
}

/// Without those of labels or remarks, in which no cell looks like a number or a spreadsheet's error.
std::vector<int> data_columns(const CsvTable& table, int first) {
  std::vector<int> columns;
  for (int column = first; column < table.columns(); ++column) {
    bool is_data = table.holds_numbers(column);
    for (Index row = 0; !is_data && row < table.rows(); ++row)
      is_data = table.text(row, column).find_first_of("0123456789+-.#") == 0;
    if (is_data) columns.push_back(column);
  }
  return columns;
}

void interleave(const CsvTable& table, const std::vector<int>& columns, std::vector<double>& numbers) {
  const Index width = std::ssize(columns);
  numbers.resize(table.rows() * width);
  for (Index i = 0; i < width; ++i) {
    const std::vector<double> values = table.numbers(columns[i]);
    for (Index row = 0; row < table.rows(); ++row) numbers[(row * width) + i] = values[row];
  }
}

/// From the columns index0, index1 and so on, which must count through every element.
Shape listed_shape(const CsvTable& table, int axes, const Path& path) {
  Shape shape;
  for (int axis = 0; axis < axes; ++axis)
    shape.push_back(std::min(parse_length(table.text(table.rows() - 1, axis)).value_or(0), table.rows()) + 1);
  for (Index row = 0; row < table.rows(); ++row) {
    Index rest = row;
    for (int axis = axes - 1; axis >= 0; rest /= shape[axis--]) {
      if (parse_length(table.text(row, axis)) == (axis == 0 ? rest : rest % shape[axis])) continue;
      fail<FileError>("{}, line {}: the indices are out of order; expected every element, row by row",
                      path.string(), table.line(row));
    }
  }
  return shape;
}

}  // namespace

StoredMatrix read_matrix_table(const Path& path, const MatrixFileOptions& options) {
  const CsvTable table(path, csv_options_for(path, options));
  int axes = 0;
  while (table.find(fmt::format("index{}", axes)) == axes) ++axes;
  const std::vector<int> columns =
      data_columns(table, axes > 0 ? axes : static_cast<int>(counts_rows(table)));
  const Index width = std::ssize(columns);
  require<FileError>(width > 0, "{}: found no numbers but those of the rows", path.string());
  StoredMatrix matrix{
      .shape = {table.rows(), width},
      .is_complex = width == 2 && table.find("real") == columns[0] && table.find("imag") == columns[1]};
  if (axes > 0) {
    require<FileError>(width == matrix.parts(),
                       "{}: has {} columns after its indices; expected value, or real and imag",
                       path.string(), width);
    matrix.shape = listed_shape(table, axes, path);
  } else if (width == matrix.parts()) {
    matrix.shape = options.is_matrix ? Shape{table.rows(), 1} : Shape{table.rows()};
  }
  interleave(table, columns, matrix.numbers);
  return matrix;
}

}  // namespace lanewise::io
