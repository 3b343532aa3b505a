#include "lanewise/sort_files.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <span>
#include <system_error>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/csv_rows.hpp"
#include "io/npy.hpp"

namespace lanewise::io {
namespace {

/// Calls `body` with the elements, in memory order.
template <class Body>
void visit(const Numbers& numbers, const Body& body) {
  const auto as = [&]<class Narrow, class Wide>() {
    if (numbers.bytes == 4) {
      body(std::span(static_cast<const Narrow*>(numbers.view.data), numbers.view.size()));
    } else {
      body(std::span(static_cast<const Wide*>(numbers.view.data), numbers.view.size()));
    }
  };
  if (numbers.kind == 'f') {
    as.template operator()<float, double>();
  } else if (numbers.kind == 'i') {
    as.template operator()<std::int32_t, std::int64_t>();
  } else {
    as.template operator()<std::uint32_t, std::uint64_t>();
  }
}

Numbers read_npy(const Path& path) {
  const ArrayFile file = ArrayFile::open(path);
  require<FileError>(!file.type.is_complex() && file.type.bytes <= 8,
                     "{}: holds {}; expected real numbers of at most 64 bits", path.string(),
                     file.type.name());
  const bool is_narrow = file.type.bytes < 4;
  const char wider_kind = file.type.kind == 'f' ? 'f' : 'i';
  Numbers numbers =
      Numbers::allocate(is_narrow ? wider_kind : file.type.kind, std::max(file.type.bytes, 4),
                        file.column_major ? Shape(file.shape.rbegin(), file.shape.rend()) : file.shape);
  const Index count = numbers.view.size();
  if (is_narrow) {
    const Loaded<float> exact = file.read_real().value_or(Loaded<float>{});
    if (wider_kind == 'f') {
      std::copy_n(exact.view.data, count, static_cast<float*>(numbers.view.data));
    } else {
      std::copy_n(exact.view.data, count, static_cast<std::int32_t*>(numbers.view.data));
    }
  } else {
    char* const bytes = static_cast<char*>(numbers.view.data);
    InputFile(file.path).read(file.offset, bytes, count * numbers.bytes);
    for (Index i = 0; file.type.big_endian && i < count; ++i)
      std::reverse(bytes + (i * numbers.bytes), bytes + ((i + 1) * numbers.bytes));
  }
  if (file.column_major) numbers.view = numbers.view.transposed();
  return numbers;
}

std::optional<Index> whole_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  Index number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc{} || end != cell.end() || cell == "-0") return std::nullopt;
  return number;
}

bool is_figures(std::string_view cell) {
  return cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos &&
         cell.find_first_of("0123456789") != std::string_view::npos;
}

/// In any row: one mistyped cell must not make a column of numbers pass for labels.
bool has_a_number(const CsvTable& table, int column) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (is_figures(table.text(row, column))) return true;
  }
  return table.holds_numbers(column);
}

/// All but labels, and an index such as pandas writes.
std::vector<int> data_columns(const CsvTable& table, const Path& path) {
  const bool has_unnamed_first =
      table.columns() > 1 && table.names()[0] == "column 1" && table.names()[1] != "column 2";
  std::vector<int> columns;
  for (int column = has_unnamed_first ? 1 : 0; column < table.columns(); ++column) {
    if (has_a_number(table, column) && (table.columns() == 1 || column != table.find("index")))
      columns.push_back(column);
  }
  require<FileError>(!columns.empty(), "{}: has no column of numbers but its index; choose a column",
                     path.string());
  return columns;
}

/// A short row of numbers at the top of a ragged table would pass for a title.
void require_no_lost_rows(const CsvTable& table, const Path& path, const CsvOptions& options) {
  if (table.line(0) == 1 || table.columns() == 1) return;
  const auto rows = read_csv_rows(path, options);
  for (Index row = 0; rows->rows[row].line < table.line(0); ++row) {
    require<FileError>(!std::ranges::all_of((*rows)[row], is_figures),
                       "{}, line {}: found {} numbers; expected {}", path.string(), rows->rows[row].line,
                       (*rows)[row].size(), table.columns());
  }
}

/// Long identifiers that were rounded would tie with others, and be written back changed.
void require_unrounded(std::string_view cell, double number, const Path& path, Index line) {
  const std::string_view digits = cell.substr(cell.find_first_not_of("+-0"));
  require<FileError>(digits.find_first_not_of("0123456789") != std::string_view::npos ||
                         digits == fmt::format("{:.0f}", std::abs(number)),
                     "{}, line {}: '{}' has more digits than float64 holds, and not every cell fits int64",
                     path.string(), line, printable(cell));
}

Numbers read_table(const Path& path, const std::vector<std::string>& names, CsvOptions options) {
  options.allows_non_finite = true;
  const CsvTable table(path, options);
  require_no_lost_rows(table, path, options);
  std::vector<int> columns = names.empty() ? data_columns(table, path) : std::vector<int>();
  for (const std::string& name : names) columns.push_back(table.column(name));
  const Index width = std::ssize(columns);
  Numbers numbers = Numbers::allocate('i', 8, width == 1 ? Shape{table.rows()} : Shape{table.rows(), width});

  for (Index i = 0; i < table.rows() * width && numbers.kind == 'i'; ++i) {
    const std::optional<Index> number = whole_number(table.text(i / width, columns[i % width]));
    static_cast<Index*>(numbers.view.data)[i] = number.value_or(0);
    if (!number) numbers.kind = 'f';
  }
  for (Index i = 0; i < width && numbers.kind == 'f'; ++i) {
    const std::vector<double> values = table.numbers(columns[i]);
    for (Index row = 0; row < table.rows(); ++row) {
      if (std::abs(values[row]) >= 0x1p53)
        require_unrounded(table.text(row, columns[i]), values[row], path, table.line(row));
      static_cast<double*>(numbers.view.data)[(row * width) + i] = values[row];
    }
  }
  return numbers;
}

std::string to_csv(const Numbers& numbers) {
  const Index width = numbers.view.rank() > 1 ? numbers.view.shape.back() : 1;
  std::string text;
  visit(numbers, [&](auto elements) {
    std::array<char, 32> digits{};
    for (Index count = 0; const auto number : elements) {
      text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
      text += ++count % width == 0 ? '\n' : ',';
    }
  });
  return text;
}

}  // namespace

Numbers Numbers::allocate(char kind, int bytes, const Shape& shape) {
  const std::shared_ptr<void> memory = detail::allocate_array(element_count(shape), bytes, Device::cpu());
  return {.kind = kind, .bytes = bytes, .view = {memory.get(), shape}, .memory = memory};
}

Numbers read_numbers(const Path& path, const std::vector<std::string>& columns, const CsvOptions& options) {
  if (is_csv_name(path)) return read_table(path, columns, options);
  require<FileError>(format_by_extension(path) == Format::npy,
                     "{}: cannot sort this kind of file; expected .npy, .csv, .tsv or .txt", path.string());
  require(columns.empty(), "{}: is an array; only a table has columns to choose", path.string());
  return read_npy(path);
}

Array<Index> read_offsets(const Path& path, const CsvOptions& options) {
  const Numbers numbers = read_numbers(path, {}, options);
  require<FileError>(numbers.view.squeezed().rank() <= 1, "{}: has shape {}; expected one list of offsets",
                     path.string(), numbers.view.shape);
  Array<Index> offsets({numbers.view.size()});
  visit(numbers, [&](auto elements) {
    for (Index i = 0; const auto number : elements) {
      const auto value = static_cast<double>(number);
      require<FileError>(value == std::floor(value) && std::abs(value) < 0x1p53,
                         "{}: offset {} is {}; expected a whole number of keys", path.string(), i, value);
      offsets.data()[i++] = static_cast<Index>(value);
    }
  });
  return offsets;
}

void check_numbers_name(const Path& path) {
  const std::optional<Format> format = format_by_extension(path);
  require<FileError>(format == Format::npy || format == Format::csv,
                     "{}: cannot write this kind of file; expected .npy or .csv", path.string());
}

Document numbers_document(const Path& path, const Numbers& numbers) {
  check_numbers_name(path);
  if (format_by_extension(path) == Format::csv) return {.path = path, .bytes = to_csv(numbers)};
  std::string bytes = npy_header(fmt::format("<{}{}", numbers.kind, numbers.bytes), numbers.view.shape);
  bytes.append(static_cast<const char*>(numbers.view.data), numbers.view.size() * numbers.bytes);
  return {.path = path, .bytes = std::move(bytes)};
}

void print_numbers(const Numbers& numbers, std::FILE* stream) {
  const std::string text = to_csv(numbers);
  const bool is_printed =
      std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  require<FileError>(is_printed, "cannot print the result: {}", std::generic_category().message(errno));
}

}  // namespace lanewise::io
