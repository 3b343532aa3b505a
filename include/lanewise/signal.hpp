// Signals and spectra in files: what `lanewise fft` reads and draws.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "lanewise/csv.hpp"
#include "lanewise/plot.hpp"

namespace lanewise::io {

struct SignalFile {
  /// .npy, .cfl, or a table.
  Path path;
  /// A table's column, by name or by number from 1. Empty: its only column of numbers, or those that
  /// `print_csv` writes.
  std::string column{};
  std::string imaginary_column{};
  CsvOptions csv{};
};

/// `T` is float, double, or std::complex of either. A real type is refused imaginary parts.
template <class T>
Array<T> read_signal(const SignalFile& file);

struct SpectrumAxis {
  /// Among the spectrum's axes. Each index along the others is a line of the plot.
  int axis = 0;
  /// The signal's points along it: more than the spectrum's, if the signal is real.
  Index points = 0;
  bool real = false;
  /// Samples a second. With it, frequencies are in hertz and a complex signal's are centred on 0.
  std::optional<double> rate{};
};

/// The magnitudes of a spectrum on the CPU.
template <class Real>
Plot spectrum_plot(const View<const std::complex<Real>>& spectrum, const SpectrumAxis& along);

}  // namespace lanewise::io
