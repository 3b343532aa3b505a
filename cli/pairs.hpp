// What the commands that compare sequences in pairs share.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/sequence_files.hpp"

namespace lanewise::cli {

struct PairSettings {
  std::vector<io::Path> inputs;
  std::vector<io::Path> outputs;
  bool matched = false;
  bool nearest = false;
  /// Whether each pair's path or alignment is wanted.
  bool traces = false;
  RunSettings run;

  [[nodiscard]] Pairing pairing() const { return matched ? Pairing::matched : Pairing::all; }

  void check() const {
    if (matched && (nearest || inputs.size() < 2)) {
      throw InvalidArgument("--matched needs two files, and leaves nothing for --nearest to choose from");
    }
    const auto is_array = [](const io::Path& path) { return !io::is_csv_name(path); };
    if ((traces || nearest) && !outputs.empty() && std::ranges::all_of(outputs, is_array)) {
      throw InvalidArgument("a .npy holds the scores alone; add an output that ends in .csv");
    }
  }
};

inline Options pair_options(PairSettings& settings, const std::string& formats, const Options& own) {
  const auto add_input = [&](const std::string& name) { settings.inputs.emplace_back(name); };
  const Options common{
      {"XS", "FILE", formats, add_input, Count::required},
      {"YS", "FILE", "Likewise [XS again]", add_input},
      {"-o,--output", "FILE", ".csv for a row a pair, or .npy for the array; may be repeated [CSV on stdout]",
       [&](const std::string& name) {
         io::check_scores_name(name);
         settings.outputs.emplace_back(name);
       },
       Count::any},
      {"--matched", "", "Only the first x with the first y, and so on", set_flag(settings.matched)},
      {"--nearest", "", "Lists only each x's best y; with one file, the best but itself",
       set_flag(settings.nearest)},
  };
  return join({common, own, run_options(settings.run)});
}

/// One file or two. With one, `ys` is `xs` itself, which lets symmetric scores be computed once.
template <class Contents>
struct Inputs {
  template <class Read>
  Inputs(const PairSettings& settings, const Read& read) {
    io::check_scores_outputs(settings.outputs, settings.inputs);
    for (const io::Path& path : settings.inputs) files.push_back(read(path));
  }

  [[nodiscard]] const Contents& xs() const { return files.front(); }
  [[nodiscard]] const Contents& ys() const { return files.back(); }

  template <class T>
  [[nodiscard]] io::PairScores scores(const PairSettings& settings, const Array<T>& values,
                                      const char* heading) const {
    io::PairScores scores{.values = values.view(), .xs = &xs().names, .ys = &ys().names, .heading = heading};
    if (settings.nearest) scores.chosen = scores.best(scores.heading == "score", files.size() == 1);
    return scores;
  }

  std::vector<Contents> files;
};

inline void deliver(const PairSettings& settings, const io::PairScores& scores, Console& console,
                    Table summary, const std::vector<std::string>& notes = {}) {
  if (settings.outputs.empty()) {
    io::print_scores(scores, stdout);
  } else {
    io::write_scores(scores, settings.outputs, DeferredInterrupts(console.execution()).execution());
  }
  summary.insert(summary.begin(),
                 {"pairs", settings.matched ? fmt::format("{} matched", scores.xs->size())
                                            : fmt::format("{} x {}", scores.xs->size(), scores.ys->size())});
  console.summarise(std::move(summary), notes);
}

}  // namespace lanewise::cli
