// Dynamic time warping, edit distance and alignment. Scores take memory linear in length. Paths and
// alignments are traced on the CPU, whatever `execution.device` says.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/sequences.hpp"

namespace lanewise {

struct DtwOptions {
  /// Step i of x may meet step j of y if |i − j| ≤ radius. For lengths m and n the band is widened to reach
  /// both corners: min(0, n − m) − radius ≤ j − i ≤ max(0, n − m) + radius.
  std::optional<Index> radius{};
  Pairing pairing = Pairing::all;
};

/// The root of the least sum of squared differences along a warping path. T is float or double.
/// `distances` has the `result_shape`.
template <class T>
void dtw(const Sequences<T>& xs, const Sequences<T>& ys, const View<T>& distances,
         const DtwOptions& options = {}, const Execution& execution = {});

/// The result lies where `xs` do.
template <class T>
Array<T> dtw(const Sequences<T>& xs, const Sequences<T>& ys, const DtwOptions& options = {},
             const Execution& execution = {}) {
  Array<T> distances(result_shape(xs.size(), ys.size(), options.pairing), xs.values.device);
  dtw(xs, ys, distances.view(), options, execution);
  return distances;
}

struct WarpingPath {
  double distance = 0;
  /// (i, j), from (0, 0) to the last step of both.
  std::vector<std::array<Index, 2>> steps;
};

/// Each series is (step) or (step, channel).
WarpingPath dtw_path(const View<const double>& x, const View<const double>& y,
                     std::optional<Index> radius = {}, const Execution& execution = {});

/// The fewest insertions, deletions and substitutions of code points, or of any other 32-bit symbols.
/// The result is on the host.
Array<std::int32_t> levenshtein(const Sequences<char32_t>& xs, const Sequences<char32_t>& ys,
                                Pairing pairing = Pairing::all, const Execution& execution = {});
/// Of one pair.
std::int32_t levenshtein(std::u32string_view x, std::u32string_view y, const Execution& execution = {});

struct Alignment {
  std::int32_t score = 0;
  /// It covers [x_begin, x_end) of x, and likewise of y.
  Index x_begin = 0;
  Index x_end = 0;
  Index y_begin = 0;
  Index y_end = 0;
  /// For each column: = equal, X different, I only in x, D only in y. That is SAM's, with x the query.
  std::string operations;

  /// "5=1X2I"
  [[nodiscard]] std::string cigar() const;
  /// The part of x that it covers, with - for each gap.
  [[nodiscard]] std::u32string gapped_x(std::u32string_view x) const;
  [[nodiscard]] std::u32string gapped_y(std::u32string_view y) const;
};

/// Its score is the edit distance.
Alignment levenshtein_alignment(std::u32string_view x, std::u32string_view y,
                                const Execution& execution = {});

/// The score of each residue of x against each residue of y.
struct SubstitutionMatrix {
  static constexpr int most_letters = 31;
  static constexpr std::string_view all_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*";
  static constexpr std::string_view nucleotides = "ACGTRYSWKMBDHVNX";
  /// Letter case is ignored. A letter that is absent scores as X, or else as N among nucleotides, where U
  /// is T. With no such stand-in it is an error.
  std::string letters;
  /// Row-major, from -127 to 127.
  std::vector<int> scores;

  /// One of `names`, in any letter case.
  static SubstitutionMatrix named(std::string_view name);
  static std::vector<std::string> names();
  /// `match` where the letters are equal, and `mismatch` elsewhere.
  static SubstitutionMatrix uniform(int match, int mismatch, std::string_view letters = all_letters);
};

enum class AlignMode : std::uint8_t {
  local,   ///< Smith-Waterman: the best part of x against the best part of y
  global,  ///< Needleman-Wunsch: all of both, with gaps at the ends charged too
};

/// Reads "local" or "global".
AlignMode parse_align_mode(std::string_view name);

struct AlignOptions {
  AlignMode mode = AlignMode::local;
  SubstitutionMatrix matrix = SubstitutionMatrix::named("BLOSUM62");
  /// A gap of k residues costs gap_open + (k − 1)·gap_extend.
  int gap_open = 11;
  int gap_extend = 1;
  Pairing pairing = Pairing::all;
};

/// The best alignments' scores, on the host.
Array<std::int32_t> align(const std::vector<std::string>& xs, const std::vector<std::string>& ys,
                          const AlignOptions& options = {}, const Execution& execution = {});
Alignment alignment(const std::string& x, const std::string& y, const AlignOptions& options = {},
                    const Execution& execution = {});

}  // namespace lanewise
