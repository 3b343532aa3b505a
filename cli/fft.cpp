#include "lanewise/fft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/signal.hpp"

namespace lanewise::cli {
namespace {

struct FftSettings {
  io::SignalFile input;
  std::vector<io::Path> outputs;
  bool inverse = false;
  bool real = false;
  FftOptions fft{.resize_input = true};
  Shape size;
  std::optional<bool> double_precision;
  std::vector<io::Path> plots;
  std::optional<double> rate;
  bool logarithmic = false;
  RunSettings run;
};

/// The place of `text` among `choices`.
int choose(const std::string& text, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end())
    throw InvalidArgument(fmt::format("found '{}'; expected {}", text, fmt::join(choices, " or ")));
  return static_cast<int>(found - choices.begin());
}

Options options_for(FftSettings& settings) {
  const Options own{
      {"IN", "FILE", ".npy, .cfl, or a table: .csv, .tsv or .txt",
       [&](const std::string& name) { settings.input.path = name; }, Count::required},
      {"-o,--output", "FILE", ".npy, .cfl or .csv; may be repeated [CSV on stdout]",
       add_output(settings.outputs), Count::any},
      {"-i,--inverse", "", "From a spectrum to its signal", set_flag(settings.inverse)},
      {"-r,--real", "", "The signal is real, and the spectrum N/2 + 1 bins along the last axis",
       set_flag(settings.real)},
      axes_option(settings.fft.axes),
      {"--size", "N[xN...]", "The signal's length along each of them: cut or pad to fit",
       set_list(settings.size, Index{1})},
      {"--norm", "NORM", "Which direction is divided by N: backward, ortho or forward [backward]",
       [&](const std::string& name) {
         settings.fft.norm = static_cast<FftNorm>(choose(name, {"backward", "ortho", "forward"}));
       }},
      precision_option(settings.double_precision),
      {"-c,--column", "COLUMN", "A table's column, by name or by number from 1",
       [&](const std::string& name) { settings.input.column = name; }},
      {"--imag-column", "COLUMN", "Its imaginary parts",
       [&](const std::string& name) { settings.input.imaginary_column = name; }},
      decimal_option(settings.input.csv.decimal_mark),
      {"--plot", "FILE", "Draw the spectrum's magnitude: .svg or .png",
       [&](const std::string& name) {
         io::check_plot_name(name);
         settings.plots.emplace_back(name);
       },
       Count::any},
      {"--rate", "HZ", "Samples a second, for a plot in hertz", set_positive(settings.rate)},
      {"--log", "", "Plot on a logarithmic scale", set_flag(settings.logarithmic)},
  };
  return join({own, run_options(settings.run)});
}

void check(const FftSettings& settings) {
  const io::SignalFile& input = settings.input;
  if (!io::is_csv_name(input.path) &&
      (!input.column.empty() || !input.imaginary_column.empty() || input.csv.decimal_mark)) {
    throw InvalidArgument("--column, --imag-column and --decimal are for a .csv, .tsv or .txt table");
  }
  if (input.column.empty() && !input.imaginary_column.empty())
    throw InvalidArgument("--imag-column needs --column");
  if (settings.plots.empty() && (settings.rate || settings.logarithmic))
    throw InvalidArgument("--rate and --log need --plot");
}

/// The transformed axes, counted from 0.
std::vector<int> axes_of(const FftSettings& settings, const Shape& input) {
  const auto rank = static_cast<int>(input.size());
  std::vector<int> axes = settings.fft.axes;
  if (axes.empty()) {
    axes.resize(rank);
    std::ranges::iota(axes, 0);
  }
  if (axes.empty()) throw InvalidArgument("the input is one number; expected an array");
  for (int& axis : axes) {
    if (axis < -rank || axis >= rank) {
      throw InvalidArgument(fmt::format("--axes names {}, but the input is {}", axis, to_string(input)));
    }
    axis = (axis + rank) % rank;
  }
  return axes;
}

Shape signal_shape(const FftSettings& settings, Shape shape, const std::vector<int>& axes) {
  if (settings.size.empty() && settings.real && settings.inverse)
    shape[axes.back()] = 2 * (shape[axes.back()] - 1);
  if (settings.size.size() > 1 && settings.size.size() != axes.size()) {
    throw InvalidArgument(
        fmt::format("--size has {} lengths; expected 1 or {}", settings.size.size(), axes.size()));
  }
  for (std::size_t i = 0; i < axes.size() && !settings.size.empty(); ++i) {
    shape[axes[i]] = settings.size[i % settings.size.size()];
  }
  return shape;
}

/// The one transformed axis that is longer than 1.
io::SpectrumAxis plotted_axis(const FftSettings& settings, const Shape& signal,
                              const std::vector<int>& axes) {
  const auto is_long = [&](int axis) { return signal[axis] > 1; };
  if (std::ranges::count_if(axes, is_long) > 1) {
    throw InvalidArgument(
        "--plot draws along one axis; name it with --axes, or write a picture with -o FILE.png");
  }
  const int axis = std::ranges::max(axes, {}, is_long);
  return {.axis = axis,
          .points = signal[axis],
          .real = settings.real && axis == axes.back(),
          .rate = settings.rate};
}

template <class Real>
std::vector<io::Document> draw_plots(const FftSettings& settings, const Array<std::complex<Real>>& spectrum,
                                     const io::SpectrumAxis& along) {
  io::Plot plot = io::spectrum_plot(spectrum.view(), along);
  plot.title = "Spectrum of " + settings.input.path.filename().string();
  if (!settings.input.column.empty()) plot.title += ", column " + settings.input.column;
  plot.y.logarithmic = settings.logarithmic;
  std::vector<io::Document> pictures;
  pictures.reserve(settings.plots.size());
  for (const io::Path& path : settings.plots) pictures.push_back(io::draw(plot, path));
  return pictures;
}

/// `Signal` is real or complex.
template <class Signal, class Plan>
void transform(const FftSettings& settings, Console& console) {
  using Complex = typename Plan::Complex;
  Array<Signal> signal;
  Array<Complex> spectrum;
  if (settings.inverse) {
    spectrum = io::read_signal<Complex>(settings.input);
  } else {
    signal = io::read_signal<Signal>(settings.input);
  }
  const Shape input = settings.inverse ? spectrum.shape() : signal.shape();
  const std::vector<int> axes = axes_of(settings, input);
  const Shape shape = signal_shape(settings, input, axes);
  const auto along =
      settings.plots.empty() ? std::nullopt : std::optional(plotted_axis(settings, shape, axes));

  const Plan plan(shape, settings.fft, console.execution());
  io::Values result;
  if (settings.inverse) {
    signal = Array<Signal>(shape);
    plan.inverse(spectrum, signal, console.execution());
    result = std::as_const(signal).view();
  } else {
    if constexpr (std::is_same_v<Signal, Complex>) {
      spectrum = Array<Complex>(shape);
    } else {
      spectrum = Array<Complex>(plan.spectrum_shape());
    }
    plan.forward(signal, spectrum, console.execution());
    result = std::as_const(spectrum).view();
  }

  std::vector<io::Output> outputs;
  outputs.reserve(settings.outputs.size());
  for (const io::Path& path : settings.outputs) outputs.push_back({path, result});
  const auto pictures = along ? draw_plots(settings, spectrum, *along) : std::vector<io::Document>{};
  io::write(outputs, pictures, DeferredInterrupts(console.execution()).execution());
  if (outputs.empty() && pictures.empty()) io::print_csv(result, stdout, console.execution());
  console.summarise({{"signal", to_string(shape)},
                     {"spectrum", to_string(spectrum.shape())},
                     {"precision", sizeof(Complex) == sizeof(Complex64) ? "single" : "double"},
                     {"device", describe_device(plan.device(), console.execution())}});
}

template <class Real>
void transform_in(const FftSettings& settings, Console& console) {
  if (settings.real) {
    transform<Real, BasicRealFft<Real>>(settings, console);
  } else {
    transform<std::complex<Real>, BasicFft<Real>>(settings, console);
  }
}

int run(const FftSettings& settings) {
  Console console(settings.run);
  std::vector<io::Path> written = settings.outputs;
  written.insert(written.end(), settings.plots.begin(), settings.plots.end());
  const io::Path& input = settings.input.path;
  io::check_outputs(written, {input});
  const bool holds_double = io::is_csv_name(input) || io::holds_double_precision(input);
  if (settings.double_precision.value_or(holds_double)) {
    transform_in<double>(settings, console);
  } else {
    transform_in<float>(settings, console);
  }
  return exit_success;
}

}  // namespace

Command fft_command() {
  const auto settings = std::make_shared<FftSettings>();
  return {.name = "fft",
          .summary = "Fourier-transform an array or a table's column",
          .examples =
              "  lanewise fft image.npy --axes 1,2 --norm ortho -o kspace.npy\n"
              "  lanewise fft log.csv --column voltage --real --rate 48000 --log --plot spectrum.svg\n"
              "  lanewise fft spectrum.npy --real --inverse --size 1001 -o signal.csv",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
