// The commands under `lanewise orbits` that integrate.
#include <algorithm>

#include "lanewise/shared_orbits.hpp"
#include "launch.hpp"
#include "orbit_options.hpp"

namespace lanewise::cli {
namespace {

struct OrbitsRunSettings {
  OrbitInput input;
  OrbitIntegration integration;
  std::vector<io::Path> outputs;
  RunSettings run;

  [[nodiscard]] Options options(const Options& own) {
    return join({input.options(), own, integration.options(), run_options(run)});
  }
};

struct RunCommandSettings : OrbitsRunSettings {
  std::vector<io::Path> final_states;
  std::optional<Index> snapshots;
  std::optional<double> snapshot_interval;
  std::optional<double> checkpoint_seconds;
  bool resume = false;

  [[nodiscard]] bool resumes_input() const {
    return resume && input.path && orbits::is_run_name(*input.path) && !integration.has_end();
  }
};

/// Numbers between commas, or a table's first column.
Setter set_times(std::vector<double>& times) {
  return [&times](const std::string& text) {
    if (std::error_code ignored; std::filesystem::exists(text, ignored)) {
      times = io::CsvTable(text).numbers(0);
      return;
    }
    for (const std::string_view word : comma_list(text)) times.push_back(parse_real(word));
  };
}

Options run_options_for(RunCommandSettings& settings) {
  orbits::Options& options = settings.integration.settings;
  return settings.options({
      {"-o,--output", "FILE",
       ".h5 run file, .csv of results, or final states as .txt or .npy [results on stdout]",
       add_path(settings.outputs, {".h5", ".hdf5", ".csv", ".txt", ".npy"}), Count::any},
      {"--final", "FILE", "Write the final states: .csv, .npy or Swarm-NG's .txt",
       add_path(settings.final_states, {".csv", ".npy", ".txt"}), Count::any},
      {"--snapshots", "N", "Record the start, and N times evenly spaced to the end",
       set_number(settings.snapshots, Index{1})},
      {"--snapshot-every", "DT", "Or record at this interval", set_positive(settings.snapshot_interval)},
      {"--snapshot-times", "T[,T...]|FILE", "Or record at these times", set_times(options.snapshot_times)},
      {"--transits", "", "Record transits", set_flag(options.transits)},
      {"--rv-times", "T[,T...]|FILE", "Record the star's radial velocity at these times",
       set_times(options.radial_velocity_times)},
      {"--checkpoint", "SECONDS", "Between checkpoints [1, or more if they are slow]",
       set_number(settings.checkpoint_seconds, 0.0)},
      {"--resume", "", "Finish the run that INPUT holds; with -o, keep a run that is finished",
       set_flag(settings.resume)},
  });
}

void check_run(const RunCommandSettings& settings) {
  const orbits::Options& options = settings.integration.settings;
  const auto run_files = std::ranges::count_if(settings.outputs, orbits::is_run_name);
  const int schedules = (settings.snapshots ? 1 : 0) + (settings.snapshot_interval ? 1 : 0) +
                        (options.snapshot_times.empty() ? 0 : 1);
  const bool records = schedules > 0 || options.transits || !options.radial_velocity_times.empty();
  if (settings.resumes_input()) {
    if (run_files > 0 || records || settings.integration.is_described)
      throw InvalidArgument("a run is resumed in its own file, with its own settings");
    return;
  }
  settings.integration.check(settings.input.path.has_value());
  if (schedules > 1) throw InvalidArgument("give one of --snapshots, --snapshot-every and --snapshot-times");
  if (run_files > 1) throw InvalidArgument("give one run file");
  if (run_files == 0 && (records || settings.resume || settings.checkpoint_seconds))
    throw InvalidArgument(
        "snapshots, transits, velocities and checkpoints go to a run file; give -o FILE.h5");
}

/// Ctrl-C and a scheduler's SIGTERM end the program once the run has saved a checkpoint.
orbits::Outcome record(const Execution& execution,
                       const std::function<orbits::Outcome(const Execution&)>& work) {
  const DeferredInterrupts interrupts(execution);
  Execution watched = execution;
  watched.progress = [&](const Progress& progress) {
    interrupts.execution().progress(progress);
    if (execution.progress) execution.progress(progress);
  };
  return work(watched);
}

int run(const RunCommandSettings& settings) {
  if (!ranks().leads()) {
    orbits::assist(ranks(), DeferredInterrupts(settings.run.execution).execution());
    return exit_success;
  }
  Console console(settings.run);
  const Execution& execution = console.execution();
  std::vector<io::Path> all = settings.outputs;
  all.insert(all.end(), settings.final_states.begin(), settings.final_states.end());
  orbits::check_destinations(all, settings.input.paths());
  std::vector<io::Path> states = settings.final_states;
  std::ranges::copy_if(settings.outputs, std::back_inserter(states),
                       [](const io::Path& path) { return has_extension(path, {".txt", ".npy"}); });

  orbits::Recording recording{
      .path = {}, .checkpoint_seconds = settings.checkpoint_seconds, .keep_finished = settings.resume};
  orbits::Outcome outcome;
  std::vector<std::string> notes;
  if (settings.resumes_input()) {
    recording.path = settings.input.paths().front();
    outcome = record(execution,
                     [&](const Execution& watched) { return orbits::resume(ranks(), recording, watched); });
  } else {
    const orbits::Systems systems = settings.input.load(execution);
    notes = systems.notes;
    for (const io::Path& path : states) orbits::check_systems_name(path, systems.ensemble);
    const std::vector<double> until = settings.integration.ends(systems.ensemble, 1000, execution);
    orbits::Options options = settings.integration.settings;
    if (settings.snapshots || settings.snapshot_interval) {
      options.snapshot_times = orbits::even_times(systems.ensemble, until, settings.snapshot_interval,
                                                  settings.snapshots.value_or(0));
    }
    if (const auto file = std::ranges::find_if(settings.outputs, orbits::is_run_name);
        file != settings.outputs.end()) {
      recording.path = *file;
      outcome = record(execution, [&](const Execution& watched) {
        return orbits::integrate(ranks(), systems, until, options, recording, watched);
      });
    } else {
      outcome = orbits::integrate(ranks(), systems, until, options, std::nullopt, execution);
    }
  }
  deliver_table(settings.outputs, execution, [&](const orbits::TableSink& sink, const Execution& how) {
    orbits::tabulate(outcome, {.subject = orbits::Subject::results}, sink, how);
  });
  Table summary = summary_of(outcome.result, execution);
  add_ranks(summary);
  const orbits::Systems last{.ensemble = std::move(outcome.result.ensemble),
                             .labels = std::move(outcome.labels)};
  for (const io::Path& path : states)
    orbits::write_systems(path, last, DeferredInterrupts(execution).execution());
  console.summarise(summary, notes);
  return exit_success;
}

struct MapSettings : OrbitsRunSettings {
  orbits::MapOptions map;
  int axes_given = 0;
};

int draw_map(const MapSettings& settings) {
  Console console(settings.run);
  const Execution& execution = console.execution();
  orbits::check_destinations(settings.outputs, settings.input.paths());
  const orbits::Systems systems = settings.input.load(execution);
  orbits::MapOptions options = settings.map;
  options.until = settings.integration.until;
  options.orbits = settings.integration.orbit_count.value_or(options.orbits);
  if (const auto& frame = settings.input.read.frame; frame && frame != "cartesian")
    options.frame = orbits::parse_frame(*frame);
  const auto map = orbits::stability_map(systems.ensemble, options, settings.integration.settings, execution);
  deliver_table(settings.outputs, execution,
                [&](const orbits::TableSink& sink, const Execution&) { orbits::tabulate(map, sink); });
  deliver_plot(settings.outputs, execution, [&] { return orbits::plot(map); });
  console.summarise(summary_of(map.result, execution), systems.notes);
  return exit_success;
}

struct TransitSettings : OrbitsRunSettings {
  std::vector<io::Path> observed_transits;
  std::vector<io::Path> observed_velocities;
  double velocity_scale = 1;
  bool free_offset = false;

  [[nodiscard]] bool fits() const { return !observed_transits.empty() || !observed_velocities.empty(); }
};

orbits::Observations read_observations(const TransitSettings& settings) {
  orbits::Observations observations{.free_velocity_offset = settings.free_offset};
  const io::CsvOptions& csv = settings.input.read.csv;
  for (const io::Path& path : settings.observed_transits)
    std::ranges::copy(orbits::read_transit_times(path, csv), std::back_inserter(observations.transits));
  for (const io::Path& path : settings.observed_velocities) {
    for (const auto& [time, velocity, sigma] : orbits::read_radial_velocities(path, csv))
      observations.radial_velocities.push_back(
          {time, velocity * settings.velocity_scale, sigma * settings.velocity_scale});
  }
  return observations;
}

int find_transits(const TransitSettings& settings) {
  Console console(settings.run);
  const Execution& execution = console.execution();
  for (const auto& inputs :
       {settings.input.paths(), settings.observed_transits, settings.observed_velocities})
    orbits::check_destinations(settings.outputs, inputs);
  const orbits::Systems systems = settings.input.load(execution);
  orbits::Options options = settings.integration.settings;
  // Listed times are read to the last digit, whereas a fit's are compared with far coarser observations.
  if (!settings.fits() && !settings.integration.names_method && options.step.empty())
    options.method = orbits::Method::saba;
  options.transits = !settings.fits() || std::ranges::any_of(settings.outputs, [](const io::Path& path) {
    return !has_extension(path, {".csv"});
  });
  const orbits::Observations observations = read_observations(settings);
  const orbits::Outcome outcome =
      settings.fits()
          ? orbits::fit(systems, observations, options, execution)
          : orbits::integrate(systems, settings.integration.ends(systems.ensemble, 150, execution), options,
                              execution);
  deliver_plot(settings.outputs, execution, [&] { return orbits::plot(outcome, {.show = "ttv"}); });
  deliver_table(settings.outputs, execution, [&](const orbits::TableSink& sink, const Execution& how) {
    orbits::tabulate(outcome,
                     {.subject = settings.fits() ? orbits::Subject::results : orbits::Subject::transits},
                     sink, how);
  });
  Table summary = summary_of(outcome.result, execution);
  if (const std::vector<double>& chi_square = outcome.result.chi_square; settings.fits()) {
    const auto best = std::ranges::min_element(chi_square);
    summary.emplace_back("best chi-square",
                         fmt::format("{:.6g} for {} observations, by system {}", *best,
                                     observations.transits.size() + observations.radial_velocities.size(),
                                     best - chi_square.begin()));
  } else {
    summary.emplace_back("transits", std::to_string(outcome.result.records.transits.size()));
  }
  console.summarise(summary, systems.notes);
  return exit_success;
}

}  // namespace

Command orbits_run_command() {
  const auto settings = std::make_shared<RunCommandSettings>();
  return {
      .name = "orbits run",
      .summary = "Integrate each system, and say when and why it stopped",
      .examples =
          "  lanewise orbits run --snapshots 500 --transits -o run.h5\n"
          "  lanewise orbits run systems.csv --frame jacobi --orbits 1e6 --hill-radii 1 --megno -o run.h5\n"
          "  lanewise orbits run run.h5 --resume\n"
          "  lanewise orbits run swarm.txt --until 100 --method hermite --step 0.001 -o final.txt",
      .options = run_options_for(*settings),
      .check = [=] { check_run(*settings); },
      .run = [=] { return run(*settings); }};
}

Command orbits_map_command() {
  const auto settings = std::make_shared<MapSettings>();
  const auto set_axis = [=](orbits::MapAxis& axis) {
    return [=, &axis](const std::string& text) {
      axis = orbits::parse_map_axis(text);
      ++settings->axes_given;
    };
  };
  const auto check = [=] {
    settings->integration.check(false);
    if (settings->input.path && settings->axes_given < 2)
      throw InvalidArgument("name the two axes, as in --x a2=1.2:2.5 --y e2=0:0.5");
  };
  return {
      .name = "orbits map",
      .summary = "Map stability over two elements; by default, for 1000 orbits",
      .examples =
          "  lanewise orbits map -o map.png\n"
          "  lanewise orbits map system.csv --frame jacobi --x a2=1.2:2.5:300 --y e2=0:0.5:200 -o map.png\n"
          "  lanewise orbits map --x mass2=0:0.01 --y inc2_deg=90:180 --indicator survival -o map.svg",
      .options = settings->options({
          {"-o,--output", "FILE", ".png, .svg or .csv; may be repeated [CSV on stdout]",
           add_path(settings->outputs, {".png", ".svg", ".csv"}), Count::any},
          {"-x,--x", "AXIS", "An element with its body, ends and count: a2=1.2:2.5[:100]",
           set_axis(settings->map.x)},
          {"-y,--y", "AXIS", "Likewise", set_axis(settings->map.y)},
          {"--indicator", "megno|survival", "What the colours show [megno]",
           [=](const std::string& name) { settings->map.indicator = orbits::parse_indicator(name); }},
          {"--system", "N", "The input's system to vary [0]", set_number(settings->map.system, Index{0})},
      }),
      .check = check,
      .run = [=] { return draw_map(*settings); }};
}

Command orbits_transits_command() {
  const auto settings = std::make_shared<TransitSettings>();
  const auto check = [=] {
    settings->integration.check(settings->input.path && !settings->fits());
    if (settings->fits() && settings->integration.has_end())
      throw InvalidArgument("the observations set the span of the run; leave out --until and --orbits");
  };
  return {
      .name = "orbits transits",
      .summary = "List transit times, or give each system's chi-square against observations",
      .examples =
          "  lanewise orbits transits -o ttv.png\n"
          "  lanewise orbits transits KOI142.in --frame jacobi --epoch -1045 --until 1700 -o times.csv\n"
          "  lanewise orbits transits candidates.csv -G au-day --observed times.csv --rv velocities.csv",
      .options = settings->options({
          {"-o,--output", "FILE",
           ".csv, or the first system's timing variations as .png or .svg [CSV on stdout]",
           add_path(settings->outputs, {".csv", ".png", ".svg"}), Count::any},
          {"--observed", "FILE", "Observed transits: body, time, sigma",
           [=](const std::string& name) { settings->observed_transits.emplace_back(name); }, Count::any},
          {"--rv", "FILE", "Observed radial velocities: time, velocity, sigma",
           [=](const std::string& name) { settings->observed_velocities.emplace_back(name); }, Count::any},
          {"--rv-scale", "F", "Takes those to the systems' units: 5.77548e-7 from m/s to AU a day [1]",
           set_number(settings->velocity_scale, 0.0)},
          {"--rv-offset", "", "Add to the velocities the constant that fits best",
           set_flag(settings->free_offset)},
      }),
      .check = check,
      .run = [=] { return find_transits(*settings); }};
}

}  // namespace lanewise::cli
