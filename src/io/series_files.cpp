// Time series in tables and arrays.
#include <fmt/format.h>

#include <cmath>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/format.hpp"
#include "lanewise/sequence_files.hpp"
#include "lanewise/sort_files.hpp"

namespace lanewise::io {
namespace {

constexpr std::array<std::string_view, 4> layout_names{"rows", "labelled", "columns", "channels"};

/// Adds a series without the NaNs that pad it. `where(step)` names a place in the file.
template <class Where>
void add_series(NamedSeries& all, std::span<const double> values, std::string name, const Where& where) {
  const int channels = all.series.channels;
  while (std::ssize(values) > channels &&
         std::ranges::all_of(values.last(channels), [](double value) { return std::isnan(value); })) {
    values = values.first(values.size() - channels);
  }
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad != values.end()) {
    const Index step = (bad - values.begin()) / channels;
    fail<FileError>("{}: step {} is {}; expected a finite number, or NaN only after the last", where(step),
                    step, *bad);
  }
  all.names.push_back(name.empty() ? std::to_string(all.names.size()) : std::move(name));
  all.series.add(values);
}

NamedSeries read_npy(const SeriesFile& file) {
  Array<double> array = read_real_array<double>(file.path);
  require(file.columns.empty() && file.layout != SeriesLayout::labelled,
          "{}: is an array; only a table has labels, or columns to choose", file.path.string());
  if (file.layout == SeriesLayout::columns) array = to_array(array.view().transposed());
  Shape shape = array.shape();
  if (shape.size() == 1 || (shape.size() == 2 && file.layout == SeriesLayout::channels))
    shape.insert(shape.begin(), 1);
  require<FileError>(shape.size() == 2 || (shape.size() == 3 && shape[2] <= 1 << 16),
                     "{}: has shape {}; expected (step), (series, step) or (series, step, channel)",
                     file.path.string(), array.shape());
  NamedSeries all;
  all.series.channels = shape.size() == 3 ? static_cast<int>(shape[2]) : 1;
  const std::size_t size = array.size() / shape[0];
  for (Index i = 0; i < shape[0]; ++i) {
    add_series(all, {array.data() + (i * size), size}, "",
               [&](Index /*step*/) { return fmt::format("{}, series {}", file.path.string(), i); });
  }
  return all;
}

class SeriesTable {
 public:
  explicit SeriesTable(const SeriesFile& file) : file_(&file), table_(file.path, file.csv) {
    choose_columns();
    std::vector<std::string> numbers;
    numbers.reserve(columns_.size());
    for (const int column : columns_) numbers.push_back(std::to_string(column + 1));
    const Numbers read = read_numbers(file.path, numbers, file.csv);
    const auto take = [&](const auto* first) { values_.assign(first, first + read.view.size()); };
    read.kind == 'i' ? take(static_cast<const Index*>(read.view.data))
                     : take(static_cast<const double*>(read.view.data));
  }

  [[nodiscard]] NamedSeries read() const {
    const SeriesLayout layout = file_->layout ? *file_->layout : guess_layout();
    NamedSeries all;
    if (layout == SeriesLayout::channels) {
      all.series.channels = static_cast<int>(width());
      add_series(all, values_, "", [&](Index step) { return place(step); });
    } else if (layout == SeriesLayout::columns) {
      std::vector<double> values(table_.rows());
      for (Index i = 0; i < width(); ++i) {
        for (Index row = 0; row < table_.rows(); ++row) values[row] = at(row, i);
        add_series(all, values, table_.names()[columns_[i]], [&](Index step) { return place(step); });
      }
    } else {
      read_rows(all, layout == SeriesLayout::labelled && !label_column_);
    }
    return all;
  }

 private:
  [[nodiscard]] Index width() const { return std::ssize(columns_); }
  [[nodiscard]] double at(Index row, Index i) const { return values_[(row * width()) + i]; }
  [[nodiscard]] std::string place(Index row) const {
    return fmt::format("{}, line {}", file_->path.string(), table_.line(row));
  }
  [[nodiscard]] bool is_named(int column) const {
    return table_.names()[column] != fmt::format("column {}", column + 1);
  }

  void choose_columns() {
    for (const std::string& name : file_->columns) columns_.push_back(table_.column(name));
    if (!columns_.empty()) return;
    const auto is_called = [&](int column, std::string_view names) {
      return std::ranges::contains(split(names, " "), lower_case(table_.names()[column]));
    };
    const int last = table_.columns() - 1;
    for (int column = 0; last > 0 && column <= last; ++column) {
      if (is_called(column, "label class target")) label_column_ = column;
    }
    for (int column = 0; column <= last; ++column) {
      const bool is_text =
          !table_.holds_numbers(column) && (column == 0 || column == last || is_named(column));
      const bool is_index = column == 0 && !is_named(0) && last > 0 && is_named(1);
      if (last > 0 && (is_index || is_called(column, "id name index time timestamp date t"))) {
        name_column_ = column;
      } else if (is_text) {
        label_column_ = label_column_.value_or(column);
      } else if (column != label_column_) {
        columns_.push_back(column);
      }
    }
    require<FileError>(!columns_.empty(), "{}: holds names and labels, but no series", file_->path.string());
  }

  [[nodiscard]] SeriesLayout guess_layout() const {
    if (width() == 1) return SeriesLayout::columns;
    // Steps are headed by numbers, such as t0, t1, t2. Other headings more likely name quantities.
    const bool names_steps = std::ranges::all_of(columns_, [&](int column) {
      return table_.names()[column].find_first_of("0123456789") != std::string::npos;
    });
    const bool is_tall = width() <= 6 && table_.rows() > 8 * width() && !label_column_;
    require<FileError>(
        file_->columns.empty() && names_steps && !is_tall,
        "{}: '{}' and '{}' may be steps, series or channels; give the layout: rows, columns or channels",
        file_->path.string(), printable(table_.names()[columns_[0]]), printable(table_.names()[columns_[1]]));
    if (label_column_) return SeriesLayout::rows;

    const auto is_whole = [](double value) { return value == std::floor(value); };
    bool varies = false;
    for (Index row = 0; row < table_.rows(); ++row) {
      if (!is_whole(at(row, 0))) return SeriesLayout::rows;
      varies = varies || at(row, 0) != at(0, 0);
    }
    const std::string stem = file_->path.stem().string();
    const Index fractions = std::ranges::count_if(
        values_, [&](double value) { return std::isfinite(value) && !is_whole(value); });
    const Index others =
        std::ranges::count_if(values_, [](double value) { return std::isfinite(value); }) - table_.rows();
    constexpr Index least_evidence = 16;
    if (stem.ends_with("_TRAIN") || stem.ends_with("_TEST") ||
        (varies && width() > least_evidence && 10 * fractions > 9 * others)) {
      return SeriesLayout::labelled;
    }
    require<FileError>(
        4 * fractions < 3 * others || (!varies && width() <= least_evidence),
        "{}: the first column alone holds whole numbers, which may be labels; give the layout: "
        "labelled or rows",
        file_->path.string());
    return SeriesLayout::rows;
  }

  void read_rows(NamedSeries& all, bool first_is_label) const {
    const Index first = first_is_label ? 1 : 0;
    require<FileError>(width() > first, "{}: holds labels, but no series", file_->path.string());
    for (Index row = 0; row < table_.rows(); ++row) {
      add_series(all, std::span(values_).subspan((row * width()) + first, width() - first),
                 name_column_ ? std::string(table_.text(row, *name_column_)) : "",
                 [&](Index /*step*/) { return place(row); });
      if (first_is_label) all.labels.push_back(fmt::format("{}", at(row, 0)));
      if (label_column_) all.labels.emplace_back(table_.text(row, *label_column_));
    }
  }

  const SeriesFile* file_;
  CsvTable table_;
  std::vector<int> columns_;
  std::optional<int> name_column_;
  std::optional<int> label_column_;
  /// (row, one of `columns_`)
  std::vector<double> values_;
};

}  // namespace

SeriesLayout parse_series_layout(std::string_view name) {
  const auto* const found = std::ranges::find(layout_names, name);
  require(found != layout_names.end(), "found '{}'; expected one of {}", name, fmt::join(layout_names, ", "));
  return static_cast<SeriesLayout>(found - layout_names.begin());
}

NamedSeries read_series(const SeriesFile& file) {
  if (format_by_extension(file.path) == Format::npy) return read_npy(file);
  require<FileError>(is_csv_name(file.path),
                     "{}: cannot read series from this kind of file; expected .npy, .csv, .tsv or .txt",
                     file.path.string());
  return SeriesTable(file).read();
}

}  // namespace lanewise::io
