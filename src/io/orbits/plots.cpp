#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "lanewise/orbit_reports.hpp"
#include "orbits/elements_conic.hpp"

namespace lanewise::orbits {
namespace {

using conics::Vector;
using std::numbers::pi;

/// One system of a run: its snapshots, and then its last state.
class History {
 public:
  History(const Outcome& outcome, const PlotChoice& choice) : outcome_(&outcome), choice_(&choice) {
    const Ensemble last = select(outcome.result.ensemble, std::array{choice.system});
    const Index width = 3 * Index{last.bodies};
    Snapshots own;
    const auto add = [&](const auto& states, Index row, double time) {
      own.system.push_back(0);
      own.time.push_back(time);
      own.position.insert(own.position.end(), &states.position[row * width],
                          states.position.data() + (row + 1) * width);
      own.velocity.insert(own.velocity.end(), &states.velocity[row * width],
                          states.velocity.data() + (row + 1) * width);
    };
    const Snapshots& all = outcome.result.records.snapshots;
    for (Index row = 0; row < std::ssize(all.system); ++row) {
      if (all.system[row] == choice.system) add(all, row, all.time[row]);
    }
    if (own.time.empty() || std::isfinite(last.position[0])) add(last, 0, last.time_of(0));
    states_ = ensemble_of(own, last);
    planets_ = choice.bodies;
    for (int body = 1; choice.bodies.empty() && body < last.bodies_of(0); ++body) planets_.push_back(body);
    for (const int body : planets_)
      require(body >= 1 && body < last.bodies_of(0), "there is no planet {}; expected 1 to {}", body,
              last.bodies_of(0) - 1);
  }

  [[nodiscard]] io::Plot orbits() const {
    io::Plot plot{.title = title("Orbits"),
                  .x = {.label = "x from the star, in the invariable plane"},
                  .y = {.label = "y"},
                  .equal_scales = true};
    const auto [across, up] = invariable_axes();
    constexpr Index most_dots = 4000;
    for (const int body : planets_) {
      io::PlotLine& line = line_for(plot, body);
      const auto add = [&, &across = across, &up = up](const Vector& position) {
        line.x.push_back(conics::dot(position, across));
        line.y.push_back(conics::dot(position, up));
      };
      for (const Vector& position : osculating_path(body)) add(position);
      for (Index row = 0; row < states_.systems; row += 1 + states_.systems / most_dots) {
        add({NAN, NAN, NAN});
        add(from_star(row, body).position);
      }
    }
    return plot;
  }

  [[nodiscard]] io::Plot element() const {
    const auto [element, unit] = parse_element(choice_->show);
    require(states_.systems > 1, "an element against time needs a run with snapshots");
    const AngleUnit angles = unit.value_or(AngleUnit::degrees);
    const Elements elements = to_elements(states_, std::array{element}, {choice_->frame, angles});
    io::Plot plot{.title = title(fmt::format("Osculating elements ({})", to_string(choice_->frame))),
                  .y = {.label = column_name(element, angles)}};
    const double half_turn = angles == AngleUnit::degrees ? 180 : pi;
    for (const int body : planets_) {
      io::PlotLine& line = line_for(plot, body);
      for (Index row = 0; row < states_.systems; ++row) {
        const double value = elements.at(element)[row * (states_.bodies - 1) + body - 1];
        if (is_angle(element) && row > 0 && std::abs(value - line.y.back()) > half_turn) add_gap(line);
        line.x.push_back(states_.time_of(row));
        line.y.push_back(value);
      }
    }
    label_times(plot);
    return plot;
  }

  [[nodiscard]] io::Plot timing_variations() const {
    const bool in_days = std::abs(states_.gravity / gravity_au_day - 1) < 1e-3;
    io::Plot plot{
        .title = title("Transit-timing variations"),
        .y = {.label = in_days ? "time less a linear ephemeris (minutes)" : "time less a linear ephemeris"}};
    for (const int body : planets_) {
      std::vector<double> times;
      for (const Transit& transit : outcome_->result.records.transits) {
        if (transit.system == choice_->system && transit.body == body) times.push_back(transit.time);
      }
      if (times.size() < 3) continue;
      io::PlotLine& line = line_for(plot, body);
      line.marked = times.size() <= 400;
      line.x.insert(line.x.end(), times.begin(), times.end());
      for (const double residual : less_straight_line(times))
        line.y.push_back(residual * (in_days ? 24 * 60 : 1));
    }
    require(!plot.lines.empty(), "no planet of system {} has three recorded transits", choice_->system);
    label_times(plot);
    return plot;
  }

 private:
  static void add_gap(io::PlotLine& line) {
    line.x.push_back(NAN);
    line.y.push_back(NAN);
  }

  /// By least squares, against the values' numbers.
  static std::vector<double> less_straight_line(std::vector<double> values) {
    const auto count = static_cast<double>(values.size());
    const double first = values.front();
    double mean = 0;
    double slope = 0;
    for (double place = (1 - count) / 2; const double value : values) {
      mean += (value - first) / count;
      slope += (value - first) * place++ * 12 / (count * (count * count - 1));
    }
    for (double place = (1 - count) / 2; double& value : values)
      value = value - first - mean - slope * place++;
    return values;
  }

  /// Julian dates would crowd the ticks' labels.
  static void label_times(io::Plot& plot) {
    const double first = plot.lines.front().x.front();
    const double span = std::abs(plot.lines.front().x.back() - first);
    const double offset = std::abs(first) > std::max(1e5, 20 * span) ? std::floor(first / 1000) * 1000 : 0;
    plot.x.label = offset == 0 ? "time" : fmt::format("time − {:.0f}", offset);
    for (io::PlotLine& line : plot.lines) {
      for (double& time : line.x) time -= offset;
    }
  }

  [[nodiscard]] std::string title(std::string_view what) const {
    const std::vector<std::string>& names = outcome_->labels.system_names;
    if (!names.empty()) return fmt::format("{}: {}", what, names[choice_->system]);
    return outcome_->result.ensemble.systems == 1 ? std::string(what)
                                                  : fmt::format("{}: system {}", what, choice_->system);
  }

  /// Planets past the last colour share it.
  io::PlotLine& line_for(io::Plot& plot, int body) const {
    if (plot.lines.size() == io::Plot::most_lines) {
      plot.lines.back().label = "the others";
      add_gap(plot.lines.back());
      return plot.lines.back();
    }
    const std::vector<std::string>& names = outcome_->labels.body_names;
    io::PlotLine& line = plot.lines.emplace_back();
    if (!names.empty()) line.label = names[choice_->system * states_.bodies + body];
    if (line.label.empty()) line.label = fmt::format("body {}", body);
    return line;
  }

  [[nodiscard]] conics::Motion from_star(Index row, int body) const {
    conics::Motion motion;
    for (Index axis = 0, star = 3 * row * states_.bodies; axis < 3; ++axis) {
      const Index at = star + 3 * Index{body} + axis;
      motion.position.at(axis) = states_.position[at] - states_.position[star + axis];
      motion.velocity.at(axis) = states_.velocity[at] - states_.velocity[star + axis];
    }
    return motion;
  }

  [[nodiscard]] std::array<Vector, 2> invariable_axes() const {
    constexpr double least_weight = 1e-30;  // lets massless planets have a plane
    Vector normal{};
    for (int body = 1; body < states_.bodies_of(0); ++body) {
      const auto [position, velocity] = from_star(0, body);
      const Vector spin = conics::cross(position, velocity);
      for (int axis = 0; axis < 3; ++axis)
        normal.at(axis) += (states_.mass[body] / states_.mass[0] + least_weight) * spin.at(axis);
    }
    const auto unit = [](Vector vector) {
      const double length = std::sqrt(conics::dot(vector, vector));
      for (double& part : vector) part /= length;
      return vector;
    };
    normal = conics::dot(normal, normal) > 0 ? unit(normal) : Vector{0, 0, 1};
    const Vector up =
        unit(conics::cross(normal, std::abs(normal[0]) < 0.9 ? Vector{1, 0, 0} : Vector{0, 1, 0}));
    return {conics::cross(up, normal), up};
  }

  /// The last orbit. An open or very long one is cut off past the planet.
  [[nodiscard]] std::vector<Vector> osculating_path(int body) const {
    constexpr int points = 720;
    const double mu = states_.gravity * (states_.mass[0] + states_.mass[body]);
    const auto [conic, anomaly, distance] = conics::osculate(from_star(states_.systems - 1, body), mu);
    const double reach = conic.e < 0.99 ? HUGE_VAL : 2 * distance;
    const double widest = std::acos(std::max(-1.0, (conic.q * (1 + conic.e) / reach - 1) / conic.e));
    std::vector<Vector> path;
    for (int i = -points; i <= points; ++i) path.push_back(conic.at_anomaly(widest * i / points).position);
    return path;
  }

  const Outcome* outcome_;
  const PlotChoice* choice_;
  Ensemble states_;
  std::vector<int> planets_;
};

std::string axis_label(const MapAxis& axis) {
  return fmt::format("{} of body {}", axis.element ? column_name(*axis.element, axis.angles) : "mass",
                     axis.body);
}

}  // namespace

io::Plot plot(const Outcome& outcome, const PlotChoice& choice) {
  const History history(outcome, choice);
  if (choice.show == "orbits") return history.orbits();
  return choice.show == "ttv" ? history.timing_variations() : history.element();
}

io::Plot plot(const StabilityMap& map) {
  const MapOptions& options = map.options;
  io::PlotField field{.columns = options.x.count,
                      .values = map.values,
                      .x = {options.x.first, options.x.last},
                      .y = {options.y.first, options.y.last}};
  if (options.indicator == Indicator::megno) {
    field.colour = {.label = "MEGNO: 2 is regular, and more is chaotic"};
    field.limits = {2, 8};
    field.missing = "stopped or unreliable";
  } else {
    field.colour = {.label = "survival time", .logarithmic = true};
    field.missing = "unreliable";
  }
  return {.title = fmt::format("Stability over two elements ({})", to_string(options.frame)),
          .x = {.label = axis_label(options.x)},
          .y = {.label = axis_label(options.y)},
          .field = std::move(field)};
}

}  // namespace lanewise::orbits
