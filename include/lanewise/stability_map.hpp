#pragma once

#include "lanewise/orbit_elements.hpp"

namespace lanewise::orbits {

/// Evenly spaced values of one element of one planet, with both ends included.
struct MapAxis {
  static constexpr Index most_values = 8192;

  /// Unset: the body's mass.
  std::optional<Element> element{};
  int body = 1;
  double first = 0;
  double last = 1;
  Index count = 100;
  AngleUnit angles = AngleUnit::radians;

  [[nodiscard]] double value(Index index) const;
  /// "a2", "inc1_deg"
  [[nodiscard]] std::string name() const;
};

/// Reads "a2=1.2:2.5", "inc1_deg=0:90:200" or "mass1=0:1e-3": an element, its body, the ends and the count.
MapAxis parse_map_axis(std::string_view text);

enum class Indicator : std::uint8_t { megno, survival };

Indicator parse_indicator(std::string_view name);

struct MapOptions {
  /// The defaults suit `example_system`.
  MapAxis x{.element = Element::period, .body = 2, .first = 12, .last = 33, .count = 160};
  MapAxis y{.element = Element::e, .body = 2, .first = 0, .last = 0.5, .count = 80};
  Indicator indicator = Indicator::megno;
  /// In which the two elements vary and the others are held.
  Frame frame = Frame::jacobi;
  /// The one that is varied.
  Index system = 0;
  /// Unset: after `orbits` of that system's shortest period.
  std::optional<double> until{};
  double orbits = 1000;
};

struct StabilityMap {
  MapOptions options;
  /// (y, x): MEGNO, which is NaN unless the system finished; or the time that it lasted, NaN if unreliable.
  std::vector<double> values;
  /// Its systems are in the same order.
  Result result;
};

/// If `options` asks for no stop, a system stops when two planets come within their mutual Hill radius, or
/// one gets 20 times as far from the star as any starts.
StabilityMap stability_map(const Ensemble& ensemble, const MapOptions& map, const Options& options = {},
                           const Execution& execution = {});

}  // namespace lanewise::orbits
