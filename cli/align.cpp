// lanewise align and lanewise levenshtein.
#include "pairs.hpp"

namespace lanewise::cli {
namespace {

struct TextSettings : PairSettings {
  std::string column;
  bool shows = false;

  void check_showing() const {
    check();
    if (shows && (traces || !outputs.empty()))
      throw InvalidArgument("--show only prints; leave out -o and --alignments");
  }
};

Options text_options(TextSettings& settings, Options own) {
  own.push_back({"--alignments", "", "Adds where each alignment lies, and its CIGAR string",
                 set_flag(settings.traces)});
  own.push_back({"--show", "", "Prints each alignment under its row, for reading", set_flag(settings.shows)});
  own.push_back({"-c,--column", "COLUMN", "A table's column, by name or by number from 1 [sequence or text]",
                 [&](const std::string& name) { settings.column = name; }});
  return pair_options(settings, "FASTA, FASTQ, a .csv or .tsv table, or one a line", own);
}

std::u32string decoded(const std::string& text) {
  const std::vector<char32_t> letters = decode_utf8({text}).values;
  return {letters.begin(), letters.end()};
}

std::string drawn(const Alignment& alignment, const std::string& x, const std::string& y) {
  constexpr std::size_t width = 60;
  const std::u32string above = alignment.gapped_x(decoded(x));
  const std::u32string below = alignment.gapped_y(decoded(y));
  std::string text = "\n";
  Index i = alignment.x_begin;
  Index j = alignment.y_begin;
  for (std::size_t first = 0; first < above.size(); first += width) {
    const std::string operations = alignment.operations.substr(first, width);
    std::string marks(operations.size(), ' ');
    std::ranges::transform(operations, marks.begin(),
                           [](char operation) { return operation == '=' ? '|' : ' '; });
    text += fmt::format("x {:>9} {}\n{:12}{}\ny {:>9} {}\n\n", i, encode_utf8(above.substr(first, width)), "",
                        marks, j, encode_utf8(below.substr(first, width)));
    i += std::ssize(operations) - std::ranges::count(operations, 'D');
    j += std::ssize(operations) - std::ranges::count(operations, 'I');
  }
  return text;
}

using Aligner = std::function<Alignment(const std::string&, const std::string&)>;

void add_alignments(const TextSettings& settings, const Inputs<io::NamedTexts>& inputs,
                    io::PairScores& scores, const Aligner& aligner) {
  if (!settings.traces && !settings.shows) return;
  scores.more_headings = ",x_begin,x_end,y_begin,y_end,cigar";
  scores.describe = [&, aligner](Index x, Index y, std::string_view start, std::string& text) {
    const Alignment found = aligner(inputs.xs().texts[x], inputs.ys().texts[y]);
    text += fmt::format("{},{},{},{},{},{}\n", start, found.x_begin, found.x_end, found.y_begin, found.y_end,
                        found.cigar());
    if (settings.shows) text += drawn(found, inputs.xs().texts[x], inputs.ys().texts[y]);
  };
}

int run_levenshtein(const TextSettings& settings) {
  Console console(settings.run);
  const Inputs<io::NamedTexts> inputs(
      settings, [&](const io::Path& path) { return io::read_texts(path, settings.column); });
  std::vector<SequenceList<char32_t>> lists;
  lists.reserve(inputs.files.size());
  for (const io::NamedTexts& file : inputs.files) lists.push_back(decode_utf8(file.texts));
  const auto distances = levenshtein(lists.front(), lists.back(), settings.pairing(), console.execution());
  io::PairScores scores = inputs.scores(settings, distances, "distance");
  add_alignments(settings, inputs, scores, [&](const std::string& x, const std::string& y) {
    return levenshtein_alignment(decoded(x), decoded(y), settings.run.execution);
  });
  deliver(settings, scores, console, {});
  return exit_success;
}

struct AlignSettings : TextSettings {
  AlignMode mode = AlignMode::local;
  std::optional<std::string> matrix;
  std::optional<int> match;
  std::optional<int> mismatch;
  std::optional<int> gap_open;
  std::optional<int> gap_extend;
};

int run_align(const AlignSettings& settings) {
  Console console(settings.run);
  const Inputs<io::NamedTexts> inputs(
      settings, [&](const io::Path& path) { return io::read_residues(path, settings.column); });
  const bool are_nucleotides = std::ranges::all_of(inputs.files, io::are_nucleotides);
  const bool is_uniform = settings.match || settings.mismatch || (!settings.matrix && are_nucleotides);
  const auto letters = are_nucleotides ? SubstitutionMatrix::nucleotides : SubstitutionMatrix::all_letters;
  const int match = settings.match.value_or(2);
  const int mismatch = settings.mismatch.value_or(-3);
  const std::string name = is_uniform ? fmt::format("match {}, mismatch {}", match, mismatch)
                                      : settings.matrix.value_or("BLOSUM62");
  const AlignOptions options{.mode = settings.mode,
                             .matrix = is_uniform ? SubstitutionMatrix::uniform(match, mismatch, letters)
                                                  : io::read_substitution_matrix(name),
                             .gap_open = settings.gap_open.value_or(is_uniform ? 5 : 11),
                             .gap_extend = settings.gap_extend.value_or(is_uniform ? 2 : 1),
                             .pairing = settings.pairing()};
  std::vector<std::string> notes;
  for (std::size_t i = 0; i < inputs.files.size(); ++i) {
    if (const Index count = io::check_residues(inputs.files[i], settings.inputs[i], options.matrix);
        count > 0) {
      notes.push_back(fmt::format("{}: {} residues that the matrix lacks are scored by a stand-in",
                                  settings.inputs[i].string(), count));
    }
  }

  const auto values = align(inputs.xs().texts, inputs.ys().texts, options, console.execution());
  io::PairScores scores = inputs.scores(settings, values, "score");
  add_alignments(settings, inputs, scores, [&](const std::string& x, const std::string& y) {
    return alignment(x, y, options, settings.run.execution);
  });
  deliver(settings, scores, console,
          {{"scoring",
            fmt::format("{}; gaps open at {} and extend at {}", name, options.gap_open, options.gap_extend)}},
          notes);
  return exit_success;
}

}  // namespace

Command align_command() {
  const auto settings = std::make_shared<AlignSettings>();
  AlignSettings& s = *settings;
  const Options own{
      {"--mode", "MODE", "local or global [local]",
       [&](const std::string& name) { s.mode = parse_align_mode(name); }},
      {"--matrix", "NAME|FILE",
       fmt::format("{}, or a file [BLOSUM62]", fmt::join(SubstitutionMatrix::names(), ", ")),
       [&](const std::string& name) { s.matrix = name; }},
      {"--match", "N", "In place of a matrix; the default for nucleotides [2]", set_number(s.match, -127)},
      {"--mismatch", "N", "Likewise [-3]", set_number(s.mismatch, -127)},
      {"--gap-open", "N", "The cost of a gap's first residue [11; with --match, 5]",
       set_number(s.gap_open, 0)},
      {"--gap-extend", "N", "The cost of each further one [1; with --match, 2]", set_number(s.gap_extend, 0)},
  };
  const auto check = [=] {
    settings->check_showing();
    if (settings->matrix && (settings->match || settings->mismatch)) {
      throw InvalidArgument("give --matrix, or --match and --mismatch, but not both");
    }
  };
  return {.name = "align",
          .summary = "Align proteins or DNA, locally or globally",
          .examples =
              "  lanewise align queries.fa database.fa --nearest --alignments\n"
              "  lanewise align human.fa mouse.fa --mode global --show",
          .options = text_options(s, own),
          .check = check,
          .run = [=] { return run_align(*settings); }};
}

Command levenshtein_command() {
  const auto settings = std::make_shared<TextSettings>();
  return {.name = "levenshtein",
          .summary = "Count the edits between texts or sequences",
          .examples =
              "  lanewise levenshtein typed.txt dictionary.txt --nearest\n"
              "  lanewise levenshtein barcodes.fa -o distances.npy",
          .options = text_options(*settings, {}),
          .check = [=] { settings->check_showing(); },
          .run = [=] { return run_levenshtein(*settings); }};
}

}  // namespace lanewise::cli
