// FASTA, FASTQ, tables of texts, and substitution matrices.
#include "lanewise/sequence_files.hpp"

#include <fmt/format.h>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/csv_rows.hpp"
#include "io/file.hpp"
#include "wavefront/scoring.hpp"

namespace lanewise::io {
namespace {

constexpr std::string_view line_blanks = " \t";

/// A text file's lines, without their ends.
class NumberedLines {
 public:
  explicit NumberedLines(const Path& path) {
    const InputFile file(path);
    text_ = file.read_text(0, file.size());
    require<FileError>(!text_.contains('\0'), "{}: is binary, compressed or UTF-16; expected UTF-8 text",
                       path.string());
    std::string_view rest = text_;
    if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
    while (!rest.empty()) {
      const auto* const end =
          std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; });
      lines_.emplace_back(rest.begin(), end);
      rest.remove_prefix(lines_.back().size());
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(lines_); }
  std::string_view operator[](Index line) const { return lines_[line]; }
  /// Of the line's first word, or 0.
  [[nodiscard]] char first_letter(Index line) const {
    const std::size_t at = lines_[line].find_first_not_of(line_blanks);
    return at == std::string_view::npos ? '\0' : lines_[line][at];
  }

 private:
  std::string text_;
  std::vector<std::string_view> lines_;
};

void append_residues(std::string_view text, const Path& path, Index line, std::string& residues) {
  constexpr std::string_view left_out = " \t0123456789*-./~\xC2\xA0";  // the last two are a no-break space
  for (const char letter : text) {
    const auto capital = static_cast<char>(letter & ~('a' - 'A'));
    if (capital >= 'A' && capital <= 'Z') {
      residues += capital;
    } else if (!left_out.contains(letter)) {
      fail<FileError>("{}, line {}: found '{}' among the residues; expected letters", path.string(), line,
                      printable({&letter, 1}));
    }
  }
}

void add(NamedTexts& all, std::string_view name, std::string_view text, Index line) {
  all.names.push_back(name.empty() ? std::to_string(all.names.size()) : std::string(name));
  all.texts.emplace_back(text);
  all.lines.push_back(line);
}

void add_header(NamedTexts& all, std::string_view header, Index line) {
  const std::vector<std::string_view> words =
      split(header.substr(header.find_first_of(">@") + 1), line_blanks);
  const std::string_view first = words.empty() ? "" : words.front();
  add(all, first.substr(0, first.find("\u00A0")), "", line);
}

bool is_remark(char first_letter) {
  return first_letter == '\0' || first_letter == ';' || first_letter == '#';
}

NamedTexts read_fasta(const NumberedLines& lines, const Path& path) {
  NamedTexts all;
  for (Index i = 0; i < lines.size(); ++i) {
    if (lines.first_letter(i) == '>') {
      add_header(all, lines[i], i + 1);
    } else if (!is_remark(lines.first_letter(i))) {
      if (all.texts.empty()) {
        fail<FileError>("{}, line {}: found '{}' before any header; expected a line that starts with >",
                        path.string(), i + 1, printable(lines[i]));
      }
      append_residues(lines[i], path, i + 1, all.texts.back());
    }
  }
  return all;
}

NamedTexts read_fastq(const NumberedLines& lines, const Path& path) {
  NamedTexts all;
  for (Index i = 0; i < lines.size(); ++i) {
    if (lines.first_letter(i) == '\0') continue;
    if (lines.first_letter(i) != '@' || i + 3 >= lines.size() || lines.first_letter(i + 2) != '+') {
      fail<FileError>("{}, line {}: expected four lines: @name, the residues, + and the qualities",
                      path.string(), i + 1);
    }
    add_header(all, lines[i], i + 1);
    append_residues(lines[i + 1], path, i + 2, all.texts.back());
    i += 3;
  }
  return all;
}

std::optional<std::size_t> find_heading(std::span<const std::string_view> cells,
                                        const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find(cells, lower_case(name), lower_case);
    if (found != cells.end()) return found - cells.begin();
  }
  return std::nullopt;
}

NamedTexts read_table(const Path& path, const std::string& wanted) {
  constexpr Index most_title_rows = 8;
  const auto table = read_csv_rows(path, {});
  const CsvRows& rows = *table;
  require<FileError>(rows.delimiter != ' ',
                     "{}: has spaces in a single column; save it as .txt, a text a line", path.string());
  const Index number = parse_length(wanted).value_or(0);
  const std::vector<std::string> usual{"sequence", "seq", "text", "string", "word"};
  const std::vector<std::string> headings = wanted.empty() || number > 0 ? usual : std::vector{wanted};
  Index body = 0;
  std::optional<std::size_t> column;
  for (; body < std::min(rows.size(), most_title_rows) && !column; ++body)
    column = find_heading(rows[body], headings);
  constexpr std::size_t unnamed = std::string::npos;
  const std::size_t name_column =
      column ? find_heading(rows[body - 1], {"id", "name", "accession"}).value_or(unnamed) : unnamed;
  if (!column) body = 0;
  if (number > 0) column = number - 1;
  require<FileError>(column.has_value(), "{}: has no column called '{}'; choose one by name or by number",
                     path.string(), fmt::join(headings, "' or '"));

  NamedTexts all;
  for (Index row = body; row < rows.size(); ++row) {
    const Index line = rows.rows[row].line;
    const std::size_t width = body > 0 ? rows[body - 1].size() : rows[0].size();
    if (column.value_or(0) >= rows[row].size() || rows[row].size() > width) {
      fail<FileError>("{}, line {}: found {} cells; expected {}, with a text in column {}", path.string(),
                      line, rows[row].size(), width, column.value_or(0) + 1);
    }
    const bool is_named = name_column != column.value_or(0);
    add(all, is_named ? rows.cell(row, name_column) : "", rows.cell(row, column.value_or(0)), line);
  }
  return all;
}

NamedTexts read_lines(const Path& path, bool holds_residues) {
  const NumberedLines lines(path);
  const std::string extension = lower_case(path.extension().string());
  const auto is_among = [&](std::string_view names) {
    return std::ranges::contains(split(names, " "), extension);
  };
  Index first = 0;
  while (first < lines.size() && is_remark(lines.first_letter(first))) ++first;
  const char letter = first < lines.size() ? lines.first_letter(first) : '\0';
  if (is_among(".fq .fastq")) return read_fastq(lines, path);
  // A plain text may well start with >, so it takes another name, or a need for residues, to make it FASTA.
  if (is_among(".fa .fasta .faa .fna .ffn .fas .pep") ||
      (letter == '>' && (holds_residues || extension != ".txt"))) {
    return read_fasta(lines, path);
  }
  NamedTexts all;
  for (Index i = 0; i < lines.size(); ++i) {
    if (holds_residues ? !is_remark(lines.first_letter(i)) : lines.first_letter(i) != '\0')
      add(all, "", lines[i], i + 1);
  }
  return all;
}

NamedTexts read_any(const Path& path, const std::string& column, bool holds_residues) {
  const bool is_table =
      is_csv_name(path) && (lower_case(path.extension().string()) != ".txt" || !column.empty());
  NamedTexts all = is_table ? read_table(path, column) : read_lines(path, holds_residues);
  require<FileError>(!all.texts.empty(), "{}: holds no sequences", path.string());
  return all;
}

}  // namespace

NamedTexts read_texts(const Path& path, const std::string& column) {
  NamedTexts all = read_any(path, column, false);
  for (std::size_t i = 0; i < all.texts.size(); ++i) {
    if (std::ranges::all_of(all.texts[i], [](unsigned char byte) { return byte < 128; })) continue;
    try {
      decode_utf8({all.texts[i]});
    } catch (const InvalidArgument&) {
      fail<FileError>("{}, line {}: is not UTF-8; save the file as UTF-8", path.string(), all.lines[i]);
    }
  }
  return all;
}

NamedTexts read_residues(const Path& path, const std::string& column) {
  NamedTexts all = read_any(path, column, true);
  for (std::size_t i = 0; i < all.texts.size(); ++i) {
    append_residues(std::exchange(all.texts[i], {}), path, all.lines[i], all.texts[i]);
  }
  return all;
}

bool are_nucleotides(const NamedTexts& sequences) {
  std::array<Index, 256> counts{};
  for (const std::string& text : sequences.texts) {
    for (const unsigned char letter : text) ++counts[letter];
  }
  const auto count = [&](std::string_view letters) {
    Index total = 0;
    for (const unsigned char letter : letters) total += counts[letter];
    return total;
  };
  return count("EFIJLOPQZ") == 0 && count("ACGTUN") > 20 * count("RYSWKMBDHVX");
}

Index check_residues(const NamedTexts& sequences, const Path& path, const SubstitutionMatrix& matrix) {
  const std::array<int, 256> letters = wavefront::letters_for_bytes(matrix);
  Index stand_ins = 0;
  for (std::size_t i = 0; i < sequences.texts.size(); ++i) {
    for (const char residue : sequences.texts[i]) {
      const int letter = letters[static_cast<unsigned char>(residue)];
      if (letter < 0) {
        fail<FileError>("{}, line {}: '{}' holds {}; expected one of the matrix's letters, {}", path.string(),
                        sequences.lines[i], printable(sequences.names[i]), residue, matrix.letters);
      }
      stand_ins += ((matrix.letters[letter] ^ residue) & ~('a' - 'A')) != 0 ? 1 : 0;
    }
  }
  return stand_ins;
}

SubstitutionMatrix read_substitution_matrix(const std::string& name_or_path) {
  std::error_code ignored;
  const std::vector<std::string> names = SubstitutionMatrix::names();
  if (std::ranges::contains(names, lower_case(name_or_path), lower_case) ||
      (name_or_path.find_first_of("/.") == std::string::npos &&
       !std::filesystem::exists(name_or_path, ignored))) {
    return SubstitutionMatrix::named(name_or_path);
  }
  const NumberedLines lines(name_or_path);
  SubstitutionMatrix matrix;
  std::string rows_read;
  for (Index i = 0; i < lines.size(); ++i) {
    const std::vector<std::string_view> cells = split(lines[i], " \t,;|\"");
    if (cells.empty() || cells.front().starts_with('#')) continue;
    if (matrix.letters.empty()) {
      if (std::ranges::any_of(cells, [](std::string_view cell) { return cell.size() > 1; }))
        continue;  // a title
      matrix.letters = fmt::format("{}", fmt::join(cells, ""));
      matrix.scores.resize(cells.size() * cells.size());
      continue;
    }
    const std::size_t size = matrix.letters.size();
    const std::size_t row = lower_case(matrix.letters).find(lower_case(cells.front()));
    require<FileError>(cells.size() == size + 1 && cells.front().size() == 1 && row < size &&
                           !rows_read.contains(matrix.letters[row]),
                       "{}, line {}: found '{}' and {} more cells; expected a new letter of {} and {} scores",
                       name_or_path, i + 1, printable(cells.front()), cells.size() - 1,
                       printable(matrix.letters), size);
    rows_read += matrix.letters[row];
    for (std::size_t column = 0; column < size; ++column) {
      const std::string_view cell = cells[column + 1];
      const bool is_signed = cell.starts_with('-') || cell.starts_with('+');
      const Index magnitude = parse_length(cell.substr(is_signed ? 1 : 0)).value_or(-1);
      require<FileError>(magnitude >= 0 && magnitude <= 127,
                         "{}, line {}: found '{}'; expected a whole number from -127 to 127", name_or_path,
                         i + 1, printable(cell));
      matrix.scores[(row * size) + column] = static_cast<int>(cell.starts_with('-') ? -magnitude : magnitude);
    }
  }
  require<FileError>(
      !rows_read.empty() && rows_read.size() == matrix.letters.size(),
      "{}: has {} rows of scores under {} letters; expected a row of letters, and a row for each",
      name_or_path, rows_read.size(), matrix.letters.size());
  return matrix;
}

}  // namespace lanewise::io
