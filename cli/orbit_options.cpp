#include "orbit_options.hpp"

#include <algorithm>
#include <map>

namespace lanewise::cli {
namespace {

double parse_gravity(const std::string& text) {
  constexpr double year = 365.25;
  if (text == "au-day") return orbits::gravity_au_day;
  return text == "au-year" ? orbits::gravity_au_day * year * year : parse_number(text, 0.0);
}

bool has_any(const io::Path& path, std::span<const std::string_view> extensions) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::contains(extensions, extension);
}

}  // namespace

double parse_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value))
    throw InvalidArgument(fmt::format("found '{}'; expected a number", text));
  return value;
}

std::vector<std::string_view> comma_list(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t first = 0; first <= text.size(); first += words.back().size() + 1)
    words.push_back(text.substr(first, text.find(',', first) - first));
  return words;
}

bool has_extension(const io::Path& path, std::initializer_list<std::string_view> extensions) {
  return has_any(path, extensions);
}

Setter add_path(std::vector<io::Path>& target, std::vector<std::string_view> extensions) {
  return [&target, extensions = std::move(extensions)](const std::string& name) {
    std::string known;
    for (const std::string_view extension : extensions) known += fmt::format(" {}", extension);
    if (!has_any(name, extensions))
      throw InvalidArgument(
          fmt::format("{}: cannot write this kind of file; expected one of{}", name, known));
    target.emplace_back(name);
  };
}

Options OrbitInput::options() {
  return {
      {"INPUT", "FILE",
       "States or elements: a table, .npy, .npz, Swarm-NG, TTVFast, a catalogue or a run [the example]",
       [&](const std::string& name) { path = name; }},
      {"--frame", "FRAME", "Of elements: jacobi, jacobi-wh, astrocentric or barycentric",
       [&](const std::string& name) {
         if (name != "cartesian") orbits::parse_frame(name);
         read.frame = name;
       }},
      {"--angles", "deg|rad", "The unit of angles whose columns name none",
       [&](const std::string& name) { read.angles = orbits::parse_angle_unit(name); }},
      {"-G,--gravity", "G", "A number, or au-day or au-year for solar masses [the file's, or 1]",
       [&](const std::string& text) { read.gravity = parse_gravity(text); }},
      {"--epoch", "T", "The time of the input [the file's, or 0]",
       [&](const std::string& text) { read.time = parse_real(text); }},
      decimal_option(read.csv.decimal_mark),
      {"--host", "NAME", "Catalogue: a star to take; may be repeated [all]",
       [&](const std::string& name) { read.hosts.push_back(name); }, Count::any},
      {"--copies", "N", "Catalogue: draws of each star's phases [1]", set_number(read.copies, Index{1})},
      {"--seed", "N", "Catalogue: seed of the phases [0]", set_number(read.seed, std::uint64_t{0})},
      {"--star-mass", "M", "Catalogue: solar masses of a star that has no mass there [1]",
       set_number(read.star_mass, 0.0)},
  };
}

std::vector<io::Path> OrbitInput::paths() const {
  return path ? std::vector{*path} : std::vector<io::Path>{};
}

orbits::Systems OrbitInput::load(const Execution& execution) const {
  if (path) return orbits::read_systems(*path, read, execution);
  if (read.gravity || read.time || !read.hosts.empty() || read.copies != 1)
    throw InvalidArgument("-G, --epoch, --host and --copies describe a file; give one");
  return {.ensemble = orbits::example_system(),
          .notes = {"no input was given, so this is the example: two planets near 2:1, in AU and days"}};
}

Options OrbitIntegration::options() {
  orbits::Stops& stops = settings.stops;
  Options all{
      {"--until", "T", "The time to reach, forwards or backwards",
       [&](const std::string& text) { until = parse_real(text); }},
      {"--orbits", "N", "Or the count of each system's shortest period to run for",
       set_positive(orbit_count)},
      {"--method", "METHOD",
       "wh, saba, hermite or hermite-adaptive [wh; for a list of transits with no --step, saba]",
       [&](const std::string& name) {
         settings.method = orbits::parse_method(name);
         names_method = true;
       }},
      {"--step", "DT", "The step, or the longest adaptive one [from the fastest pericentre passage]",
       [&](const std::string& text) { settings.step = {parse_number(text, 0.0)}; }},
      {"--step-factor", "F",
       fmt::format("The adaptive step over the shortest time scale [{}]", settings.step_factor),
       set_number(settings.step_factor, 0.0)},
      {"--corrector", "ORDER", fmt::format("Of wh: 0, or odd from 3 to 11 [{}]", settings.corrector),
       set_number(settings.corrector, 0)},
      {"--speed-of-light", "C", "Adds relativistic precession; 173.1446 in AU a day",
       set_positive(settings.speed_of_light)},
      {"--min-distance", "D", "Stop when two bodies come this close", set_positive(stops.min_distance)},
      {"--hill-radii", "K", "Stop when two planets come within K mutual Hill radii",
       set_positive(stops.hill_radii)},
      {"--max-distance", "D", "Stop when a planet gets this far from its star",
       set_positive(stops.max_distance)},
      {"--escape-distance", "D", "Stop when a planet beyond this is unbound and receding",
       set_positive(stops.escape_distance)},
      {"--orbit-crossing", "", "Stop when two orbits cross", set_flag(stops.orbit_crossing)},
      {"--no-collisions", "", "Go on when bodies with radii touch", set_flag(stops.collisions, false)},
      {"--energy-tolerance", "E",
       fmt::format("A larger relative error is unreliable [{}]", settings.energy_tolerance),
       set_number(settings.energy_tolerance, 0.0)},
      {"--megno", "", "Compute MEGNO", set_flag(settings.megno)},
  };
  for (Option& option : all) {
    option.set = [this, set = option.set](const std::string& text) {
      is_described = true;
      set(text);
    };
  }
  return all;
}

void OrbitIntegration::check(bool needed) const {
  if (until && orbit_count) throw InvalidArgument("give --until or --orbits, not both");
  if (needed && !has_end()) throw InvalidArgument("say how long to run, with --until T or --orbits N");
}

std::vector<double> OrbitIntegration::ends(const orbits::Ensemble& ensemble, double default_orbits,
                                           const Execution& execution) const {
  return until ? std::vector{*until}
               : orbits::after_orbits(ensemble, orbit_count.value_or(default_orbits), execution);
}

void deliver_table(const std::vector<io::Path>& outputs, const Execution& execution,
                   const std::function<void(const orbits::TableSink&, const Execution&)>& source) {
  if (outputs.empty())
    orbits::print_table([&](const orbits::TableSink& sink) { source(sink, execution); }, stdout);
  for (const io::Path& path : outputs) {
    if (!has_extension(path, {".csv"})) continue;
    const DeferredInterrupts interrupts(execution);
    orbits::write_table(path, [&](const orbits::TableSink& sink) { source(sink, interrupts.execution()); });
  }
}

void deliver_plot(const std::vector<io::Path>& outputs, const Execution& execution,
                  const std::function<io::Plot()>& source) {
  std::vector<io::Document> pictures;
  for (const io::Path& path : outputs) {
    if (has_extension(path, {".svg", ".png"})) pictures.push_back(io::draw(source(), path));
  }
  io::write({}, pictures, DeferredInterrupts(execution).execution());
}

Table summary_of(const orbits::Result& result, const Execution& execution) {
  std::map<orbits::Status, Index> counts;
  for (const orbits::Status status : result.status) ++counts[status];
  Table table{{"systems", std::to_string(result.ensemble.systems)}};
  for (const auto& [status, count] : counts)
    table.emplace_back(orbits::status_name(status), std::to_string(count));
  double worst = NAN;
  for (const double error : result.energy_error) worst = std::fmax(worst, std::abs(error));
  table.emplace_back("energy error", fmt::format("at most {:.2g}", worst));
  table.emplace_back("utilisation", fmt::format("{:.1f}%", 100 * result.utilisation));
  table.emplace_back("device", describe_device(result.device, execution));
  return table;
}

std::vector<Command> orbits_commands() {
  const Command group{.name = "orbits",
                      .summary = "Integrate ensembles of planetary systems",
                      .examples =
                          "  lanewise orbits map -o map.png\n"
                          "  lanewise orbits run systems.csv --until 1e5 --hill-radii 1 -o run.h5\n"
                          "  lanewise orbits query run.h5 --event encounter",
                      .options = {},
                      .run = {}};
  return {group,
          orbits_run_command(),
          orbits_map_command(),
          orbits_transits_command(),
          orbits_query_command(),
          orbits_plot_command()};
}

}  // namespace lanewise::cli
