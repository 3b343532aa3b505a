// Series, sequences and texts in files, and tables of their pairs' scores.
#pragma once

#include <cstdio>
#include <functional>
#include <variant>

#include "lanewise/csv.hpp"
#include "lanewise/io.hpp"
#include "lanewise/wavefront.hpp"

namespace lanewise::io {

struct NamedTexts {
  /// A FASTA header's first word, a table's name or id, or else the index from 0.
  std::vector<std::string> names;
  std::vector<std::string> texts;
  /// Where each starts in the file, from 1.
  std::vector<Index> lines;
};

/// FASTA, FASTQ, a .csv or .tsv table, or else one text a line. FASTA and FASTQ are made upper case, and lose
/// their digits, blanks, gaps and stops. `column` is a table's, by name or by number from 1.
NamedTexts read_texts(const Path& path, const std::string& column = {});
/// As `read_texts`, with every format treated as FASTA's residues are.
NamedTexts read_residues(const Path& path, const std::string& column = {});
/// Whether every residue is one of ACGTUN, or nearly all are and the rest are ambiguity codes.
bool are_nucleotides(const NamedTexts& sequences);
/// Throws, naming the line, unless the matrix scores every residue. Returns how many it scores by a stand-in.
Index check_residues(const NamedTexts& sequences, const Path& path, const SubstitutionMatrix& matrix);

/// A built-in matrix by its name, or else a file in NCBI's layout: a row of letters, and a row for each.
SubstitutionMatrix read_substitution_matrix(const std::string& name_or_path);

enum class SeriesLayout : std::uint8_t {
  rows,      ///< each row is a series
  labelled,  ///< likewise, after a label, as in the UCR archive
  columns,   ///< each column is a series
  channels,  ///< one series, whose steps are the rows
};

/// Reads "rows", "labelled", "columns" or "channels".
SeriesLayout parse_series_layout(std::string_view name);

struct SeriesFile {
  /// A table, or a .npy of (step), (series, step) or (series, step, channel).
  Path path;
  /// Unset: told from the file, and refused where that is in doubt.
  std::optional<SeriesLayout> layout{};
  /// By name or by number from 1. Empty: all that hold numbers.
  std::vector<std::string> columns{};
  CsvOptions csv{};
};

struct NamedSeries {
  SequenceList<double> series;
  /// A column's name, or else the index from 0.
  std::vector<std::string> names;
  /// Empty if the file has none.
  std::vector<std::string> labels;
};

/// NaNs after a series' last number pad it, and are dropped.
NamedSeries read_series(const SeriesFile& file);

/// Scores on the host, row-major, with the names of what was compared.
struct PairScores {
  std::variant<View<const float>, View<const double>, View<const std::int32_t>> values;
  const std::vector<std::string>* xs;
  const std::vector<std::string>* ys;
  /// What the column of scores is called.
  std::string heading;

  /// Further columns: `describe` appends one pair's rows, each of which starts with `start`.
  std::string more_headings{};
  std::function<void(Index x, Index y, std::string_view start, std::string& text)> describe{};
  /// If not empty, each x is listed with this y alone.
  std::vector<Index> chosen{};

  /// For each x, the first y with the least score, or the greatest. With `skips_own`, never y = x.
  [[nodiscard]] std::vector<Index> best(bool greatest, bool skips_own) const;
};

/// Quoted where CSV needs it, and after a ' where a spreadsheet would take it for a formula.
std::string csv_text(std::string_view text);
/// Throws unless the name ends in .csv or .npy.
void check_scores_name(const Path& path);
/// Throws if an output cannot be written, or would replace an input.
void check_scores_outputs(const std::vector<Path>& outputs, const std::vector<Path>& inputs);
/// A .npy holds the array, and a .csv a row for each pair. Every file appears, or none.
void write_scores(const PairScores& scores, const std::vector<Path>& outputs,
                  const Execution& execution = {});
void print_scores(const PairScores& scores, std::FILE* stream);

}  // namespace lanewise::io
