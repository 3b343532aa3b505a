#include "lanewise/convolve.hpp"

#include <algorithm>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/signal.hpp"

namespace lanewise::cli {
namespace {

struct ConvolveSettings {
  io::SignalFile signal;
  io::SignalFile kernel;
  std::vector<io::Path> outputs;
  ConvolveOptions convolve;
  std::optional<bool> double_precision;
  RunSettings run;
};

Options options_for(ConvolveSettings& settings) {
  const Options own{
      {"SIGNAL", "FILE", ".npy, .cfl, or a table: .csv, .tsv or .txt",
       [&](const std::string& name) { settings.signal.path = name; }, Count::required},
      {"KERNEL", "FILE", "Likewise, with as many axes",
       [&](const std::string& name) { settings.kernel.path = name; }, Count::required},
      {"-o,--output", "FILE", ".npy, .cfl or .csv; may be repeated [CSV on stdout]",
       add_output(settings.outputs), Count::any},
      {"--mode", "MODE", "The part to keep: full, same or valid [full]",
       [&](const std::string& name) { settings.convolve.mode = parse_convolve_mode(name); }},
      axes_option(settings.convolve.axes),
      precision_option(settings.double_precision),
      {"-c,--column", "COLUMN", "The signal's column in a table, by name or by number from 1",
       [&](const std::string& name) { settings.signal.column = name; }},
      {"--kernel-column", "COLUMN", "Likewise the kernel's",
       [&](const std::string& name) { settings.kernel.column = name; }},
      decimal_option(settings.signal.csv.decimal_mark),
  };
  return join({own, run_options(settings.run)});
}

template <class Real>
bool is_real(const Array<std::complex<Real>>& array) {
  return std::all_of(array.data(), array.data() + array.size(),
                     [](const auto& value) { return value.imag() == 0; });
}

template <class Real>
View<const Real> real_parts(const Array<std::complex<Real>>& array) {
  View<const Real> parts(reinterpret_cast<const Real*>(array.data()), array.shape());
  for (Index& stride : parts.strides) stride *= 2;
  return parts;
}

template <class T>
void convolve(const ConvolveSettings& settings, Console& console, const View<const T>& signal,
              const View<const T>& kernel) {
  const Convolver<T> convolver(kernel, signal.shape, settings.convolve, console.execution());
  Array<T> result(convolver.result_shape());
  convolver.apply(signal, result, console.execution());

  const io::Values values = std::as_const(result).view();
  std::vector<io::Output> outputs;
  outputs.reserve(settings.outputs.size());
  for (const io::Path& path : settings.outputs) outputs.push_back({path, values});
  write_outputs(outputs, console.execution());
  if (outputs.empty()) io::print_csv(values, stdout, console.execution());
  console.summarise({{"signal", to_string(signal.shape)},
                     {"kernel", to_string(kernel.shape)},
                     {"result", to_string(result.shape())},
                     {"device", describe_device(convolver.device(), console.execution())}});
}

template <class Real>
void convolve_in(const ConvolveSettings& settings, Console& console) {
  io::SignalFile kernel_file = settings.kernel;
  kernel_file.csv = settings.signal.csv;
  const auto signal = io::read_signal<std::complex<Real>>(settings.signal);
  const auto kernel = io::read_signal<std::complex<Real>>(kernel_file);
  if (is_real(signal) && is_real(kernel)) {
    convolve(settings, console, real_parts(signal), real_parts(kernel));
  } else {
    convolve(settings, console, signal.view(), kernel.view());
  }
}

int run(const ConvolveSettings& settings) {
  Console console(settings.run);
  const std::vector inputs{settings.signal.path, settings.kernel.path};
  io::check_outputs(settings.outputs, inputs);
  const bool holds_double = std::ranges::any_of(
      inputs, [](const io::Path& path) { return io::is_csv_name(path) || io::holds_double_precision(path); });
  if (settings.double_precision.value_or(holds_double)) {
    convolve_in<double>(settings, console);
  } else {
    convolve_in<float>(settings, console);
  }
  return exit_success;
}

}  // namespace

Command convolve_command() {
  const auto settings = std::make_shared<ConvolveSettings>();
  return {.name = "convolve",
          .summary = "Convolve an array or a table's column with a kernel",
          .examples =
              "  lanewise convolve image.npy blur.npy --mode same -o blurred.npy\n"
              "  lanewise convolve log.csv taps.csv --column voltage --mode valid",
          .options = options_for(*settings),
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
