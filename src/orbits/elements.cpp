#include <algorithm>
#include <cmath>
#include <exception>
#include <numbers>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "lanewise/orbit_elements.hpp"
#include "orbits/elements_conic.hpp"
#include "orbits/frame.hpp"

namespace lanewise::orbits {
namespace {

using conics::Conic;
using conics::Motion;
using std::numbers::pi;

/// Throws what the lowest system that fails has thrown, however many threads there are.
void for_each_system(const Context& context, Index systems, const std::function<void(Index)>& visit) {
  constexpr Index block = 1 << 15;
  constexpr Index worth_threads = 256;
  for (Index first = 0; first < systems; first += block) {
    const Index end = std::min(systems, first + block);
    Index failed = end;
#pragma omp parallel for num_threads(context.threads()) reduction(min : failed) if (systems > worth_threads)
    for (Index system = first; system < end; ++system) {
      try {
        if (system < failed) visit(system);
      } catch (const Error&) {
        failed = system;
      }
    }
    if (failed < end) visit(failed);
    context.report("elements", end, systems);
  }
}

void check_layout(const Ensemble& ensemble) {
  const Index systems = ensemble.systems;
  require(ensemble.bodies >= 1 && ensemble.bodies <= max_bodies, "a system has {} bodies; expected 1 to {}",
          ensemble.bodies, max_bodies);
  require(std::ssize(ensemble.mass) == systems * ensemble.bodies, "there are {} masses; expected {} x {}",
          ensemble.mass.size(), systems, ensemble.bodies);
  require(ensemble.time.size() == 1 || std::ssize(ensemble.time) == systems,
          "there are {} times; expected 1 or {}", ensemble.time.size(), systems);
  require(ensemble.body_counts.empty() || std::ssize(ensemble.body_counts) == systems,
          "there are {} counts of bodies; expected {}", ensemble.body_counts.size(), systems);
  require(ensemble.gravity > 0 && std::isfinite(ensemble.gravity), "G is {}; expected a positive number",
          ensemble.gravity);
  for (Index system = 0; const int count : ensemble.body_counts) {
    require(count >= 1 && count <= ensemble.bodies, "system {} has {} bodies; expected 1 to {}", system++,
            count, ensemble.bodies);
  }
}

void check_states(const Ensemble& ensemble) {
  check_layout(ensemble);
  require(ensemble.position.size() == 3 * ensemble.mass.size() &&
              ensemble.velocity.size() == ensemble.position.size(),
          "there are {} and {} coordinates of position and velocity; expected {} of each",
          ensemble.position.size(), ensemble.velocity.size(), 3 * ensemble.mass.size());
}

/// One system's masses, and what a frame makes of them.
class Masses {
 public:
  Masses(const Ensemble& ensemble, Index system, Frame frame)
      : mass_(&ensemble.mass[system * ensemble.bodies], ensemble.bodies_of(system)),
        gravity_(ensemble.gravity),
        frame_(frame) {
    for (const double mass : mass_) total_ += mass;
  }

  [[nodiscard]] int bodies() const { return static_cast<int>(mass_.size()); }
  [[nodiscard]] double of(int body) const { return mass_[body]; }
  [[nodiscard]] double total() const { return total_; }

  /// Calls `visit(planet, μ, pull)` outwards. The next planet's origin lies `pull` of the way from this one's
  /// origin to this planet.
  template <class Visit>
  void for_each_planet(const Visit& visit) const {
    double inner = mass_[0];
    for (int body = 1; body < bodies(); ++body) {
      const double mass = mass_[body];
      const double rest = 1 - mass / total_;
      const std::array central{inner + mass, mass_[0] * (inner + mass) / inner, mass_[0] + mass,
                               total_ * rest * rest * rest};
      inner += mass;
      visit(body, gravity_ * central.at(static_cast<std::size_t>(frame_)),
            frame_ == Frame::jacobi || frame_ == Frame::jacobi_wh ? mass / inner : 0);
    }
  }

 private:
  std::span<const double> mass_;
  double gravity_;
  Frame frame_;
  double total_ = 0;
};

double radians_per(AngleUnit unit) {
  return unit == AngleUnit::degrees ? pi / 180 : 1;
}

/// The element that was given for each role.
class Given {
 public:
  Given(const Elements& elements, const Ensemble& ensemble, AngleUnit angles)
      : planets_(ensemble.bodies - 1), radians_(radians_per(angles)) {
    for (const auto& [element, values] : elements) {
      require(std::ssize(values) == ensemble.systems * planets_, "{} has {} values; expected {} x {}",
              to_string(element), values.size(), ensemble.systems, planets_);
      Source& source = sources_.at(static_cast<std::size_t>(role_of(element)));
      require(source.values == nullptr, "both {} and {} are given; expected one of them",
              to_string(source.element), to_string(element));
      source = {.element = element, .values = &values};
    }
    require(sources_[0].values != nullptr, "the orbits have no size; expected a, period or q");
  }

  [[nodiscard]] Motion motion(Index system, int body, double mu, double time) const {
    const Conic conic = conic_of(system, body, mu);
    const double phase = value(Element::mean_anomaly, system, body);
    const auto reached = [&](double anomaly) {
      const double distance = conic.distance_at(anomaly);
      require(
          distance > 0 && std::isfinite(distance),
          "system {}, body {}: {} needs a true anomaly of {:.6g}°; expected one within ±{:.6g}°, for e = {}",
          system, body, to_string(kind(Element::mean_anomaly)), std::remainder(anomaly * 180 / pi, 360),
          conic.e < 1 ? 180 : std::acos(-1 / conic.e) * 180 / pi, conic.e);
      return distance;
    };
    switch (kind(Element::mean_anomaly)) {
      case Element::true_anomaly:
        reached(phase);
        return conic.at_anomaly(phase);
      case Element::mean_longitude:
        require(conic.e < 1, "system {}, body {}: e is {}; a mean longitude needs e < 1", system, body,
                conic.e);
        return conic.at_time((phase - conic.node - conic.peri) / conic.mean_motion());
      case Element::peri_time:
        return conic.at_time(time - phase);
      case Element::transit_time:
        return conic.at_time(time - phase + conic.time_at(conic.conjunction(), reached(conic.conjunction())));
      default:
        return conic.at_time(phase / conic.mean_motion());
    }
  }

 private:
  struct Source {
    Element element = Element::e;
    const std::vector<double>* values = nullptr;
  };

  [[nodiscard]] Element kind(Element role) const {
    return sources_.at(static_cast<std::size_t>(role)).element;
  }

  [[nodiscard]] double value(Element role, Index system, int body) const {
    const auto& [element, values] = sources_.at(static_cast<std::size_t>(role));
    if (values == nullptr) return 0;
    const double number = (*values)[system * planets_ + body - 1];
    if (!std::isfinite(number))
      fail("system {}, body {}: {} is {}; expected a finite number", system, body, to_string(element),
           number);
    return is_angle(element) ? number * radians_ : number;
  }

  [[nodiscard]] Conic conic_of(Index system, int body, double mu) const {
    const double size = value(Element::a, system, body);
    const double e = value(Element::e, system, body);
    require(e >= 0, "system {}, body {}: e is {}; expected 0 or more", system, body, e);
    double q = size;
    if (kind(Element::a) == Element::a) {
      q = size * (1 - e);
      require(q > 0,
              "system {}, body {}: a is {} and e is {}; expected a > 0 with e < 1, or a < 0 with e > 1, or q "
              "in place of a",
              system, body, size, e);
    } else if (kind(Element::a) == Element::period) {
      require(size > 0 && e < 1,
              "system {}, body {}: period is {} and e is {}; expected period > 0 and e < 1", system, body,
              size, e);
      q = std::cbrt(mu * size * size / (4 * pi * pi)) * (1 - e);
    }
    require(q > 0, "system {}, body {}: q is {}; expected a positive number", system, body, q);
    const double node = value(Element::node, system, body);
    return {.mu = mu,
            .q = q,
            .e = e,
            .beta = mu * (1 - e) / q,
            .inc = value(Element::inc, system, body),
            .node = node,
            .peri = value(Element::peri, system, body) -
                    (kind(Element::peri) == Element::peri_longitude ? node : 0)};
  }

  std::array<Source, static_cast<std::size_t>(Element::mean_anomaly) + 1> sources_{};
  Index planets_;
  double radians_;
};

Motion motion_at(const Ensemble& ensemble, Index system, int body) {
  Motion motion;
  const Index at = 3 * (system * ensemble.bodies + body);
  std::copy_n(&ensemble.position[at], 3, motion.position.begin());
  std::copy_n(&ensemble.velocity[at], 3, motion.velocity.begin());
  return motion;
}

void set_motion(Ensemble& ensemble, Index system, int body, const Motion& motion) {
  const Index at = 3 * (system * ensemble.bodies + body);
  std::ranges::copy(motion.position, &ensemble.position[at]);
  std::ranges::copy(motion.velocity, &ensemble.velocity[at]);
}

Motion barycentre(const Ensemble& ensemble, Index system, const Masses& masses) {
  Motion centre;
  for (int body = 0; body < masses.bodies(); ++body)
    centre.add(masses.of(body) / masses.total(), motion_at(ensemble, system, body));
  return centre;
}

void place_system(Ensemble& ensemble, Index system, const Given& given, Frame frame) {
  const Masses masses(ensemble, system, frame);
  for (int body = 0; body < masses.bodies(); ++body) {
    const double mass = masses.of(body);
    require(std::isfinite(mass) && (body == 0 ? mass > 0 : mass >= 0),
            "system {}, body {}: the mass is {}; expected {}", system, body, mass,
            body == 0 ? "a positive number for the star" : "0 or more");
  }
  Motion origin;
  masses.for_each_planet([&](int body, double mu, double pull) {
    const Motion relative = given.motion(system, body, mu, ensemble.time_of(system));
    Motion placed = origin;
    placed.add(1, relative);
    set_motion(ensemble, system, body, placed);
    origin.add(pull, relative);
  });
  // Barycentric planets stay where they are, and the star alone balances them.
  const Motion centre = barycentre(ensemble, system, masses);
  const bool star_alone = frame == Frame::barycentric;
  for (int body = 0; body < (star_alone ? 1 : masses.bodies()); ++body) {
    Motion motion = motion_at(ensemble, system, body);
    motion.add(star_alone ? -masses.total() / masses.of(0) : -1, centre);
    set_motion(ensemble, system, body, motion);
  }
}

/// From 0 to a whole turn, which rounding alone does not reach.
double wrapped(double angle) {
  const double within = angle - 2 * pi * std::floor(angle / (2 * pi));
  return within > 2 * pi - 1e-14 ? 0 : within;
}

double element_of(const conics::Osculation& orbit, Element element, double time) {
  const Conic& conic = orbit.conic;
  const bool closed = conic.beta > 0;
  const auto since_pericentre = [&] { return conic.time_at(orbit.true_anomaly, orbit.distance); };
  const auto phase = [&](double angle) { return closed ? wrapped(angle) : angle; };
  const double period = closed ? 2 * pi / conic.mean_motion() : NAN;
  switch (element) {
    case Element::a:
      return conic.mu / conic.beta;
    case Element::period:
      return period;
    case Element::q:
      return conic.q;
    case Element::e:
      return conic.e;
    case Element::inc:
      return conic.inc;
    case Element::node:
      return wrapped(conic.node);
    case Element::peri:
      return wrapped(conic.peri);
    case Element::peri_longitude:
      return wrapped(conic.node + conic.peri);
    case Element::mean_anomaly:
      return phase(conic.mean_motion() * since_pericentre());
    case Element::true_anomaly:
      return phase(orbit.true_anomaly);
    case Element::mean_longitude:
      return closed ? wrapped(conic.node + conic.peri + conic.mean_motion() * since_pericentre()) : NAN;
    case Element::peri_time:
      return time - since_pericentre();
    case Element::transit_time:
      break;
  }
  const double distance = conic.distance_at(conic.conjunction());
  const double wait = distance > 0 ? conic.time_at(conic.conjunction(), distance) - since_pericentre() : NAN;
  return time + (closed && wait < 0 ? wait + period : wait);
}

}  // namespace

Ensemble from_elements(Ensemble systems, const Elements& elements, Convention convention,
                       const Execution& execution) {
  const Context context(execution, Device::cpu());
  check_layout(systems);
  const Given given(elements, systems, convention.angles);
  require_memory(context, 6 * std::ssize(systems.mass) * Index{sizeof(double)}, "the ensemble");
  systems.position.assign(3 * systems.mass.size(), 0);
  systems.velocity.assign(3 * systems.mass.size(), 0);
  for_each_system(context, systems.systems,
                  [&](Index system) { place_system(systems, system, given, convention.frame); });
  validate(systems);
  return systems;
}

Elements to_elements(const Ensemble& ensemble, std::span<const Element> wanted, Convention convention,
                     const Execution& execution) {
  const Context context(execution, Device::cpu());
  check_states(ensemble);
  const Index planets = ensemble.bodies - 1;
  Elements elements;
  for (const Element element : wanted) elements[element].resize(ensemble.systems * planets);
  for_each_system(context, ensemble.systems, [&](Index system) {
    const Masses masses(ensemble, system, convention.frame);
    Motion origin = convention.frame == Frame::barycentric ? barycentre(ensemble, system, masses)
                                                           : motion_at(ensemble, system, 0);
    masses.for_each_planet([&](int body, double mu, double pull) {
      Motion relative = motion_at(ensemble, system, body);
      relative.add(-1, origin);
      origin.add(pull, relative);
      const conics::Osculation orbit = conics::osculate(relative, mu);
      for (auto& [element, values] : elements) {
        values[system * planets + body - 1] = element_of(orbit, element, ensemble.time_of(system)) /
                                              (is_angle(element) ? radians_per(convention.angles) : 1);
      }
    });
  });
  return elements;
}

std::vector<double> after_orbits(const Ensemble& ensemble, double count, const Execution& execution) {
  check_states(ensemble);
  require(std::isfinite(count), "the count of orbits is {}; expected a finite number", count);
  std::vector<double> times(ensemble.systems);
  for_each_system(Context(execution, Device::cpu()), ensemble.systems, [&](Index system) {
    double fastest = 0;
    engine::Frame(ensemble, system)
        .each_in_jacobi([&](int /*planet*/, double inside, const engine::Planet& orbit) {
          const double inverse = orbit.inverse_axis(inside);
          fastest = std::fmax(fastest, (inside + orbit.mass) * inverse * inverse * inverse);
        });
    require(fastest > 0 && std::isfinite(fastest),
            "system {} has no bound planet whose orbits could be counted; give a time", system);
    times[system] = ensemble.time_of(system) + count * 2 * pi / std::sqrt(fastest);
  });
  return times;
}

}  // namespace lanewise::orbits
