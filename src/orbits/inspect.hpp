// Starts systems, and serves the requests that their bursts post, each system's in order.
#pragma once

#include "orbits/burst.hpp"
#include "orbits/seek.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class System>
class Inspection {
  using Kind = Request::Kind;

 public:
  LANEWISE_INLINE Inspection(const Job& job, Index first)
      : job_(job), plan_(job.plan), pack_(job, first), bodies_(job.planets) {}

  LANEWISE_INLINE void start() {
    const Layout& layout = plan_.layout;
    pack_.load_masses(bodies_);
    each_planet(bodies_.size,
                [&](int i) { bodies_.state[i] = pack_.records().motion(layout.ends + (6 * i)); });
    if (plan_.transits) {
      each_planet(bodies_.size, [&](int i) {
        // Rounding must not decide whether a transit at the very start is epoch 0.
        const Motion<Number>& planet = bodies_.state[i];
        const Number rounding = sqrt(dot(planet.x, planet.x) * dot(planet.v, planet.v)) * 1e-13;
        const Number rate = sky_rate(planet) - rounding;
        each_lane(pack_.filled(),
                  [&](int lane) { pack_.record(lane)[layout.sky + i] = in_lane(rate, lane); });
      });
    }
    if (plan_.has_stops()) {
      const Prospect prospect = prospect_of(plan_, pack_, bodies_, false);
      each_lane(pack_.filled() && prospect.stopped,
                [&](int lane) { record_event(lane, Request{}, 0, prospect); });
    }
    bodies_.enter(plan_, pack_.tracked(&Track::step));
    each_lane(pack_.filled(), [&](int lane) { pack_.store_state(bodies_, lane); });
  }

  LANEWISE_INLINE void serve() {
    int most = 0;
    each_lane(pack_.filled(), [&](int lane) { most = std::max<int>(most, pack_.outcome(lane).requests); });
    if (most > 0) pack_.load_masses(bodies_);
    for (int turn = 0; turn < most; ++turn) {
      take_requests(turn);
      const Number kind = from_lanes([&](int lane) { return static_cast<int>(requests_[lane].kind); });
      const auto is = [&](Kind wanted) { return kind == Number{static_cast<double>(wanted)}; };
      each_lane(is(Kind::failure),
                [&](int lane) { record_stop(lane, requests_[lane], 0, Status::numerical_failure); });
      if (any(is(Kind::check))) check(is(Kind::check));
      const Flags timed = is(Kind::sample) || is(Kind::end);
      if (any(timed || is(Kind::transit))) observe(timed, is(Kind::transit));
    }
    each_lane(pack_.filled(), [&](int lane) {
      const Track& track = pack_.track(lane);
      Outcome& outcome = pack_.outcome(lane);
      const double wasted = track.running() ? 0 : track.steps - track.last_cell;
      outcome.useful_steps = outcome.steps - (wasted > 0 ? static_cast<int>(wasted) : 0);
      outcome.done = track.done();
      outcome.progress = track.progress();
    });
  }

 private:
  /// Drops those that an earlier stop has overtaken.
  LANEWISE_INLINE void take_requests(int turn) {
    for (int lane = 0; lane < lanes; ++lane) {
      requests_[lane] = Request{};
      states_.rows[lane] = pack_.record(lane) + plan_.layout.ends;
    }
    each_lane(pack_.filled(), [&](int lane) {
      if (turn >= pack_.outcome(lane).requests) return;
      const Index slot = (pack_.place(lane) * job_.quota) + turn;
      const Request& request = job_.requests[slot];
      const Track& track = pack_.track(lane);
      findings_[lane] = job_.findings + slot;
      findings_[lane]->kind = Finding::Kind::none;
      const bool is_output = request.kind == Kind::sample || request.kind == Kind::transit;
      const bool is_wanted = track.running() || (is_output && request.cell <= track.last_cell);
      if (!is_wanted) return;
      requests_[lane] = request;
      states_.rows[lane] = job_.request_state(slot);
    });
  }

  [[nodiscard]] LANEWISE_INLINE Number requested(double Request::* field, Flags flags) const {
    return select(flags, from_lanes([&](int lane) { return requests_[lane].*field; }), Number{0.0});
  }

  LANEWISE_INLINE void load_requested_state() {
    each_planet(bodies_.size, [&](int i) { bodies_.state[i] = states_.motion(6 * i); });
  }

  LANEWISE_INLINE void store_from_star(double* to, int lane) const {
    bodies_.each_from_star(
        [&](int i, const Motion<Number>& planet) { store_motion(to + (Index{6} * i), planet, lane); });
  }

  LANEWISE_INLINE void record_stop(int lane, const Request& request, double offset, Status status) const {
    Track& track = pack_.track(lane);
    const double elapsed = request.cell_start + offset;
    track.status = static_cast<double>(status);
    track.stop = status == Status::finished || elapsed > track.span ? track.span : elapsed;
    track.stop_steps = request.cell;
    track.stop_strain = request.strain;
    track.stop_megno = request.megno;
    close_after(plan_, track, request.cell);
  }

  LANEWISE_INLINE void record_event(int lane, const Request& request, double offset,
                                    const Prospect& prospect) const {
    record_stop(lane, request, offset, static_cast<Status>(static_cast<int>(in_lane(prospect.status, lane))));
    pack_.track(lane).first_body = in_lane(prospect.first, lane);
    pack_.track(lane).second_body = in_lane(prospect.second, lane);
  }

  LANEWISE_INLINE void check(Flags open) {
    const Number h = requested(&Request::step, open);
    load_requested_state();
    bodies_.leave(plan_, h, false);
    if (plan_.exit_time != 0) bodies_.move(plan_, h * -plan_.exit_time);
    const Number left = pack_.tracked(&Track::span) - requested(&Request::cell_start, open);
    seek_stop(plan_, pack_, bodies_, min(h, left), open,
              [&](int lane, double offset, const Prospect& prospect) {
                record_event(lane, requests_[lane], offset, prospect);
                store_from_star(pack_.record(lane) + plan_.layout.ends, lane);
              });
  }

  LANEWISE_INLINE void observe(Flags timed, Flags transit) {
    const Number h = requested(&Request::step, timed || transit);
    Number offset = requested(&Request::offset, timed || transit);
    load_requested_state();
    bodies_.leave(plan_, h, true);
    bodies_.move(plan_, fnma(h, plan_.exit_time, offset));
    each_lane(timed, [&](int lane) {
      if (requests_[lane].kind == Kind::sample) {
        record_sample(lane);
      } else {
        record_stop(lane, requests_[lane], 0, Status::finished);
        store_from_star(pack_.record(lane) + plan_.layout.ends, lane);
      }
    });

    constexpr int most_moves = 30;
    for (int moves = 0; any(transit); ++moves) {
      const Passage passage = find_passage(h);
      const Flags near = transit && (passage.is_near || Flags{moves == most_moves});
      each_lane(near,
                [&](int lane) { record_transit(lane, in_lane(offset + passage.delay, lane), passage); });
      transit = transit && !near;
      if (any(transit)) bodies_.move(plan_, select(transit, passage.delay, Number{0.0}));
      offset += passage.delay;
    }
  }

  struct Passage {
    Number delay;
    Number separation;
    Number speed;
    Flags is_near;
  };

  /// When the requested planet is nearest its star on the sky, by the Taylor series of its conic.
  [[nodiscard]] LANEWISE_INLINE Passage find_passage(Number h) const {
    const Number index = from_lanes([&](int lane) { return requests_[lane].index; });
    Motion<Number> now{zero_vector<Number>(), zero_vector<Number>()};
    Number mu = 0.0;
    bodies_.each_from_star([&](int i, const Motion<Number>& planet) {
      const Flags is_it = index == Number{static_cast<double>(i)};
      now = {choose(is_it, planet.x, now.x), choose(is_it, planet.v, now.v)};
      mu = select(is_it, bodies_.star + bodies_.mass[i], mu);
    });
    const Number y = inverse_sqrt(dot(now.x, now.x));
    const Number rate2 = mu * y * y * y;
    const Point a = scaled(-rate2, now.x);
    const Point jerk = scaled(-rate2, minus(now.v, dot(now.x, now.v) * y * y * 3.0, now.x));

    Number delay = 0.0;
    Motion<Number> then = now;
    for (int iteration = 0; iteration < 2; ++iteration) {
      const Point pull = plus(a, delay, jerk);
      const Number speed2 = sky_rate({then.v, then.v});
      // Where the path on the sky curves with the star, the slope is bounded so that the step leads downhill.
      const Number slope = max(speed2 + sky_rate({then.x, pull}), speed2 * 1e-6);
      delay = min(max(delay - (sky_rate(then) / slope), h * -0.5), h * 0.5);
      then = {plus(now.x, delay, plus(now.v, delay * 0.5, plus(a, delay * (1.0 / 3), jerk))),
              plus(now.v, delay, plus(a, delay * 0.5, jerk))};
    }
    const Number pace2 = max(rate2, dot(now.v, now.v) * y * y);
    return {delay, sqrt(sky_rate({then.x, then.x})), sqrt(sky_rate({then.v, then.v})),
            !(delay * delay * pace2 > plan_.transit_reach * plan_.transit_reach) && !(abs(delay) >= h * 0.5)};
  }

  LANEWISE_INLINE void record_transit(int lane, double offset, const Passage& passage) const {
    const Request& request = requests_[lane];
    Track& track = pack_.track(lane);
    const double elapsed = request.cell_start + offset;
    if (!(elapsed <= track.stop)) return;
    const auto planet = static_cast<int>(request.index);
    TransitCount& count = reinterpret_cast<TransitCount*>(pack_.record(lane) + plan_.layout.counts)[planet];
    const double time = track.start + (track.direction * (elapsed > 0 ? elapsed : 0));
    *findings_[lane] = Finding{.kind = Finding::Kind::transit,
                               .planet = static_cast<std::int16_t>(planet),
                               .epoch = static_cast<std::int32_t>(count.epoch),
                               .time = time,
                               .separation = in_lane(passage.separation, lane),
                               .speed = in_lane(passage.speed, lane)};
    count.epoch += 1;
    match_transits(plan_.observed_transits, time, count, track.chi_square);
  }

  LANEWISE_INLINE void record_sample(int lane) const {
    const Sample& sample = plan_.samples[requests_[lane].index];
    Track& track = pack_.track(lane);
    if ((sample.time - track.start) * track.direction > track.stop) return;
    if (sample.kind == Sample::Kind::snapshot) {
      *findings_[lane] = Finding{.kind = Finding::Kind::snapshot, .time = sample.time};
      store_from_star(states_.rows[lane], lane);
      return;
    }
    Number momentum = 0.0;
    Number total = bodies_.star;
    bodies_.each_from_star([&](int i, const Motion<Number>& planet) {
      momentum = fma(bodies_.mass[i], planet.v.z, momentum);
      total += bodies_.mass[i];
    });
    const double velocity = track.direction * in_lane(momentum, lane) / in_lane(total, lane);
    if (sample.kind == Sample::Kind::velocity) {
      plan_.velocities[(pack_.system(lane) * plan_.velocity_columns) + sample.column] = velocity;
    } else {
      const double residual = sample.observed - velocity;
      track.chi_square += residual * residual * sample.weight;
      track.velocity_residual += residual * sample.weight;
    }
  }

  const Job& job_;
  const Plan& plan_;
  Pack pack_;
  System bodies_;
  PerLane<Request> requests_;
  PerLane<Finding*> findings_{};
  Rows states_{};
};

}  // namespace lanewise::LANEWISE_TARGET::orbit
