#pragma once

#include <map>
#include <string>

#include "lanewise/orbits.hpp"

namespace lanewise::orbits {

/// What planet i orbits, and with which μ. ηᵢ is the mass of bodies 0 to i, and M that of them all.
enum class Frame : std::uint8_t {
  jacobi,        ///< the barycentre of the bodies before it, with μ = G·ηᵢ, as in REBOUND
  jacobi_wh,     ///< "jacobi-wh": likewise, with Wisdom and Holman's μ = G·m₀·ηᵢ/ηᵢ₋₁, as in TTVFast
  astrocentric,  ///< or "heliocentric": the star, with μ = G·(m₀ + mᵢ)
  barycentric,   ///< the system's barycentre, with μ = G·(M − mᵢ)³/M²
};

Frame parse_frame(std::string_view name);
std::string_view to_string(Frame frame);

enum class AngleUnit : std::uint8_t { radians, degrees };

/// Reads "rad", "radians", "deg" or "degrees".
AngleUnit parse_angle_unit(std::string_view name);

struct Convention {
  Frame frame;
  AngleUnit angles;
};

/// The reference plane is xy, and the reference direction x.
enum class Element : std::uint8_t {
  a,               ///< semi-major axis; negative for a hyperbola
  period,          ///< of an ellipse
  q,               ///< pericentre distance, which serves every conic
  e,               ///< eccentricity
  inc,             ///< inclination
  node,            ///< longitude of the ascending node
  peri,            ///< argument of pericentre
  peri_longitude,  ///< node + peri
  mean_anomaly,    ///< for a parabola, Barker's
  true_anomaly,
  mean_longitude,  ///< node + peri + mean_anomaly, of an ellipse
  peri_time,       ///< of a pericentre passage
  transit_time,    ///< of a conjunction, at which the planet is farthest round its orbit towards +z
};

std::string_view to_string(Element element);
bool is_angle(Element element);
/// The first of the elements that say the same thing: `a` for `period`, `mean_anomaly` for `transit_time`.
Element role_of(Element element);

struct ElementName {
  Element element;
  std::optional<AngleUnit> unit;
};

/// Reads an element's name or a usual synonym, such as REBOUND's, and the unit in "inc_deg" or "Inc (rad)".
/// Gives nothing for any other name, but throws if that has an angle's unit.
std::optional<ElementName> find_element(std::string_view name);
/// As `find_element`, but throws for any other name.
ElementName parse_element(std::string_view name);
/// "a", "inc_deg"
std::string column_name(Element element, AngleUnit unit);

/// Each is (system, planet), and planet 0 is body 1.
using Elements = std::map<Element, std::vector<double>>;

/// Fills in the positions and velocities of `systems`, with each barycentre at rest at the origin.
/// It takes at most one element in each role. The size must be given, and any other is 0 unless it is.
Ensemble from_elements(Ensemble systems, const Elements& elements, Convention convention,
                       const Execution& execution = {});
/// The osculating elements. Those that an orbit lacks, as a hyperbola does a period, are NaN, and padding is
/// 0. An orbit in the reference plane has its node at 0, and a circle its pericentre at the node.
Elements to_elements(const Ensemble& ensemble, std::span<const Element> wanted, Convention convention,
                     const Execution& execution = {});

/// For each system, the time at which its shortest Jacobi period has passed `count` times.
std::vector<double> after_orbits(const Ensemble& ensemble, double count, const Execution& execution = {});

/// The systems at `indices`, which may repeat.
Ensemble select(const Ensemble& ensemble, std::span<const Index> indices);
/// One system for each row of `snapshots`, with the masses that it has in `ensemble`.
Ensemble ensemble_of(const Snapshots& snapshots, const Ensemble& ensemble);

/// G for astronomical units, days and solar masses: the square of Gauss's constant.
inline constexpr double gravity_au_day = 0.01720209895 * 0.01720209895;

/// Two planets of Saturn's mass just outside their 2:1 resonance, edge on, in AU, days and solar masses.
Ensemble example_system();

}  // namespace lanewise::orbits
