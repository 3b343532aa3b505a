#include "orbits/schemes.hpp"

#include <cmath>
#include <vector>

namespace lanewise::orbits::engine {
namespace {

/// From the first half of its drifts, the middle one included, and of its kicks.
Scheme symmetric(const std::vector<double>& drifts, const std::vector<double>& kicks, double scale = 1) {
  const auto half = static_cast<int>(kicks.size());
  Scheme scheme{.kicks = 2 * half, .first_drift = scale * drifts[0]};
  for (int i = 0; i < half; ++i) {
    scheme.kick[i] = scheme.kick[scheme.kicks - 1 - i] = scale * kicks[i];
    scheme.drift[i] = scale * drifts[i + 1];
    scheme.drift[scheme.kicks - 1 - i] = scale * drifts[i];
  }
  return scheme;
}

/// Laskar and Robutel's SABA4, whose kicks fall on the four Gauss-Legendre nodes.
Scheme gauss_scheme() {
  const double outer = std::sqrt((3 + (2 * std::sqrt(1.2))) / 7) / 2;
  const double inner = std::sqrt((3 - (2 * std::sqrt(1.2))) / 7) / 2;
  const double excess = std::sqrt(30.0) / 72;
  return symmetric({0.5 - outer, outer - inner, 2 * inner}, {0.25 - excess, 0.25 + excess});
}

/// ABA(10,6,4) of Blanes, Casas, Farrés, Laskar, Makazaga and Murua (2013).
Scheme saba_scheme(double scale) {
  return symmetric(
      {0.038094497422412195457, 0.14529871611691374929, 0.20762769572554125072, 0.43590970365152615922,
       -0.65386122583278670938},
      {0.095858880837075210611, 0.20444615314299878068, 0.21707034797899110171, -0.017375381959065093006},
      scale);
}

Scheme inverse(const Scheme& scheme) {
  const auto drift = [&](int i) { return i == 0 ? scheme.first_drift : scheme.drift[i - 1]; };
  Scheme result{.kicks = scheme.kicks, .first_drift = -drift(scheme.kicks)};
  for (int i = 0; i < scheme.kicks; ++i) {
    result.kick[i] = -scheme.kick[scheme.kicks - 1 - i];
    result.drift[i] = -drift(scheme.kicks - 1 - i);
  }
  return result;
}

/// The map's kicks are a midpoint rule for the integral of the perturbation. By Euler and Maclaurin, kicks of
/// ±bᵢ at times ±aᵢ make up what it lacks if Σ bᵢ·aᵢ^(2m−1) = −B₂ₘ(½)/4m, where B are Bernoulli's
/// polynomials.
Scheme corrector_scheme(int order) {
  constexpr std::array<double, 5> moments{1.0 / 48, -7.0 / 1920, 31.0 / 16128, -127.0 / 61440,
                                          511.0 / 135168};
  constexpr double spacing = 0.5;
  const int nodes = order / 2;
  const auto node = [](int i) { return spacing * (i + 0.5); };
  Scheme scheme{.kicks = 2 * nodes, .first_drift = nodes == 0 ? 0 : node(nodes - 1)};
  for (int i = 0; i < nodes; ++i) {
    // The moments, applied to the polynomial in a² that is 1 at this node and 0 at the others.
    std::vector<double> terms(moments.begin(), moments.begin() + nodes);
    for (int other = 0; other < nodes; ++other) {
      if (other == i) continue;
      const double root = node(other) * node(other);
      for (std::size_t m = 0; m + 1 < terms.size(); ++m) {
        terms[m] = (terms[m + 1] - (root * terms[m])) / ((node(i) * node(i)) - root);
      }
      terms.pop_back();
    }
    scheme.kick[nodes - 1 - i] = terms[0] / node(i);
    scheme.kick[nodes + i] = -terms[0] / node(i);
  }
  for (int i = 0; i < scheme.kicks; ++i) scheme.drift[i] = i + 1 < scheme.kicks ? -spacing : node(nodes - 1);
  return scheme;
}

}  // namespace

void use_wisdom_holman(Plan& plan, int corrector) {
  Scheme leave = corrector_scheme(corrector);
  leave.first_drift -= 0.5;
  plan.schemes = {.enter = inverse(leave),
                  .step = {.kicks = 1, .kick = {1}, .drift = {1}},
                  .leave = leave,
                  .bare_leave = {.first_drift = -0.5},
                  .move = gauss_scheme()};
  plan.state_time = 0.5;
}

// A step's last drift is merged with the next one's first. A half step at the start puts states mid-cell.
void use_saba(Plan& plan) {
  const Scheme whole = saba_scheme(1);
  const double lead = whole.first_drift;
  const Scheme leave{.first_drift = -lead};
  plan.schemes = {
      .enter = saba_scheme(0.5), .step = whole, .leave = leave, .bare_leave = leave, .move = whole};
  plan.schemes.enter.drift[whole.kicks - 1] += lead;
  plan.schemes.step.drift[whole.kicks - 1] += lead;
  plan.state_time = 0.5 + lead;
  plan.exit_time = 0.5;
  plan.compensated = true;
}

}  // namespace lanewise::orbits::engine
