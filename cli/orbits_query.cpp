// The commands under `lanewise orbits` that look at a run.
#include "orbit_options.hpp"

namespace lanewise::cli {
namespace {

struct QuerySettings {
  io::Path path;
  std::vector<io::Path> outputs;
  orbits::Query query;
  std::optional<orbits::Frame> frame;
  orbits::AngleUnit angles = orbits::AngleUnit::degrees;
  bool names_elements = false;
  RunSettings run;
};

void add_systems(orbits::Query& query, const std::string& text) {
  if (text.find_first_not_of("0123456789,-") != std::string::npos) {
    query.names.push_back(text);
    return;
  }
  for (const std::string_view word : comma_list(text)) {
    const std::size_t dash = word.find('-', 1);
    query.systems.emplace_back(parse_number(word.substr(0, dash), Index{0}),
                               parse_number(word.substr(dash + 1), Index{0}));
  }
}

void set_times(orbits::Query& query, std::string_view text) {
  const std::string_view first = text.substr(0, text.find(':'));
  const std::string_view last = text.substr(text.find(':') + 1);
  if (!first.empty()) query.earliest = parse_real(first);
  if (!last.empty()) query.latest = parse_real(last);
}

Options query_options(QuerySettings& settings) {
  orbits::Query& query = settings.query;
  const Options own{
      {"RUN", "FILE", "A run file, finished or not", [&](const std::string& name) { settings.path = name; },
       Count::required},
      {"-o,--output", "FILE", ".csv [stdout]", add_path(settings.outputs, {".csv"}), Count::any},
      {"--show", "WHAT",
       "results, events, initial, final, snapshots, transits or velocities [snapshots, or final]",
       [&](const std::string& name) { query.subject = orbits::parse_subject(name); }},
      {"--system", "N[-N][,...]|NAME", "Only these systems, counted from 0; may be repeated",
       [&](const std::string& text) { add_systems(query, text); }, Count::any},
      {"--time", "T|[T]:[T]", "Only this time, or this span",
       [&](const std::string& text) { set_times(query, text); }},
      {"--body", "N[,N...]", "Only these bodies; the star is 0", set_list(query.bodies, 0)},
      {"--event", "KIND[,KIND...]",
       "Only systems that ended so: encounter, collision, ejection, finished and so on",
       [&](const std::string& text) {
         for (const std::string_view name : comma_list(text))
           query.events.push_back(orbits::parse_status(name));
       },
       Count::any},
      {"--frame", "FRAME", "Give elements in this frame: jacobi, jacobi-wh, astrocentric or barycentric",
       [&](const std::string& name) { settings.frame = orbits::parse_frame(name); }},
      {"--elements", "NAME[,NAME...]", "Which [a,e,inc,node,peri,mean_anomaly]",
       [&](const std::string& text) {
         query.elements.clear();
         for (const std::string_view name : comma_list(text)) {
           const auto [element, unit] = orbits::parse_element(name);
           query.elements.push_back(element);
           settings.angles = unit.value_or(settings.angles);
         }
         settings.names_elements = true;
       }},
      {"--angles", "deg|rad", "Their unit [deg]",
       [&](const std::string& name) { settings.angles = orbits::parse_angle_unit(name); }},
  };
  return join({own, run_options(settings.run)});
}

int query(const QuerySettings& settings) {
  Console console(settings.run);
  orbits::check_destinations(settings.outputs, {settings.path});
  orbits::Query query = settings.query;
  if (settings.frame) query.convention = {.frame = *settings.frame, .angles = settings.angles};
  Index rows = 0;
  deliver_table(
      settings.outputs, console.execution(), [&](const orbits::TableSink& sink, const Execution& how) {
        rows = 0;
        const auto counting = [&](const std::vector<orbits::Column>& block) {
          rows += std::visit([](const auto& values) { return std::ssize(values); }, block.front().values);
          sink(block);
        };
        orbits::tabulate(settings.path, query, counting, how);
      });
  console.summarise(
      {{"rows", std::to_string(rows)},
       {"run", orbits::is_finished_run(settings.path) ? "finished"
                                                      : "not finished; read as of its last checkpoint"}});
  return exit_success;
}

struct PlotSettings {
  OrbitInput input;
  std::vector<io::Path> outputs;
  orbits::PlotChoice choice;
  RunSettings run;
};

int plot(const PlotSettings& settings) {
  Console console(settings.run);
  const Execution& execution = console.execution();
  const auto& [path, read] = settings.input;
  orbits::check_destinations(settings.outputs, settings.input.paths());
  orbits::PlotChoice choice = settings.choice;
  if (read.frame && read.frame != "cartesian") choice.frame = orbits::parse_frame(*read.frame);
  orbits::Outcome outcome;
  orbits::Systems systems;
  if (path && orbits::is_run_name(*path)) {
    outcome = orbits::read_run(*path, choice.system, execution);
  } else if (systems = settings.input.load(execution); path) {
    outcome = {.result = {.ensemble = systems.ensemble}, .labels = systems.labels};
  } else {
    const std::vector<double> until = orbits::after_orbits(systems.ensemble, 150);
    const orbits::Options options{.transits = true,
                                  .snapshot_times = orbits::even_times(systems.ensemble, until, {}, 1237)};
    outcome = orbits::integrate(systems, until, options, execution);
  }
  deliver_plot(settings.outputs, execution, [&] { return orbits::plot(outcome, choice); });
  console.summarise({}, systems.notes);
  return exit_success;
}

}  // namespace

Command orbits_query_command() {
  const auto settings = std::make_shared<QuerySettings>();
  const auto check = [=] {
    if (settings->names_elements && !settings->frame) throw InvalidArgument("--elements needs --frame");
  };
  return {.name = "orbits query",
          .summary = "Print part of a run file, as states or elements",
          .examples =
              "  lanewise orbits query run.h5 --show results\n"
              "  lanewise orbits query run.h5 --system 0-9 --body 2 --time 100:200 --frame jacobi\n"
              "  lanewise orbits query run.h5 --event finished --show initial -o survivors.csv",
          .options = query_options(*settings),
          .check = check,
          .run = [=] { return query(*settings); }};
}

Command orbits_plot_command() {
  const auto settings = std::make_shared<PlotSettings>();
  const Options own{
      {"-o,--output", "FILE", ".png or .svg; may be repeated", add_path(settings->outputs, {".png", ".svg"}),
       Count::at_least_one},
      {"--show", "WHAT", "orbits, ttv, or an element against time: a, e, inc and so on [orbits]",
       [=](const std::string& name) {
         if (name != "orbits" && name != "ttv") orbits::parse_element(name);
         settings->choice.show = name;
       }},
      {"--system", "N", "Which [0]", set_number(settings->choice.system, Index{0})},
      {"--body", "N[,N...]", "Which planets [all]", set_list(settings->choice.bodies, 1)},
  };
  return {.name = "orbits plot",
          .summary = "Draw a system's orbits, elements or transit-timing variations",
          .examples =
              "  lanewise orbits plot -o orbits.png\n"
              "  lanewise orbits plot run.h5 --system 12 --show e -o eccentricity.svg\n"
              "  lanewise orbits plot run.h5 --show ttv -o ttv.png",
          .options = join({settings->input.options(), own, run_options(settings->run)}),
          .run = [=] { return plot(*settings); }};
}

}  // namespace lanewise::cli
