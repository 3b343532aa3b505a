// The mean exponential growth factor of nearby orbits (Cincotta and Simó 2000). Integrated by parts it is
// Y = 2·(ln δ − ⟨ln δ⟩), which needs no derivative of δ, and in which an error of the logarithm cannot build
// up.
#pragma once

#include "orbits/pack.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

class Megno {
 public:
  LANEWISE_INLINE explicit Megno(const Pack& pack)
      : time_scale_(pack.tracked(&Track::time_scale)),
        log_offset_(pack.tracked(&Track::log_offset)),
        log_integral_(pack.tracked(&Track::log_integral)),
        integral_(pack.tracked(&Track::megno_integral)) {}

  /// After a step of `h`, which ended at `elapsed`.
  template <class System>
  LANEWISE_INLINE void add(const Plan& plan, System& bodies, Number h, Number elapsed) {
    Number positions = 0.0;
    Number velocities = 0.0;
    each_planet(bodies.size, [&](int i) {
      positions += dot(tangent_of(bodies.state[i].x), tangent_of(bodies.state[i].x));
      velocities += dot(tangent_of(bodies.state[i].v), tangent_of(bodies.state[i].v));
    });
    const Number length2 = fma(time_scale_ * time_scale_, velocities, positions);
    const Number log_length = fma(rough_log(length2), 0.5, log_offset_);
    log_integral_ = fma(log_length, h, log_integral_);
    integral_ = fma(fnma(log_integral_, reciprocal(elapsed), log_length), h + h, integral_);

    const Flags large = length2 > 0x1p60;
    if (any(large)) [[unlikely]] {
      const Number factor = select(large, Number{0x1p-30}, Number{1.0});
      log_offset_ += select(large, Number{30 * std::numbers::ln2}, Number{0.0});
      each_planet(bodies.size, [&](int i) {
        shrink(bodies.state[i], factor);
        if (System::keeps_memory(plan)) shrink(bodies.memory[i], factor);
      });
    }
  }

  [[nodiscard]] LANEWISE_INLINE double mean(int lane, double elapsed) const {
    return elapsed > 0 ? in_lane(integral_, lane) / elapsed : 0;
  }

  LANEWISE_INLINE void store(Track& track, int lane) const {
    track.log_offset = in_lane(log_offset_, lane);
    track.log_integral = in_lane(log_integral_, lane);
    track.megno_integral = in_lane(integral_, lane);
  }

 private:
  LANEWISE_INLINE static void shrink(Motion<Dual>& motion, Number factor) {
    for (Vector<Dual>* vector : {&motion.x, &motion.v}) {
      vector->x.tangent *= factor;
      vector->y.tangent *= factor;
      vector->z.tangent *= factor;
    }
  }

  Number time_scale_;
  Number log_offset_;
  Number log_integral_;
  Number integral_;
};

}  // namespace lanewise::LANEWISE_TARGET::orbit
