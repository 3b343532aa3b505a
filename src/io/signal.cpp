#include "lanewise/signal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io {
namespace {

struct Columns {
  int real;
  std::optional<int> imaginary{};
};

Columns choose_columns(const CsvTable& table, const SignalFile& file) {
  if (!file.column.empty()) {
    Columns named{.real = table.column(file.column)};
    if (!file.imaginary_column.empty()) named.imaginary = table.column(file.imaginary_column);
    return named;
  }
  require(file.imaginary_column.empty(), "{}: an imaginary column needs a real one", file.path.string());
  require<FileError>(!table.find("index1"),
                     "{}: holds an array of several axes; use .npy, or choose a column", file.path.string());
  std::vector<int> numeric;
  std::vector<std::string> names;
  for (int column = 0; column < table.columns(); ++column) {
    if (!table.holds_numbers(column) || (table.columns() > 1 && column == table.find("index"))) continue;
    numeric.push_back(column);
    names.push_back(printable(table.names()[column]));
  }
  if (numeric.size() == 2 && numeric[0] == table.find("real") && numeric[1] == table.find("imag")) {
    return {.real = numeric[0], .imaginary = numeric[1]};
  }
  require<FileError>(numeric.size() == 1, "{}: has {} columns of numbers, '{}'; choose a column",
                     file.path.string(), numeric.size(), fmt::join(names, "', '"));
  return {.real = numeric[0]};
}

template <class T>
Array<T> read_columns(const SignalFile& file) {
  using Real = decltype(std::real(T{}));
  const CsvTable table(file.path, file.csv);
  const Columns columns = choose_columns(table, file);
  const std::vector<double> real = table.numbers(columns.real);
  const std::vector<double> imaginary =
      columns.imaginary ? table.numbers(*columns.imaginary) : std::vector<double>(real.size());
  Array<T> signal({table.rows()});
  for (Index row = 0; row < table.rows(); ++row) {
    const std::complex<Real> value(static_cast<Real>(real[row]), static_cast<Real>(imaginary[row]));
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
      fail<FileError>("{}, line {}: the number is too large for single precision", file.path.string(),
                      table.line(row));
    }
    if constexpr (std::is_same_v<T, Real>) {
      if (value.imag() != 0)
        fail<FileError>("{}, line {}: has an imaginary part; expected real numbers", file.path.string(),
                        table.line(row));
      signal.data()[row] = value.real();
    } else {
      signal.data()[row] = value;
    }
  }
  return signal;
}

}  // namespace

template <class T>
Array<T> read_signal(const SignalFile& file) {
  if (is_csv_name(file.path)) return read_columns<T>(file);
  if constexpr (std::is_floating_point_v<T>) {
    return read_real_array<T>(file.path);
  } else {
    return read_array<typename T::value_type>(file.path);
  }
}

template <class Real>
Plot spectrum_plot(const View<const std::complex<Real>>& spectrum, const SpectrumAxis& along) {
  const Index bins = spectrum.shape.at(along.axis);
  const Index lines = spectrum.size() / std::max<Index>(bins, 1);
  require(lines <= Plot::most_lines, "a spectrum of shape {} is {} lines; a plot holds at most {}",
          spectrum.shape, lines, Plot::most_lines);
  Plot plot{.x = {.label = along.rate ? "frequency (Hz)" : "bin"}, .y = {.label = "magnitude"}};
  const Index first = along.rate && !along.real ? -(bins / 2) : 0;
  const double spacing = along.rate ? *along.rate / static_cast<double>(along.points) : 1;
  for (Index index = 0; index < lines; ++index) {
    const std::complex<Real>* values = spectrum.data;
    std::vector<std::string> place(spectrum.rank(), ":");
    Index rest = index;
    for (int axis = spectrum.rank() - 1; axis >= 0; --axis) {
      if (axis == along.axis) continue;
      values += rest % spectrum.shape[axis] * spectrum.strides[axis];
      place[axis] = std::to_string(rest % spectrum.shape[axis]);
      rest /= spectrum.shape[axis];
    }
    PlotLine& line = plot.lines.emplace_back();
    if (lines > 1) line.label = fmt::format("[{}]", fmt::join(place, ", "));
    for (Index bin = first; bin < first + bins; ++bin) {
      line.x.push_back(static_cast<double>(bin) * spacing);
      line.y.push_back(
          std::abs(std::complex<double>(values[(bin + bins) % bins * spectrum.strides[along.axis]])));
    }
  }
  return plot;
}

template Array<float> read_signal(const SignalFile&);
template Array<double> read_signal(const SignalFile&);
template Array<std::complex<float>> read_signal(const SignalFile&);
template Array<std::complex<double>> read_signal(const SignalFile&);
template Plot spectrum_plot(const View<const std::complex<float>>&, const SpectrumAxis&);
template Plot spectrum_plot(const View<const std::complex<double>>&, const SpectrumAxis&);

}  // namespace lanewise::io
