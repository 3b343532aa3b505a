#include "io/csv_rows.hpp"

#include <algorithm>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/file.hpp"

namespace lanewise::io {
namespace {

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\xC2\xA0"}) {  // the last is a no-break space
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool has_outside_quotes(std::string_view line, char wanted) {
  bool quoted = false;
  return std::ranges::any_of(line, [&](char letter) {
    quoted = quoted != (letter == '"');
    return letter == wanted && !quoted;
  });
}

/// The first that most of the last lines have. Commas come late, since they may be decimal marks.
char find_delimiter(std::string_view text, const CsvOptions& options) {
  constexpr std::size_t sample_bytes = 1 << 16;
  std::vector<std::string_view> lines =
      split(text.substr(text.size() - std::min(text.size(), sample_bytes)), "\r\n");
  std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty() || line.starts_with('#'); });
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    if (delimiter == options.decimal_mark) continue;
    const auto having = std::ranges::count_if(
        lines, [&](std::string_view line) { return has_outside_quotes(trimmed(line), delimiter); });
    if (2 * having > std::ssize(lines)) return delimiter;
  }
  return 0;
}

/// Takes the quotes out of the text where it lies.
class Scanner {
 public:
  Scanner(std::span<char> text, char delimiter, std::string path)
      : at_(text.data()), end_(at_ + text.size()), delimiter_(delimiter), path_(std::move(path)) {}

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] Index line() const { return line_; }

  /// Steps past a comment's mark. Spreadsheets' errors, such as #N/A, are cells, and so is a column called #.
  bool take_comment_mark() {
    const std::string_view rest(at_, end_);
    const std::string_view first = rest.substr(0, std::min(rest.find_first_of("\r\n,;\t"), rest.size()));
    const bool is_error =
        first == "#N/A" || (!first.contains(' ') && (first.ends_with('!') || first.ends_with('?')));
    if (!first.starts_with('#') || is_error ||
        (first == "#" && delimiter_ != ' ' && rest.size() > 1 && rest[1] == delimiter_))
      return false;
    ++at_;
    return true;
  }

  void read_row(std::vector<std::string_view>& cells, bool has_quotes) {
    const std::size_t first = cells.size();
    for (bool more = true; more;) {
      while (!done() && *at_ == ' ') ++at_;
      cells.push_back(trimmed(has_quotes && !done() && *at_ == '"' ? read_quoted() : read_plain()));
      more = !done() && *at_ == delimiter_;
      if (!done()) advance();
    }
    while (cells.size() > first && cells.back().empty()) cells.pop_back();
  }

 private:
  char advance() {
    const char letter = *at_++;
    if (letter == '\r' && !done() && *at_ == '\n') ++at_;
    if (letter == '\r' || letter == '\n') ++line_;
    return letter;
  }

  std::string_view read_plain() {
    const char* const first = at_;
    while (!done() && *at_ != delimiter_ && *at_ != '\n' && *at_ != '\r') ++at_;
    return {first, at_};
  }

  std::string_view read_quoted() {
    const Index opened = line_;
    char* const first = at_++;
    char* last = first;
    while (true) {
      require<FileError>(!done(), "{}, line {}: a quote opens and is never closed", path_, opened);
      const char letter = advance();
      if (letter == '"' && (done() || *at_ != '"')) break;
      if (letter == '"') ++at_;
      *last++ = letter;
    }
    const std::string_view rest = trimmed(read_plain());
    require<FileError>(rest.empty(),
                       "{}, line {}: found '{}' after a closing quote; expected the cell to end", path_,
                       line_, printable(rest));
    return {first, last};
  }

  char* at_;
  char* end_;
  char delimiter_;
  std::string path_;
  Index line_ = 1;
};

}  // namespace

std::shared_ptr<const CsvRows> read_csv_rows(const std::filesystem::path& path, const CsvOptions& options) {
  constexpr Index bytes_per_byte = 6;
  const InputFile file(path);
  const Execution execution;
  require_memory(Context(execution, Device::cpu()), bytes_per_byte * file.size(), "reading " + path.string());
  const auto table = std::make_shared<CsvRows>();
  std::string& text = table->text = file.read_text(0, file.size());
  require<FileError>(!text.contains('\0'), "{}: is binary or UTF-16; expected UTF-8 text", path.string());
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  table->delimiter = find_delimiter(text, options);

  Index blank_line = 0;
  for (Scanner scanner(text, table->delimiter, path.string()); !scanner.done();) {
    if (scanner.take_comment_mark()) {
      std::vector<std::string_view> comment;
      scanner.read_row(comment, false);
      if (table->rows.empty() && !comment.empty()) table->comment = comment;
      continue;
    }
    CsvRows::Row row{
        .line = scanner.line(), .blank_line = blank_line, .first_cell = table->cells.size(), .count = 0};
    scanner.read_row(table->cells, true);
    row.count = table->cells.size() - row.first_cell;
    blank_line = row.count > 0 ? 0 : row.line;
    if (row.count > 0) table->rows.push_back(row);
  }
  return table;
}

}  // namespace lanewise::io
