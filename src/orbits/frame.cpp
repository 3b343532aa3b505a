#include "orbits/frame.hpp"

#include <algorithm>

namespace lanewise::orbits::engine {

Frame::Frame(const Ensemble& ensemble, Index system)
    : ensemble_(&ensemble), first_(system * ensemble.bodies), planets_(ensemble.bodies_of(system) - 1) {
  // Jacobi orbits need an order to begin with, which the distances give.
  for (int planet = 0; planet < planets_; ++planet) {
    bodies_[planet] = static_cast<std::uint8_t>(planet + 1);
    sizes_[planet] = length(relative(planet + 1).x);
  }
  sort_by_size();
  each_in_jacobi([&](int i, double inside, const Planet& orbit) { sizes_[i] = orbit.orbit_size(inside); });
  sort_by_size();
}

void Frame::sort_by_size() {
  for (int planet = 1; planet < planets_; ++planet) {
    for (int place = planet; place > 0 && sizes_[place] < sizes_[place - 1]; --place) {
      std::swap(sizes_[place], sizes_[place - 1]);
      std::swap(bodies_[place], bodies_[place - 1]);
    }
  }
}

Planet Frame::relative(int body) const {
  const auto from_star = [&](const std::vector<double>& values) {
    return Triple::at(&values[3 * (first_ + body)]) - Triple::at(&values[3 * first_]);
  };
  return {ensemble_->gravity * ensemble_->mass[first_ + body], from_star(ensemble_->position),
          from_star(ensemble_->velocity)};
}

void Frame::place(const double* state, double elapsed, double* position, double* velocity) const {
  const Index values = 3 * Index{ensemble_->bodies};
  std::copy_n(&ensemble_->position[3 * first_], values, position);
  std::copy_n(&ensemble_->velocity[3 * first_], values, velocity);
  if (elapsed == 0) return;

  // The centre of mass moves steadily, and the star makes up for what the planets have done about it.
  const double direction = elapsed < 0 ? -1 : 1;
  const auto x = [&](Index i) { return Triple::at(state + (6 * i)); };
  const auto v = [&](Index i) { return direction * Triple::at(state + (6 * i) + 3); };
  double total = star();
  Triple shift{};
  Triple boost{};
  for (int i = 0; i < planets_; ++i) {
    const Planet before = planet(i);
    total += before.mass;
    shift = shift + (before.mass * (before.x + (elapsed * before.v) - x(i)));
    boost = boost + (before.mass * (before.v - v(i)));
  }
  const Triple star_x = Triple::at(position) + ((elapsed * Triple::at(velocity)) + ((1 / total) * shift));
  const Triple star_v = Triple::at(velocity) + ((1 / total) * boost);
  star_x.store(position);
  star_v.store(velocity);
  for (int i = 0; i < planets_; ++i) {
    (star_x + x(i)).store(position + (3 * Index{body(i)}));
    (star_v + v(i)).store(velocity + (3 * Index{body(i)}));
  }
}

}  // namespace lanewise::orbits::engine
