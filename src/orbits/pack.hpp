// The systems in one vector's lanes, and the moves between their records and the lanes.
#pragma once

#include <cstddef>

#include "orbits/bodies.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

inline constexpr int lanes = lane_count<double>;

template <class T>
using PerLane = std::array<T, lanes>;

LANEWISE_INLINE double in_lane(const Number& number, [[maybe_unused]] int lane) {
#ifdef __CUDACC__
  return number;
#else
  return number.raw.raw[lane];
#endif
}

LANEWISE_INLINE bool in_lane(Flags flags, int lane) {
  return in_lane(select(flags, Number{1.0}, Number{0.0}), lane) != 0;
}

/// Calls body(lane) for each lane that is set.
template <class Body>
LANEWISE_INLINE void each_lane(Flags flags, const Body& body) {
#ifdef __CUDACC__
  if (flags) body(0);
#else
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(Tag<double>{}, flags.raw, bits.data());
  for (unsigned rest = bits[0]; rest != 0; rest &= rest - 1) body(__builtin_ctz(rest));
#endif
}

/// The number whose lanes are body(lane).
template <class Body>
LANEWISE_INLINE Number from_lanes(const Body& body) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
#ifdef __CUDACC__
    return static_cast<double>(body(0));
#else
    Number number;
    number.raw.raw = decltype(number.raw.raw){static_cast<double>(body(lane))...};
    return number;
#endif
  }(std::make_integer_sequence<int, lanes>{});
}

/// An array of doubles for each lane.
struct Rows {
  PerLane<double*> rows;

#ifdef __CUDACC__
  LANEWISE_INLINE
#else
  LANEWISE_OUTLINED
#endif
  Number operator[](int offset) const {
    return from_lanes([&](int lane) { return rows[lane][offset]; });
  }

  [[nodiscard]] LANEWISE_INLINE Point point(int offset) const {
    return {(*this)[offset], (*this)[offset + 1], (*this)[offset + 2]};
  }
  [[nodiscard]] LANEWISE_INLINE Motion<Number> motion(int offset) const {
    return {point(offset), point(offset + 3)};
  }
};

LANEWISE_INLINE void store_motion(double* to, const Motion<Number>& motion, int lane) {
  to[0] = in_lane(motion.x.x, lane);
  to[1] = in_lane(motion.x.y, lane);
  to[2] = in_lane(motion.x.z, lane);
  to[3] = in_lane(motion.v.x, lane);
  to[4] = in_lane(motion.v.y, lane);
  to[5] = in_lane(motion.v.z, lane);
}

template <class Real>
LANEWISE_INLINE Motion<Number> value_of(const Motion<Real>& motion) {
  return {value_of(motion.x), value_of(motion.v)};
}

/// Lanes past the end of the wave repeat its last system, and write nothing.
class Pack {
 public:
  LANEWISE_INLINE Pack(const Job& job, Index first)
      : job_(&job),
        first_(first),
        filled_(job.count - first < lanes ? static_cast<int>(job.count - first) : lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      records_.rows[lane] = job.records + (system(lane) * job.plan.layout.size);
    }
  }

  [[nodiscard]] LANEWISE_INLINE Flags filled() const { return first_lanes<double>(filled_); }
  /// In the wave.
  [[nodiscard]] LANEWISE_INLINE Index place(int lane) const {
    return first_ + (lane < filled_ ? lane : filled_ - 1);
  }
  [[nodiscard]] LANEWISE_INLINE Index system(int lane) const { return job_->systems[place(lane)]; }
  [[nodiscard]] LANEWISE_INLINE const Rows& records() const { return records_; }
  [[nodiscard]] LANEWISE_INLINE double* record(int lane) const { return records_.rows[lane]; }
  [[nodiscard]] LANEWISE_INLINE Track& track(int lane) const {
    return *reinterpret_cast<Track*>(record(lane));
  }
  [[nodiscard]] LANEWISE_INLINE Outcome& outcome(int lane) const { return job_->outcomes[place(lane)]; }
  [[nodiscard]] LANEWISE_INLINE Number tracked(double Track::* field) const {
    return from_lanes([&](int lane) { return track(lane).*field; });
  }

  template <class System>
  LANEWISE_INLINE void load_masses(System& bodies) const {
    bodies.star = tracked(&Track::star);
    each_planet(bodies.size, [&](int i) { bodies.mass[i] = records_[job_->plan.layout.mass + i]; });
    bodies.prepare();
  }

  template <class System>
  LANEWISE_INLINE void load_state(System& bodies) const {
    each_motion(bodies, [&](auto& motion, int offset) {
      const Motion<Number> value = records_.motion(job_->plan.layout.state + offset);
      if constexpr (is_dual<typename System::Real>) {
        const Motion<Number> tangent = records_.motion(job_->plan.layout.tangent + offset);
        motion = {with_tangent(value.x, tangent.x), with_tangent(value.v, tangent.v)};
      } else {
        motion = value;
      }
    });
  }

  template <class System>
  LANEWISE_INLINE void store_state(System& bodies, int lane) const {
    each_motion(bodies, [&](const auto& motion, int offset) {
      store_motion(record(lane) + job_->plan.layout.state + offset, value_of(motion), lane);
      if constexpr (is_dual<typename System::Real>) {
        store_motion(record(lane) + job_->plan.layout.tangent + offset,
                     Motion<Number>{tangent_of(motion.x), tangent_of(motion.v)}, lane);
      }
    });
  }

 private:
  LANEWISE_INLINE static Vector<Dual> with_tangent(const Point& value, const Point& tangent) {
    return {Dual{value.x, tangent.x}, Dual{value.y, tangent.y}, Dual{value.z, tangent.z}};
  }

  template <class System, class Body>
  LANEWISE_INLINE void each_motion(System& bodies, const Body& body) const {
    const bool keeps_memory = System::keeps_memory(job_->plan);
    each_planet(bodies.size, [&](int i) {
      body(bodies.state[i], keeps_memory ? 12 * i : 6 * i);
      if (keeps_memory) body(bodies.memory[i], (12 * i) + 6);
    });
  }

  const Job* job_;
  Index first_;
  int filled_;
  Rows records_;
};

}  // namespace lanewise::LANEWISE_TARGET::orbit
