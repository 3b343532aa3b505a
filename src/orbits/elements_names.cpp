#include <algorithm>

#include "core/require.hpp"
#include "core/text.hpp"
#include "lanewise/orbit_elements.hpp"

namespace lanewise::orbits {
namespace {

/// In the order of `Element`. The first of each is its own name.
constexpr std::array<std::string_view, 13> element_names{
    "a sma semimajor_axis semi_major_axis",
    "period p per",
    "q pericentre_distance pericenter_distance",
    "e ecc eccentricity",
    "inc i incl inclination",
    "node longnode long_node lan raan capom ascending_node longitude_of_ascending_node",
    "peri w argperi arg_peri argp argument argument_of_pericentre argument_of_pericenter "
    "argument_of_periastron argument_of_periapsis",
    "peri_longitude pomega varpi longitude_of_pericentre longitude_of_pericenter longitude_of_periastron",
    "mean_anomaly ma mean_anom",
    "true_anomaly f nu",
    "mean_longitude l lambda",
    "peri_time tp t_peri",
    "transit_time tc t_transit"};

constexpr std::array<std::string_view, 4> frame_names{"jacobi", "jacobi-wh", "astrocentric", "barycentric"};

std::optional<AngleUnit> find_angle_unit(std::string_view name) {
  const std::string unit = lower_case(name);
  if (unit == "deg" || unit == "degree" || unit == "degrees" || unit == "°") return AngleUnit::degrees;
  if (unit == "rad" || unit == "radian" || unit == "radians") return AngleUnit::radians;
  return std::nullopt;
}

}  // namespace

Frame parse_frame(std::string_view name) {
  if (name == "heliocentric") return Frame::astrocentric;
  const auto* const found = std::ranges::find(frame_names, name);
  require(found != frame_names.end(),
          "the frame is '{}'; expected jacobi, jacobi-wh, astrocentric, heliocentric or barycentric",
          printable(name));
  return static_cast<Frame>(found - frame_names.begin());
}

std::string_view to_string(Frame frame) {
  return frame_names.at(static_cast<std::size_t>(frame));
}

AngleUnit parse_angle_unit(std::string_view name) {
  const auto unit = find_angle_unit(name);
  if (!unit) fail("the angles' unit is '{}'; expected deg or rad", name);
  return *unit;
}

std::string_view to_string(Element element) {
  const std::string_view names = element_names.at(static_cast<std::size_t>(element));
  return names.substr(0, names.find(' '));
}

bool is_angle(Element element) {
  return element >= Element::inc && element <= Element::mean_longitude;
}

Element role_of(Element element) {
  if (element <= Element::q) return Element::a;
  if (element == Element::peri_longitude) return Element::peri;
  return std::min(element, Element::mean_anomaly);
}

std::optional<ElementName> find_element(std::string_view name) {
  std::vector<std::string_view> words = split(name, " _-()[]/\r\n");
  const auto unit = words.size() > 1 ? find_angle_unit(words.back()) : std::nullopt;
  if (unit) words.pop_back();
  std::string bare;
  for (const std::string_view word : words) bare.append(bare.empty() ? "" : "_").append(word);
  const std::string lower = lower_case(bare);

  // In these alone does the letter case matter.
  if (bare == "M" || (lower == "m" && unit)) return ElementName{Element::mean_anomaly, unit};
  if (lower == "omega") {
    require(bare == "omega" || bare == "Omega", "'{}' may be ω or Ω; call it peri or node", name);
    return ElementName{bare == "omega" ? Element::peri : Element::node, unit};
  }
  for (std::size_t index = 0; index < element_names.size(); ++index) {
    const auto element = static_cast<Element>(index);
    if (std::ranges::contains(split(element_names.at(index), " "), lower) && (is_angle(element) || !unit))
      return ElementName{element, unit};
  }
  require(!unit,
          "'{}' is no known angle; expected inc, node, peri, peri_longitude, mean_anomaly, true_anomaly or "
          "mean_longitude",
          printable(name));
  return std::nullopt;
}

ElementName parse_element(std::string_view name) {
  if (const auto found = find_element(name)) return *found;
  std::string known;
  for (std::size_t index = 0; index < element_names.size(); ++index)
    known += fmt::format("{}{}", index == 0 ? "" : ", ", to_string(static_cast<Element>(index)));
  fail("'{}' is no element; expected one of {}", name, known);
}

std::string column_name(Element element, AngleUnit unit) {
  if (!is_angle(element)) return std::string(to_string(element));
  return fmt::format("{}_{}", to_string(element), unit == AngleUnit::degrees ? "deg" : "rad");
}

}  // namespace lanewise::orbits
