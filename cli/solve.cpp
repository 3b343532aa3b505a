#include <algorithm>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/matrix_files.hpp"

namespace lanewise::cli {
namespace {

using linalg::Outcome;
using linalg::Status;

struct SolveSettings {
  io::Path matrix;
  std::optional<io::Path> b;
  std::optional<io::Path> guess;
  std::vector<io::Path> outputs;
  std::optional<io::Path> plot;
  std::optional<io::Path> history;
  linalg::Options solve;
  std::optional<double> weight;
  io::CsvOptions csv;
  std::optional<bool> double_precision;
  RunSettings run;
};

void require_extension(const io::Path& path, std::initializer_list<std::string_view> extensions,
                       std::string_view expected) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (!std::ranges::contains(extensions, extension))
    throw InvalidArgument(
        fmt::format("found '{}'; expected a name that ends in {}", path.string(), expected));
}

Options options_for(SolveSettings& settings) {
  linalg::Options& solve = settings.solve;
  const Options own{
      {"A", "FILE", "The matrix: .mtx, .mtx.gz, .npy or a table. A .npy may hold a batch",
       [&](const std::string& name) { settings.matrix = name; }, Count::required},
      {"B", "FILE", "The right-hand side, or one in each column [A times ones]",
       [&](const std::string& name) { settings.b = name; }},
      {"-o,--output", "FILE", ".npy, .mtx or .csv; may be repeated [CSV on stdout]",
       [&](const std::string& name) {
         require_extension(settings.outputs.emplace_back(name), {".npy", ".mtx", ".csv"},
                           ".npy, .mtx or .csv");
       },
       Count::any},
      {"--method", "METHOD", "cg or jacobi [cg]",
       [&](const std::string& name) { solve.method = linalg::parse_method(name); }},
      {"--tol,--rtol", "T", "Stop at this |b - Ax| / |b| [1e-8, or 1e-5 in single precision]",
       set_number(solve.tolerance, 0.0)},
      {"--iterations,--maxiter", "N", "The most [CG: 10n, at least 1000; Jacobi: 100000]",
       set_number(solve.iterations, Index{0})},
      {"--x0", "FILE", "Where to start [zero]", [&](const std::string& name) { settings.guess = name; }},
      {"--no-precondition", "", "CG: do not divide by the diagonal", set_flag(solve.precondition, false)},
      {"--weight", "W", "Jacobi: the share of each step to take [1]", set_positive(settings.weight)},
      {"--step-tol", "T", "Jacobi: stop when a sweep's mean |change| is below this",
       set_positive(solve.step_tolerance)},
      {"--plot", "FILE", "Draw the residual against the iteration: .svg or .png",
       [&](const std::string& name) { io::check_plot_name(settings.plot.emplace(name)); }},
      {"--history", "FILE", "Write those residuals as .csv",
       [&](const std::string& name) { require_extension(settings.history.emplace(name), {".csv"}, ".csv"); }},
      precision_option(settings.double_precision),
      decimal_option(settings.csv.decimal_mark),
  };
  return join({own, run_options(settings.run)});
}

void check(SolveSettings& settings) {
  const bool is_cg = settings.solve.method == linalg::Method::cg;
  if (is_cg && (settings.weight || settings.solve.step_tolerance))
    throw InvalidArgument("--weight and --step-tol need --method jacobi");
  if (!is_cg && !settings.solve.precondition) throw InvalidArgument("--no-precondition needs --method cg");
  settings.solve.weight = settings.weight.value_or(1);
}

struct Inputs {
  io::MatrixFile matrix;
  std::optional<io::MatrixFile> b;
  std::optional<io::MatrixFile> guess;
};

/// One vector may be saved as a row or as a column.
template <class T>
View<const T> as_vectors(const Array<T>& array, const Shape& matrix_shape) {
  const bool is_one_vector = matrix_shape.size() == 2 && array.size() == matrix_shape[0] &&
                             std::ranges::contains(array.shape(), array.size());
  return is_one_vector ? View<const T>(array.data(), {array.size()}) : array.view();
}

/// Whether the last iterate is worth keeping.
bool approaches_solution(const Outcome& outcome) {
  return outcome.status == Status::converged || outcome.status == Status::iteration_limit ||
         outcome.status == Status::stagnated;
}

void write_results(const SolveSettings& settings, const linalg::Report& report, const io::Values& x,
                   const Execution& execution) {
  std::vector<io::Output> outputs;
  std::vector<io::Document> documents;
  const bool keeps_x = std::ranges::any_of(report.systems(), approaches_solution);
  for (const io::Path& path : keeps_x ? settings.outputs : std::vector<io::Path>()) {
    if (io::is_matrix_market_name(path)) {
      documents.push_back(io::to_matrix_market(x, path));
    } else {
      outputs.push_back({path, x});
    }
  }
  if (settings.plot) {
    io::Plot plot = io::history_plot(report);
    plot.title = settings.matrix.filename().string();
    documents.push_back(io::draw(plot, *settings.plot));
  }
  if (settings.history) documents.push_back(io::history_table(report, *settings.history));
  io::write(outputs, documents, DeferredInterrupts(execution).execution());
  if (keeps_x && settings.outputs.empty()) io::print_csv(x, stdout, execution);
}

int conclude(const SolveSettings& settings, const Inputs& inputs, const linalg::Report& report, Device device,
             Console& console) {
  const std::vector<Outcome> systems = report.systems();
  const auto fails = [](const Outcome& outcome) { return outcome.status != Status::converged; };
  const auto failed = std::ranges::find_if(systems, fails);
  std::string matrix = to_string(inputs.matrix.shape());
  if (inputs.matrix.is_sparse()) matrix += fmt::format(", {} entries", inputs.matrix.columns().size());
  console.summarise(
      {{"matrix", matrix},
       {"systems", std::to_string(systems.size())},
       {"method", settings.solve.method == linalg::Method::cg ? "cg" : "jacobi"},
       {"status", to_string(failed == systems.end() ? Status::converged : failed->status)},
       {"iterations", std::to_string(std::ranges::max(systems, {}, &Outcome::iterations).iterations)},
       {"residual", fmt::format("{:.3g}", std::ranges::max(systems, {}, &Outcome::residual).residual)},
       {"device", describe_device(device, console.execution())}},
      settings.b ? std::vector<std::string>()
                 : std::vector<std::string>{"with no B, the right-hand side is A times ones"});
  if (failed == systems.end()) return exit_success;
  const std::string which = systems.size() == 1 ? ""
                                                : fmt::format("{} of {} systems failed; in system {}, ",
                                                              std::ranges::count_if(systems, fails),
                                                              systems.size(), failed - systems.begin() + 1);
  throw Error(fmt::format("{}: {}{}", settings.matrix.string(), which, linalg::explain(*failed, 1)));
}

template <class T>
int solve_in(const SolveSettings& settings, const Inputs& inputs, Console& console) {
  const Execution& execution = console.execution();
  const io::MatrixFile& file = inputs.matrix;
  const Shape& shape = file.shape();
  const Array<T> values = file.is_sparse() ? file.entries<T>() : file.dense<T>();
  const auto a =
      file.is_sparse()
          ? linalg::Matrix<T>(linalg::Csr<T>{shape, file.row_starts(), file.columns(), values}, execution)
          : linalg::Matrix<T>(values.view(), execution);

  Array<T> b = inputs.b ? inputs.b->dense<T>() : Array<T>(Shape(shape.begin(), shape.end() - 1));
  if (!inputs.b) {
    const T one = 1;
    a.multiply({&one, b.shape(), Shape(b.shape().size(), 0), Device::cpu()}, b, execution);
  }
  const Array<T> guess = inputs.guess ? inputs.guess->dense<T>() : Array<T>();
  linalg::Problem<T> problem{.b = as_vectors(b, shape)};
  if (inputs.guess) problem.guess = as_vectors(guess, shape);
  Array<T> x(problem.b.shape);
  const linalg::Report report = a.solve(problem, x, settings.solve, execution);
  write_results(settings, report, std::as_const(x).view(), execution);
  return conclude(settings, inputs, report, a.device(), console);
}

std::vector<io::Path> with(std::vector<io::Path> paths, std::initializer_list<std::optional<io::Path>> more) {
  for (const auto& path : more) {
    if (path) paths.push_back(*path);
  }
  return paths;
}

int run(const SolveSettings& settings) {
  Console console(settings.run);
  const auto read_vectors = [&](const std::optional<io::Path>& path) -> std::optional<io::MatrixFile> {
    if (!path) return std::nullopt;
    return io::MatrixFile(*path, {.csv = settings.csv, .is_matrix = false}, console.execution());
  };
  const Inputs inputs{.matrix = io::MatrixFile(settings.matrix, {.csv = settings.csv}, console.execution()),
                      .b = read_vectors(settings.b),
                      .guess = read_vectors(settings.guess)};
  io::check_outputs(with(settings.outputs, {settings.plot, settings.history}),
                    with({settings.matrix}, {settings.b, settings.guess}));
  if (const Shape& shape = inputs.matrix.shape();
      shape.size() < 2 || shape.back() != shape[shape.size() - 2]) {
    throw FileError(fmt::format("{}: has shape {}; expected a square matrix", settings.matrix.string(),
                                to_string(shape)));
  }
  const bool is_complex = inputs.matrix.is_complex() || (inputs.b && inputs.b->is_complex()) ||
                          (inputs.guess && inputs.guess->is_complex());
  if (settings.double_precision.value_or(inputs.matrix.is_double() || (inputs.b && inputs.b->is_double()))) {
    return is_complex ? solve_in<std::complex<double>>(settings, inputs, console)
                      : solve_in<double>(settings, inputs, console);
  }
  return is_complex ? solve_in<Complex64>(settings, inputs, console)
                    : solve_in<float>(settings, inputs, console);
}

}  // namespace

Command solve_command() {
  const auto settings = std::make_shared<SolveSettings>();
  return {.name = "solve",
          .summary = "Solve Ax = b by conjugate gradients or Jacobi's method",
          .examples =
              "  lanewise solve stiffness.mtx load.csv -o x.npy --plot history.svg\n"
              "  lanewise solve A.npy b.npy --method jacobi --weight 0.67 --tol 1e-6",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
