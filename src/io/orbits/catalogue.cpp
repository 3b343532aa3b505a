// Downloads from the NASA Exoplanet Archive. One rule covers their gaps: a value that is blank or impossible
// gets its default, a planet with no orbit's size is left out, and a note names the row.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/orbits/readers.hpp"

namespace lanewise::orbits::files {
namespace {

using std::numbers::pi;

// The IAU's nominal values, in solar masses and astronomical units.
constexpr double earth_mass = 3.986004e14 / 1.3271244e20;
constexpr double jupiter_mass = 1.2668653e17 / 1.3271244e20;
constexpr double metre = 1 / 1.495978707e11;
constexpr double earth_radius = 6.3781e6 * metre;
constexpr double jupiter_radius = 7.1492e7 * metre;
constexpr double sun_radius = 6.957e8 * metre;

struct Planet {
  std::string name;
  double mass;
  double radius;
  double period;
  double e;
};

struct Host {
  std::string name;
  std::vector<Index> rows{};
  double mass = 0;
  double radius = 0;
  std::vector<Planet> planets{};
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

class Catalogue {
 public:
  Catalogue(const io::CsvTable& table, const ReadOptions& options, std::vector<std::string>& notes)
      : table_(&table), options_(&options), notes_(&notes) {}

  /// Those that are asked for and have a planet left.
  [[nodiscard]] std::vector<Host> hosts() const {
    const std::vector<double> is_default = quantity({{"default_flag", 1}});
    const std::vector<std::string>& wanted = options_->hosts;
    std::vector<Host> hosts;
    std::map<std::string_view, std::size_t> known;
    for (Index row = 0; row < table_->rows(); ++row) {
      const std::string_view name = table_->text(row, host_);
      if (is_default[row] == 0 || (!wanted.empty() && !std::ranges::contains(wanted, name))) continue;
      if (name.empty()) {
        note(row, "it has no host, and is left out");
        continue;
      }
      const auto [entry, is_new] = known.try_emplace(name, hosts.size());
      if (is_new) hosts.push_back({.name = std::string(name)});
      hosts[entry->second].rows.push_back(row);
    }
    for (const std::string& name : wanted) require(known.contains(name), "no row has the host '{}'", name);
    for (Host& host : hosts) {
      weigh_star(host);
      for (const Index row : host.rows) add_planet(host, row);
      std::ranges::sort(host.planets, {},
                        [](const Planet& planet) { return std::tie(planet.period, planet.name); });
    }
    std::erase_if(hosts, [](const Host& host) { return host.planets.empty(); });
    return hosts;
  }

 private:
  /// From the first of these columns that is not blank, times its unit; or NaN.
  [[nodiscard]] std::vector<double> quantity(
      std::initializer_list<std::pair<std::string_view, double>> columns) const {
    std::vector<double> values(table_->rows(), NAN);
    for (const auto& [name, unit] : columns) {
      const auto column = table_->find(name);
      if (!column) continue;
      for (Index row = 0; const double cell : table_->numbers(*column, NAN)) {
        if (std::isnan(values[row])) values[row] = cell * unit;
        ++row;
      }
    }
    return values;
  }

  [[nodiscard]] std::string planet_name(Index row) const {
    if (name_) return std::string(table_->text(row, *name_));
    return fmt::format("{} {}", table_->text(row, host_),
                       letter_ ? std::string(table_->text(row, *letter_)) : std::to_string(row + 1));
  }

  void note(Index row, std::string_view what) const {
    notes_->push_back(fmt::format("line {}, {}: {}", table_->line(row), printable(planet_name(row)), what));
  }

  double or_default(Index row, std::string_view name, double value, bool possible, double fallback) const {
    if (possible) return value;
    note(row, fmt::format("{} is {}; {:.6g} is used", name,
                          std::isnan(value) ? "blank" : fmt::format("{:.6g}", value), fallback));
    return fallback;
  }

  void weigh_star(Host& host) const {
    const auto typical = [&](const std::vector<double>& column, double fallback) {
      std::vector<double> values;
      for (const Index row : host.rows) {
        if (column[row] > 0) values.push_back(column[row]);
      }
      return values.empty() ? fallback : median(values);
    };
    host.mass = typical(star_mass_, options_->star_mass);
    host.radius = typical(star_radius_, 0);
    for (const Index row : host.rows)
      or_default(row, "the star's mass", star_mass_[row], star_mass_[row] == host.mass, host.mass);
  }

  void add_planet(Host& host, Index row) const {
    const std::string name = planet_name(row);
    const bool is_repeated = std::ranges::contains(host.planets, name, &Planet::name);
    const bool has_size = period_[row] > 0 || axis_[row] > 0;
    if (is_repeated || !has_size) {
      note(row, is_repeated ? "an earlier row has this planet, so this one is left out"
                            : "it has neither a period nor a semi-major axis, and is left out");
      return;
    }
    const double mass = or_default(row, "the mass", mass_[row], mass_[row] >= 0, 0);
    const double keplerian =
        2 * pi * std::sqrt(std::pow(axis_[row], 3) / (gravity_au_day * (host.mass + mass)));
    host.planets.push_back(
        {.name = name,
         .mass = mass,
         .radius = radius_[row] > 0 ? radius_[row] : 0,
         .period = or_default(row, "the period", period_[row], period_[row] > 0, keplerian),
         .e = or_default(row, "e", e_[row], e_[row] >= 0 && e_[row] < 1, 0)});
  }

  const io::CsvTable* table_;
  const ReadOptions* options_;
  std::vector<std::string>* notes_;
  int host_ = table_->column(table_->find("pl_hostname") ? "pl_hostname" : "hostname");
  std::optional<int> name_ = table_->find("pl_name");
  std::optional<int> letter_ = table_->find("pl_letter");
  std::vector<double> star_mass_ = quantity({{"st_mass", 1}});
  std::vector<double> star_radius_ = quantity({{"st_rad", sun_radius}});
  std::vector<double> period_ = quantity({{"pl_orbper", 1}});
  std::vector<double> axis_ = quantity({{"pl_orbsmax", 1}});
  std::vector<double> e_ = quantity({{"pl_orbeccen", 1}});
  std::vector<double> radius_ = quantity({{"pl_rade", earth_radius}, {"pl_radj", jupiter_radius}});
  std::vector<double> mass_ = quantity({{"pl_bmasse", earth_mass},
                                        {"pl_bmassj", jupiter_mass},
                                        {"pl_masse", earth_mass},
                                        {"pl_massj", jupiter_mass},
                                        {"pl_msinie", earth_mass},
                                        {"pl_msinij", jupiter_mass}});
};

/// A planet's own, so that its phases are the same whatever else the file holds.
std::mt19937_64 generator_for(const std::string& planet, std::uint64_t seed) {
  for (const char letter : planet)
    seed = (seed ^ static_cast<unsigned char>(letter)) * 0x9E3779B97F4A7C15U + 1;
  return std::mt19937_64(seed);
}

void add_host(Systems& systems, Elements& elements, const Host& host, Index first,
              const ReadOptions& options) {
  Ensemble& ensemble = systems.ensemble;
  const auto set_body = [&](Index system, Index body, const std::string& name, double mass, double radius) {
    const Index at = system * ensemble.bodies + body;
    systems.labels.body_names[at] = name;
    ensemble.mass[at] = mass;
    ensemble.radius[at] = radius;
  };
  for (Index system = first; system < first + options.copies; ++system) {
    systems.labels.system_names.push_back(host.name);
    ensemble.body_counts.push_back(static_cast<int>(host.planets.size()) + 1);
    set_body(system, 0, host.name, host.mass, host.radius);
  }
  for (Index index = 0; const Planet& planet : host.planets) {
    std::mt19937_64 random = generator_for(planet.name, options.seed * 0xD1342543DE82EF95U);
    for (Index system = first; system < first + options.copies; ++system) {
      set_body(system, index + 1, planet.name, planet.mass, planet.radius);
      const Index at = system * (ensemble.bodies - 1) + index;
      elements[Element::period][at] = planet.period;
      elements[Element::e][at] = planet.e;
      elements[Element::inc][at] = pi / 2;
      for (const Element phase : {Element::peri, Element::mean_anomaly})
        elements[phase][at] = 2 * pi * std::ldexp(static_cast<double>(random() >> 11U), -53);
    }
    ++index;
  }
}

}  // namespace

bool is_catalogue(const io::CsvTable& table) {
  return find_any(table, {"pl_name", "pl_hostname", "pl_orbper", "pl_orbsmax"}).has_value();
}

Systems read_catalogue(const io::CsvTable& table, const Path& path, const ReadOptions& options,
                       const Execution& execution) {
  require(options.copies >= 1, "copies is {}; expected 1 or more", options.copies);
  require(options.star_mass > 0, "the star's mass is {}; expected a positive number", options.star_mass);
  Systems systems;
  const std::vector<Host> hosts = Catalogue(table, options, systems.notes).hosts();
  require(!hosts.empty(), "no planet has a period (pl_orbper) or a semi-major axis (pl_orbsmax)");
  Ensemble& ensemble = systems.ensemble;
  ensemble = {.systems = element_count({std::ssize(hosts), options.copies}),
              .time = {options.time.value_or(0)},
              .gravity = gravity_au_day};
  for (const Host& host : hosts)
    ensemble.bodies = std::max(ensemble.bodies, static_cast<int>(host.planets.size()) + 1);
  constexpr Index bytes_per_body = 160;
  require_memory(Context(execution, Device::cpu()),
                 element_count({ensemble.systems, ensemble.bodies, bytes_per_body}),
                 "reading " + path.string());
  ensemble.mass.resize(ensemble.systems * ensemble.bodies);
  ensemble.radius.resize(ensemble.mass.size());
  systems.labels.body_names.resize(ensemble.mass.size());
  Elements elements;
  for (const Element element :
       {Element::period, Element::e, Element::inc, Element::peri, Element::mean_anomaly})
    elements[element].resize(ensemble.systems * (ensemble.bodies - 1));
  for (Index index = 0; const Host& host : hosts)
    add_host(systems, elements, host, index++ * options.copies, options);
  const Frame frame = parse_frame(options.frame.value_or("jacobi"));
  ensemble = from_elements(std::move(ensemble), elements, {frame, AngleUnit::radians}, execution);
  return systems;
}

}  // namespace lanewise::orbits::files
