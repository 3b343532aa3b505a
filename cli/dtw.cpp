#include "pairs.hpp"

namespace lanewise::cli {
namespace {

struct DtwSettings : PairSettings {
  io::SeriesFile file;
  std::optional<Index> radius;
  std::optional<bool> double_precision;
};

/// Each series by itself: (step, channel).
std::vector<View<const double>> each_of(const SequenceList<double>& list) {
  std::vector<View<const double>> views;
  const double* first = list.values.data();
  for (const Index length : list.lengths) {
    views.emplace_back(first, Shape{length, list.channels});
    first += length * list.channels;
  }
  return views;
}

std::string describe(const io::NamedSeries& all) {
  const auto [shortest, longest] = std::ranges::minmax(all.series.lengths);
  return fmt::format("{} series of {}{} steps{}{}", all.series.size(), shortest,
                     shortest < longest ? fmt::format(" to {}", longest) : "",
                     all.series.channels > 1 ? fmt::format(" in {} channels", all.series.channels) : "",
                     all.labels.empty() ? "" : ", labelled");
}

template <class T>
int run_dtw(const DtwSettings& settings) {
  Console console(settings.run);
  const Inputs<io::NamedSeries> inputs(settings, [&](const io::Path& path) {
    io::SeriesFile file = settings.file;
    file.path = path;
    return io::read_series(file);
  });
  const io::NamedSeries& xs = inputs.xs();
  const io::NamedSeries& ys = inputs.ys();
  std::vector<SequenceList<T>> lists;
  for (const io::NamedSeries& file : inputs.files) {
    const SequenceList<double>& list = file.series;
    lists.push_back({{list.values.begin(), list.values.end()}, list.lengths, list.channels});
  }
  const Array<T> distances =
      dtw<T>(lists.front(), lists.back(), {.radius = settings.radius, .pairing = settings.pairing()},
             console.execution());

  io::PairScores scores = inputs.scores(settings, distances, "distance");
  Table summary{{"xs", describe(xs)}, {"ys", describe(ys)}};
  const bool classifies = settings.nearest && !xs.labels.empty() && !ys.labels.empty();
  if (classifies) {
    Index errors = 0;
    for (Index x = 0; x < xs.series.size(); ++x)
      errors += xs.labels[x] != ys.labels[scores.chosen[x]] ? 1 : 0;
    summary.emplace_back(
        "error rate",
        fmt::format("{:.4f} ({} of {})", static_cast<double>(errors) / static_cast<double>(xs.labels.size()),
                    errors, xs.labels.size()));
  }
  const bool shows_labels = settings.nearest && !ys.labels.empty();
  if (shows_labels || settings.traces) {
    scores.more_headings = fmt::format("{}{}", shows_labels ? ",label" : "", settings.traces ? ",i,j" : "");
    scores.describe = [&, x_views = each_of(xs.series), y_views = each_of(ys.series)](
                          Index x, Index y, std::string_view first_cells, std::string& text) {
      const std::string start =
          std::string(first_cells) + (shows_labels ? "," + io::csv_text(ys.labels[y]) : "");
      if (!settings.traces) {
        text += start + '\n';
        return;
      }
      for (const auto& [i, j] :
           dtw_path(x_views[x], y_views[y], settings.radius, settings.run.execution).steps) {
        text += fmt::format("{},{},{}\n", start, i, j);
      }
    };
  }
  deliver(settings, scores, console, summary);
  return exit_success;
}

}  // namespace

Command dtw_command() {
  const auto settings = std::make_shared<DtwSettings>();
  DtwSettings& s = *settings;
  const Options own{
      {"-r,--radius", "N", "The most steps by which series may drift apart [no limit]",
       set_number(s.radius, Index{0})},
      {"--path", "", "Gives a row for each step (i, j) of the warping path", set_flag(s.traces)},
      {"--layout", "LAYOUT",
       "A series in each of the rows, labelled rows or columns; or channels [from the file]",
       [&](const std::string& name) { s.file.layout = io::parse_series_layout(name); }},
      {"-c,--column", "COLUMN", "A table's column, by name or by number from 1; may be repeated [all]",
       [&](const std::string& name) { s.file.columns.push_back(name); }, Count::any},
      {"--precision", "single|double", "Of the arithmetic and the result [double]",
       precision_option(s.double_precision).set},
      decimal_option(s.file.csv.decimal_mark),
  };
  return {.name = "dtw",
          .summary = "Compare time series by dynamic time warping",
          .examples =
              "  lanewise dtw GunPoint_TEST.tsv GunPoint_TRAIN.tsv --nearest --radius 15\n"
              "  lanewise dtw walk1.csv walk2.csv --layout channels --path -o path.csv",
          .options = pair_options(s, "A table (.csv, .tsv, .txt) or a .npy", own),
          .check = [=] { settings->check(); },
          .run =
              [=] {
                return settings->double_precision.value_or(true) ? run_dtw<double>(*settings)
                                                                 : run_dtw<float>(*settings);
              }};
}

}  // namespace lanewise::cli
