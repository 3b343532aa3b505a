#include "io/matrix_market.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io {
namespace {

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct Header {
  bool is_vector = false;
  bool is_sparse = false;
  /// The numbers in each value: 0 for a pattern, and 2 if it is complex.
  int numbers = 1;
  Symmetry symmetry = Symmetry::general;
};

using Value = std::array<double, 2>;

Value mirror_of(Value value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew) return {-value[0], -value[1]};
  return {value[0], symmetry == Symmetry::hermitian ? -value[1] : value[1]};
}

/// Reads the text a line and a word at a time.
class Lines {
 public:
  explicit Lines(const MatrixMarketSource& source)
      : source_(&source), at_(source.text.begin()), end_(source.text.end()) {
    if (source.text.starts_with(byte_order_mark)) at_ += byte_order_mark.size();
  }

  [[noreturn]] void refuse(const std::string& why) const {
    fail<FileError>("{}, line {}: {}", source_->name, line_, why);
  }

  [[noreturn]] void refuse_word(std::string_view word, std::string_view expected) const {
    refuse(fmt::format("found {}; expected {}",
                       word.empty() ? "nothing more" : fmt::format("'{}'", printable(word)), expected));
  }

  /// Moves to the next line that holds a word. False at the end of the text.
  bool advance(bool past_comments = true) {
    constexpr Index lines_between_reports = 1 << 18;
    for (skip_blanks(); at_ != end_; skip_blanks()) {
      if (*at_ == '%' && past_comments) at_ = std::find_if(at_, end_, ends_line);
      if (at_ == end_ || !ends_line(*at_)) break;
      const char ending = *at_++;
      if (ending == '\r' && at_ != end_ && *at_ == '\n') ++at_;
      if (++line_ % lines_between_reports == 0) source_->report(at_ - source_->text.begin());
    }
    return at_ != end_;
  }

  /// Empty at the end of the line.
  std::string_view word() {
    skip_blanks();
    const char* const first = at_;
    while (!ends_word(at_)) ++at_;
    return {first, at_};
  }

  void end_line() {
    skip_blanks();
    if (at_ != end_ && !ends_line(*at_) && *at_ != '%') refuse_word(word(), "the line to end");
  }

  Index whole_number(std::string_view what, Index least, Index most) {
    skip_blanks();
    Index number = 0;
    const auto [end, error] = std::from_chars(at_, end_, number);
    if (error != std::errc{} || !ends_word(end) || number < least || number > most)
      refuse_word(word(), fmt::format("{} from {} to {}", what, least, most));
    at_ = end;
    return number;
  }

  Value value(int numbers) {
    if (numbers == 0) return {1, 0};
    const double real = number();
    return {real, numbers == 2 ? number() : 0};
  }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
  static bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }
  bool ends_word(const char* at) const { return at == end_ || is_blank(*at) || ends_line(*at); }

  void skip_blanks() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
  }

  double number() {
    skip_blanks();
    double found = 0;
    if (const auto [end, error] = std::from_chars(at_, end_, found);
        error == std::errc{} && ends_word(end) && std::isfinite(found)) {
      at_ = end;
      return found;
    }
    // Fortran writes +1.5D+03.
    const std::string_view written = word();
    std::string plain =
        lower_case(written.substr(written.starts_with('+') && !written.starts_with("+-") ? 1 : 0));
    std::ranges::replace(plain, 'd', 'e');
    const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), found);
    if (error != std::errc{} || end != plain.data() + plain.size() || !std::isfinite(found))
      refuse_word(written, "a finite number, such as -1.5e3");
    return found;
  }

  const MatrixMarketSource* source_;
  const char* at_;
  const char* end_;
  Index line_ = 1;
};

/// Which of `choices` the next word is.
Index read_choice(Lines& lines, std::initializer_list<std::string_view> choices, std::string_view expected) {
  const std::string_view word = lines.word();
  const auto* const found = std::ranges::find(choices, lower_case(word));
  if (found == choices.end()) lines.refuse_word(word, expected);
  return found - choices.begin();
}

Header read_header(Lines& lines) {
  lines.advance(false);
  read_choice(lines, {"%%matrixmarket", "%matrixmarket"},
              "a header such as '%%MatrixMarket matrix coordinate real general'");
  Header header;
  header.is_vector = read_choice(lines, {"matrix", "vector"}, "matrix or vector") == 1;
  header.is_sparse = read_choice(lines, {"array", "coordinate"}, "coordinate or array") == 1;
  const Index field =
      read_choice(lines, {"pattern", "real", "complex", "integer", "double", "unsigned-integer"},
                  "real, complex, integer or pattern");
  header.numbers = field > 2 ? 1 : static_cast<int>(field);
  header.symmetry =
      static_cast<Symmetry>(read_choice(lines, {"general", "symmetric", "skew-symmetric", "hermitian"},
                                        "general, symmetric, skew-symmetric or hermitian"));
  if (header.numbers == 0 && !header.is_sparse)
    lines.refuse("an array cannot be a pattern; expected coordinate");
  lines.end_line();
  return header;
}

class Parser {
 public:
  explicit Parser(const MatrixMarketSource& source)
      : source_(&source), lines_(source), header_(read_header(lines_)) {}

  StoredMatrix parse() && {
    constexpr Index longest = std::numeric_limits<std::int32_t>::max();
    lines_.advance();
    rows_ = lines_.whole_number("a number of rows", 1, longest);
    columns_ = header_.is_vector ? 1 : lines_.whole_number("a number of columns", 1, longest);
    matrix_ = {.shape = {rows_, columns_}, .is_complex = header_.numbers == 2};
    if (header_.symmetry != Symmetry::general && rows_ != columns_)
      lines_.refuse(fmt::format("the matrix is {} x {}; its symmetry needs it square", rows_, columns_));
    expected_ = header_.is_sparse ? lines_.whole_number("a number of entries", 0, longest * longest)
                                  : array_entries();
    lines_.end_line();
    if (expected_ > std::ssize(source_->text)) {
      lines_.refuse(fmt::format("announces {} entries, but the file is truncated at {} bytes", expected_,
                                source_->text.size()));
    }
    if (header_.is_sparse) {
      read_coordinates();
    } else {
      read_array();
    }
    if (lines_.advance())
      lines_.refuse_word(lines_.word(), fmt::format("no more than {} entries", expected_));
    return std::move(matrix_);
  }

 private:
  struct Entry {
    std::int32_t row;
    std::int32_t column;
  };

  [[nodiscard]] Index array_entries() const {
    if (header_.symmetry == Symmetry::general) return rows_ * columns_;
    return rows_ * (header_.symmetry == Symmetry::skew ? rows_ - 1 : rows_ + 1) / 2;
  }

  void start_entry(Index done) {
    if (!lines_.advance())
      lines_.refuse(fmt::format("the file is truncated: found {} entries; expected {}", done, expected_));
  }

  Value finish_entry(Index row, Index column) {
    const Value value = lines_.value(header_.numbers);
    if (row == column && mirror_of(value, header_.symmetry) != value) {
      lines_.refuse(header_.symmetry == Symmetry::skew
                        ? "found a diagonal entry; a skew-symmetric matrix has none"
                        : "found an imaginary part on a Hermitian matrix's diagonal");
    }
    lines_.end_line();
    return value;
  }

  void put(Index place, Value value) {
    for (Index part = 0; part < matrix_.parts(); ++part)
      matrix_.numbers[(place * matrix_.parts()) + part] = value[part];
  }

  [[nodiscard]] Value value_at(const std::vector<double>& numbers, Index place) const {
    return matrix_.is_complex ? Value{numbers[2 * place], numbers[(2 * place) + 1]}
                              : Value{numbers[place], 0};
  }

  void read_array() {
    source_->require_bytes(rows_ * columns_ * matrix_.parts() * Index{sizeof(double)});
    matrix_.numbers.resize(rows_ * columns_ * matrix_.parts());
    const bool is_general = header_.symmetry == Symmetry::general;
    const Index below = header_.symmetry == Symmetry::skew ? 1 : 0;
    for (Index column = 0, done = 0; column < columns_; ++column) {
      for (Index row = is_general ? 0 : column + below; row < rows_; ++row) {
        start_entry(done++);
        const Value value = finish_entry(row, column);
        if (!is_general) put((column * columns_) + row, mirror_of(value, header_.symmetry));
        put((row * columns_) + column, value);
      }
    }
  }

  void read_coordinates() {
    const bool mirrors = header_.symmetry != Symmetry::general;
    const Index entry_bytes = (matrix_.parts() + 1) * Index{sizeof(double)};
    source_->require_bytes((rows_ * Index{sizeof(Index)}) + (expected_ * entry_bytes * (mirrors ? 3 : 2)));
    std::vector<Entry> entries;
    std::vector<double> numbers;
    entries.reserve(expected_);
    numbers.reserve(expected_ * matrix_.parts());
    // Each row's count lies two places on, so that filling the rows moves their starts into place.
    std::vector<Index>& starts = matrix_.row_starts;
    starts.resize(rows_ + 2);
    for (Index done = 0; done < expected_; ++done) {
      start_entry(done);
      const Index row = lines_.whole_number("a row", 1, rows_) - 1;
      const Index column = header_.is_vector ? 0 : lines_.whole_number("a column", 1, columns_) - 1;
      const Value value = finish_entry(row, column);
      entries.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column)});
      for (Index part = 0; part < matrix_.parts(); ++part) numbers.push_back(value[part]);
      ++starts[row + 2];
      if (mirrors && row != column) ++starts[column + 2];
    }
    if (mirrors) refuse_both_triangles(entries);

    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    matrix_.columns.resize(starts.back());
    matrix_.numbers.resize(starts.back() * matrix_.parts());
    starts.pop_back();
    const auto append = [&](std::int32_t row, std::int32_t column, Value value) {
      matrix_.columns[starts[row + Index{1}]] = column;
      put(starts[row + Index{1}]++, value);
    };
    for (Index i = 0; i < expected_; ++i) {
      const auto [row, column] = entries[i];
      append(row, column, value_at(numbers, i));
      if (mirrors && row != column) append(column, row, mirror_of(value_at(numbers, i), header_.symmetry));
    }
    tidy_rows();
  }

  /// A file that says symmetric and lists both triangles may mean each pair once, or their sum.
  void refuse_both_triangles(const std::vector<Entry>& entries) const {
    std::vector<std::pair<int, int>> above;
    for (const auto [row, column] : entries) {
      if (row < column) above.emplace_back(column, row);
    }
    std::ranges::sort(above);
    for (const auto [row, column] : entries) {
      if (!std::ranges::binary_search(above, std::pair(row, column))) continue;
      fail<FileError>(
          "{0}: lists both ({1}, {2}) and ({2}, {1}); expected one triangle, or 'general' in the header",
          source_->name, row + 1, column + 1);
    }
  }

  /// Sorts each row, and sums its duplicates.
  void tidy_rows() {
    std::vector<std::int32_t>& columns = matrix_.columns;
    std::vector<std::pair<std::int32_t, Value>> row;
    Index kept = 0;
    for (Index i = 0, first = 0; i < rows_; ++i) {
      const Index end = matrix_.row_starts[i + 1];
      if (const auto last = columns.begin() + end;
          kept == first && std::adjacent_find(columns.begin() + first, last, std::greater_equal{}) == last) {
        kept = first = end;
        continue;
      }
      row.clear();
      for (; first < end; ++first) row.emplace_back(columns[first], value_at(matrix_.numbers, first));
      std::ranges::sort(row);
      for (auto [column, value] : row) {
        if (kept > matrix_.row_starts[i] && columns[kept - 1] == column) {
          const Value before = value_at(matrix_.numbers, --kept);
          value = {before[0] + value[0], before[1] + value[1]};
        }
        columns[kept] = column;
        put(kept++, value);
      }
      matrix_.row_starts[i + 1] = kept;
    }
    columns.resize(kept);
    matrix_.numbers.resize(kept * matrix_.parts());
  }

  const MatrixMarketSource* source_;
  Lines lines_;
  Header header_;
  Index rows_ = 0;
  Index columns_ = 0;
  Index expected_ = 0;
  StoredMatrix matrix_;
};

}  // namespace

StoredMatrix parse_matrix_market(const MatrixMarketSource& source) {
  return Parser(source).parse();
}

}  // namespace lanewise::io
