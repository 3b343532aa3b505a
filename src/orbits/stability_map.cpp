#include "lanewise/stability_map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "orbits/elements_rows.hpp"

namespace lanewise::orbits {
namespace {

void check_axes(const MapOptions& map, int bodies) {
  for (const MapAxis& axis : {map.x, map.y}) {
    require(axis.body >= (axis.element ? 1 : 0) && axis.body < bodies,
            "the axis {} names body {}; expected a planet, from 1 to {}", axis.name(), axis.body, bodies - 1);
    require(axis.count >= 2 && axis.count <= MapAxis::most_values,
            "the axis {} has {} values; expected 2 to {}", axis.name(), axis.count, MapAxis::most_values);
    require(std::isfinite(axis.last - axis.first) && axis.first < axis.last,
            "the axis {} runs from {} to {}; expected it to rise", axis.name(), axis.first, axis.last);
  }
  require(map.x.element != map.y.element || map.x.body != map.y.body,
          "both axes are {}; expected two different ones", map.x.name());
}

Ensemble grid_of(const Ensemble& base, const MapOptions& map, const Execution& execution) {
  std::vector held{Element::a, Element::e, Element::inc, Element::node, Element::peri, Element::mean_anomaly};
  for (const MapAxis& axis : {map.x, map.y}) {
    if (!axis.element) continue;
    std::erase(held, role_of(*axis.element));
    held.push_back(*axis.element);
  }
  if (map.x.element) held.push_back(*map.x.element);
  const Convention convention{.frame = map.frame, .angles = AngleUnit::radians};
  const std::vector<Index> copies(map.x.count * map.y.count, 0);
  Ensemble grid = select(base, copies);
  Elements elements = to_elements(base, held, convention, execution);
  for (auto& [element, values] : elements) values = take_rows(values, 1, copies);

  const auto vary = [&](const MapAxis& axis, Index cell, Index index) {
    if (!axis.element) {
      grid.mass[cell * base.bodies + axis.body] = axis.value(index);
      return;
    }
    const bool in_degrees = is_angle(*axis.element) && axis.angles == AngleUnit::degrees;
    elements[*axis.element][cell * (base.bodies - 1) + axis.body - 1] =
        axis.value(index) * (in_degrees ? std::numbers::pi / 180 : 1);
  };
  for (Index cell = 0; cell < grid.systems; ++cell) {
    vary(map.x, cell, cell % map.x.count);
    vary(map.y, cell, cell / map.x.count);
  }
  return from_elements(std::move(grid), elements, convention, execution);
}

void add_default_stops(Stops& stops, const Ensemble& grid) {
  if (stops.min_distance || stops.hill_radii || stops.max_distance || stops.escape_distance ||
      stops.orbit_crossing)
    return;
  double farthest = 0;
  for (std::size_t at = 0; at < grid.position.size(); at += 3)
    farthest =
        std::max(farthest, std::hypot(grid.position[at], grid.position[at + 1], grid.position[at + 2]));
  stops.hill_radii = 1;
  stops.max_distance = 20 * farthest;
}

}  // namespace

double MapAxis::value(Index index) const {
  return std::lerp(first, last, static_cast<double>(index) / static_cast<double>(count - 1));
}

std::string MapAxis::name() const {
  if (!element) return fmt::format("mass{}", body);
  return column_name(*element, angles).insert(to_string(*element).size(), std::to_string(body));
}

MapAxis parse_map_axis(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "=:");
  const auto expect = [&](bool condition) {
    require(condition,
            "the axis is '{}'; expected an element with its body and a range, as in a2=1.2:2.5 or {}", text,
            "inc1_deg=0:90:200");
  };
  const auto number = [&](std::string_view word, auto& value) {
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    expect(error == std::errc{} && end == word.end());
  };
  expect(parts.size() == 3 || parts.size() == 4);
  std::string name(parts[0]);
  const std::size_t first_digit = name.find_first_of("0123456789");
  expect(first_digit != std::string::npos);
  const std::size_t digits = name.find_last_of("0123456789") + 1 - first_digit;
  MapAxis axis;
  number(parts[0].substr(first_digit, digits), axis.body);
  number(parts[1], axis.first);
  number(parts[2], axis.last);
  if (parts.size() == 4) number(parts[3], axis.count);
  name.erase(first_digit, digits);
  if (name == "m" || name == "mass") return axis;
  const auto [element, unit] = parse_element(name);
  require(unit || !is_angle(element), "the angle {0} has no unit; write {0}_deg or {0}_rad", parts[0]);
  axis.element = element;
  axis.angles = unit.value_or(AngleUnit::radians);
  return axis;
}

Indicator parse_indicator(std::string_view name) {
  require(name == "megno" || name == "survival", "the indicator is '{}'; expected megno or survival", name);
  return name == "megno" ? Indicator::megno : Indicator::survival;
}

StabilityMap stability_map(const Ensemble& ensemble, const MapOptions& map, const Options& options,
                           const Execution& execution) {
  const Ensemble base = select(ensemble, std::array{map.system});
  validate(base);
  check_axes(map, base.bodies_of(0));
  constexpr Index bytes_per_body = 200;
  require_memory(Context(execution, Device::cpu()), map.x.count * map.y.count * base.bodies * bytes_per_body,
                 "the map");
  const Ensemble grid = grid_of(base, map, execution);
  Options settled = options;
  settled.megno = options.megno || map.indicator == Indicator::megno;
  add_default_stops(settled.stops, grid);
  const double until = map.until ? *map.until : after_orbits(base, map.orbits, execution).front();

  Result result = integrate(grid, until, settled, execution);
  std::vector<double> values(grid.systems, NAN);
  for (Index cell = 0; cell < grid.systems; ++cell) {
    if (map.indicator == Indicator::megno) {
      if (result.status[cell] == Status::finished) values[cell] = result.megno[cell];
    } else if (result.status[cell] != Status::unreliable) {
      values[cell] = std::abs(result.ensemble.time_of(cell) - base.time_of(0));
    }
  }
  return {.options = map, .values = std::move(values), .result = std::move(result)};
}

}  // namespace lanewise::orbits
