#include <algorithm>
#include <cerrno>
#include <system_error>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/root_files.hpp"

namespace lanewise::cli {
namespace {

struct RootSettings {
  std::string expression;
  std::string variable = "x";
  io::RootInputs inputs;
  std::vector<io::Path> outputs;
  std::optional<bool> by_multisection;
  RootOptions search;
  bool all = false;
  std::optional<Index> pieces;
  std::optional<bool> double_precision;
  RunSettings run;

  [[nodiscard]] bool asks_for_multisection() const {
    return all || pieces || by_multisection.value_or(false);
  }
  [[nodiscard]] bool asks_for_chandrupatla() const {
    return !by_multisection.value_or(true) || search.xtol > 0 || search.rtol > 0 || search.ftol > 0 ||
           search.max_iterations != RootOptions{}.max_iterations;
  }
};

Setter set_named(std::map<std::string, std::string>& target) {
  return [&target](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos ||
        !target.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      throw InvalidArgument(fmt::format("found '{}'; expected NAME=VALUE, once for each name", text));
    }
  };
}

Options options_for(RootSettings& settings) {
  const Options own{
      {"EXPRESSION", "TEXT", "Such as 'x - e*sin(x) - M'; every name but x and pi is a parameter",
       [&](const std::string& text) { settings.expression = text.substr(text.starts_with(" -") ? 1 : 0); },
       Count::required},
      {"--in", "A B", "The bracket's ends: numbers, or expressions in the parameters",
       [&](const std::string& text) { settings.inputs.ends.emplace_back(text, ""); }, Count::required},
      {"--param", "NAME=VALUE", "A number or a .npy file; may be repeated", set_named(settings.inputs.values),
       Count::any},
      {"--params", "FILE", "A table with a column for each other parameter, and a row for each problem",
       [&](const std::string& name) { settings.inputs.table = name; }},
      {"--column", "NAME=COLUMN", "A parameter's column, by another name or by number from 1",
       set_named(settings.inputs.columns), Count::any},
      decimal_option(settings.inputs.csv.decimal_mark),
      {"--variable", "NAME", "The unknown [x]", [&](const std::string& name) { settings.variable = name; }},
      {"-o,--output", "FILE", ".csv, or .npy for x alone; may be repeated [stdout]",
       add_output(settings.outputs), Count::any},
      {"--method", "METHOD", "multisection or chandrupatla [the first for one problem with no tolerance]",
       [&](const std::string& name) {
         if (name != "multisection" && name != "chandrupatla") {
           throw InvalidArgument(fmt::format("found '{}'; expected multisection or chandrupatla", name));
         }
         settings.by_multisection = name == "multisection";
       }},
      {"--all", "", "List every root, and not only the leftmost", set_flag(settings.all)},
      {"--pieces", "N", fmt::format("Of multisection's first pass [{}]", MultisectionOptions{}.pieces),
       set_number(settings.pieces, Index{1})},
      {"--xtol", "T", "Stop at a bracket this narrow [full precision]",
       set_number(settings.search.xtol, 0.0)},
      {"--rtol", "T", "Likewise, relative to |x|", set_number(settings.search.rtol, 0.0)},
      {"--ftol", "T", "Stop where |f| is this small [0]", set_number(settings.search.ftol, 0.0)},
      {"--iterations", "N", fmt::format("The most for one problem [{}]", RootOptions{}.max_iterations),
       set_number(settings.search.max_iterations, 0)},
      precision_option(settings.double_precision),
  };
  return join({own, run_options(settings.run)});
}

void check(const RootSettings& settings) {
  if (settings.asks_for_multisection() && !settings.by_multisection.value_or(true)) {
    throw InvalidArgument("--all and --pieces need --method multisection");
  }
  if (!settings.inputs.columns.empty() && !settings.inputs.table)
    throw InvalidArgument("--column needs --params");
}

std::string_view explain(RootStatus status) {
  constexpr std::array reasons{"it converged",
                               "no sign change was found",
                               "the function gave NaN",
                               "the sign changes at a pole, which is no root",
                               "an end of the bracket is not finite",
                               "the iteration limit was reached"};
  return reasons.at(static_cast<std::size_t>(status));
}

/// `printed` goes to stdout if no file is named.
template <class T>
void deliver(const RootSettings& settings, const Console& console, const View<const T>& x,
             const std::string& csv, std::string_view printed) {
  std::vector<io::Output> arrays;
  std::vector<io::Document> tables;
  for (const io::Path& path : settings.outputs) {
    if (io::is_csv_name(path)) {
      tables.push_back({path, csv});
    } else {
      arrays.push_back({path, x});
    }
  }
  io::write(arrays, tables, DeferredInterrupts(console.execution()).execution());
  if (!settings.outputs.empty()) return;
  if (std::fwrite(printed.data(), 1, printed.size(), stdout) != printed.size() || std::fflush(stdout) != 0) {
    throw FileError("cannot print the result: " + std::generic_category().message(errno));
  }
}

template <class T>
int run_multisection(const RootSettings& settings, Console& console, const Expression& f,
                     const io::RootProblems<T>& problems) {
  if (problems.a.size() != 1 || problems.b.size() != 1) {
    throw InvalidArgument("the bracket has many values; multisection solves one problem");
  }
  const MultisectionOptions options{.pieces = settings.pieces.value_or(MultisectionOptions{}.pieces),
                                    .all = settings.all};
  const SignChanges<T> found = multisect<T>(f, *problems.a.data(), *problems.b.data(), problems.parameters,
                                            options, console.execution());
  const std::string first_pole = found.poles.empty() ? "" : fmt::format("{}", found.poles.front());
  if (found.roots.empty()) {
    throw Error(
        fmt::format("no root: {}{}{}", explain(found.status), first_pole.empty() ? "" : ": ", first_pole));
  }
  std::string lines;
  for (const T root : found.roots) lines += fmt::format("{}\n", root);
  deliver<T>(settings, console, {found.roots.data(), {std::ssize(found.roots)}}, "x\n" + lines, lines);

  std::vector<std::string> notes;
  if (!found.poles.empty()) {
    notes.push_back(fmt::format("left out {} pole(s), the first at {}", found.poles.size(), first_pole));
  }
  if (found.saw_nan)
    notes.emplace_back("the function gave NaN at some points, beside which roots are not seen");
  console.summarise({{"method", fmt::format("multisection, from {} pieces", options.pieces)},
                     {"roots", std::to_string(found.roots.size())},
                     {"evaluations", std::to_string(found.evaluations)},
                     {"device", describe_device(found.device, console.execution())}},
                    notes);
  return exit_success;
}

template <class T>
int run_chandrupatla(const RootSettings& settings, Console& console, const Expression& f,
                     const io::RootProblems<T>& problems) {
  const Roots<T> found =
      find_root<T>(f, problems.a, problems.b, problems.parameters, settings.search, console.execution());
  const Index count = found.x.size();
  const RootStatus* const statuses = found.status.data();
  const Index failure = std::find_if(statuses, statuses + count,
                                     [](RootStatus status) { return status != RootStatus::converged; }) -
                        statuses;
  const bool is_single = found.x.shape().empty();
  if (is_single && failure == 0) throw Error(fmt::format("no root: {}", explain(*statuses)));

  const bool needs_csv = settings.outputs.empty() || std::ranges::any_of(settings.outputs, io::is_csv_name);
  const std::string csv = needs_csv ? io::roots_csv(found) : "";
  const std::string number = is_single ? fmt::format("{}\n", *found.x.data()) : "";
  deliver<T>(settings, console, found.x.view(), csv, is_single ? number : csv);
  console.summarise({{"method", "Chandrupatla"},
                     {"roots", fmt::format("{} of {}", found.converged, count)},
                     {"evaluations", std::to_string(found.utilisation.busy)},
                     {"lane utilisation", fmt::format("{:.1f}%", 100 * found.utilisation.share())},
                     {"device", describe_device(found.device, console.execution())}});
  if (failure == count) return exit_success;
  const std::string place = std::ssize(problems.lines) == count
                                ? fmt::format("on line {} of the table", problems.lines[failure])
                                : fmt::format("at index {}", failure);
  throw Error(fmt::format("{} of {} problems have no root; for the first, {}, {}", count - found.converged,
                          count, place, explain(statuses[failure])));
}

template <class T>
int run_in(const RootSettings& settings, Console& console, const Expression& f) {
  const auto problems = io::read_root_problems<T>(f, settings.inputs);
  const bool is_single = settings.inputs.files().empty();
  if (settings.asks_for_multisection() || (is_single && !settings.asks_for_chandrupatla())) {
    return run_multisection(settings, console, f, problems);
  }
  return run_chandrupatla(settings, console, f, problems);
}

int run(const RootSettings& settings) {
  Console console(settings.run);
  const Expression f(settings.expression, settings.variable);
  const std::vector<io::Path> files = settings.inputs.files();
  io::check_outputs(settings.outputs, files);
  const bool holds_double =
      files.empty() || settings.inputs.table || std::ranges::any_of(files, io::holds_double_precision);
  return settings.double_precision.value_or(holds_double) ? run_in<double>(settings, console, f)
                                                          : run_in<float>(settings, console, f);
}

}  // namespace

Command root_command() {
  const auto settings = std::make_shared<RootSettings>();
  return {.name = "root",
          .summary = "Find where an expression is zero, for one problem or millions",
          .examples =
              "  lanewise root 'x^2 - 0.5' --in 0 1\n"
              "  lanewise root 'tan(x) - k*x' --in 0 20 --param k=2 --all\n"
              "  lanewise root 'x - e*sin(x) - M' --in M-1 M+1 --params orbits.csv -o anomalies.csv",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
