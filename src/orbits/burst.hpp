// The hot loop: takes a pack through many cells, and posts a request wherever one needs a closer look.
#pragma once

#include "orbits/megno.hpp"
#include "orbits/passages.hpp"
#include "orbits/schedule.hpp"
#include "orbits/screen.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

/// Half the rate at which the squared distance from the star on the sky grows. It turns positive at a
/// transit.
LANEWISE_INLINE Number sky_rate(const Motion<Number>& planet) {
  return fma(planet.x.x, planet.v.x, planet.x.y * planet.v.y);
}

template <class System>
class Burst {
  using Size = typename System::Size;
  static constexpr bool with_megno = is_dual<typename System::Real>;

 public:
  LANEWISE_INLINE Burst(const Job& job, Index first)
      : job_(job),
        pack_(job, first),
        bodies_(job.planets),
        screen_(job.plan, pack_, bodies_.size),
        megno_(pack_),
        live_(pack_.filled()),
        longest_(pack_.tracked(&Track::step)),
        cell_(pack_.tracked(&Track::steps)),
        due_(pack_.tracked(&Track::due)),
        next_look_(pack_.tracked(&Track::next_look)),
        start_(pack_.tracked(&Track::elapsed)),
        start_low_(pack_.tracked(&Track::elapsed_low)),
        pace_(pack_.tracked(&Track::pace)),
        h_(longest_) {
    pack_.load_masses(bodies_);
    pack_.load_state(bodies_);
    bodies_.strain = pack_.tracked(&Track::strain);
    if (finds_transits()) {
      each_planet(bodies_.size, [&](int i) { sky_[i] = pack_.records()[job.plan.layout.sky + i]; });
    }
    each_lane(live_, [&](int lane) { pack_.outcome(lane) = Outcome{}; });
  }

  LANEWISE_INLINE void run() {
    const Plan& plan = job_.plan;
    for (int taken = 0;; ++taken) {
      const Number pace = adapt_step();
      // A NaN anywhere reaches the first planet within a step.
      const Flags is_finite = abs(value_of(bodies_.state[0].v.x)) < infinity;
      const Flags failed = adapts() ? !is_finite || !(pace > (start_ * 1e-18)) : !is_finite;
      if (!adapts()) start_ = cell_ * h_;
      const Flags alarm = screen_.alarm(plan, bodies_, h_ * plan.cell_reach(), live_);
      const Flags due = fma(h_, cell_share, start_) > due_;
      const Flags transit = finds_transits() ? look_at_sky() : Flags{false};

      if (const Flags looks = live_ && cell_ >= next_look_; any(looks)) [[unlikely]] {
        next_look_ = look_for_passages(plan, bodies_, h_, cell_, next_look_, looks);
      }

      const bool over = taken == job_.burst;
      const Flags wanted = live_ && (failed || alarm || due || transit || Flags{over});
      if (any(wanted)) [[unlikely]] {
        attend(wanted, failed, alarm, transit, over, taken);
        if (!any(live_)) return;
      }

      if (finds_transits()) each_planet(bodies_.size, [&](int i) { sky_[i] = new_sky_[i]; });
      bodies_.step(plan, h_);
      cell_ += 1.0;
      if constexpr (with_megno) megno_.add(plan, bodies_, h_, start_ + h_);
      if (adapts()) {
        const Number change = h_ + start_low_;
        const Number before = start_;
        start_ = before + change;
        start_low_ = change - (start_ - before);
        pace_ = pace;
      }
    }
  }

 private:
  [[nodiscard]] LANEWISE_INLINE bool adapts() const { return System::adapts && job_.plan.step_factor != 0; }
  [[nodiscard]] LANEWISE_INLINE bool finds_transits() const { return !Size::is_fixed && job_.plan.transits; }

  /// Returns the pace, or zero if the step is fixed.
  LANEWISE_INLINE Number adapt_step() {
    if constexpr (System::adapts) {
      if (adapts()) {
        const Number pace = bodies_.time_scale() * job_.plan.step_factor;
        // The trend carries the pace to the middle of the step, which makes the step nearly symmetric.
        const Number trend =
            select(pace_ > 0.0, min(max(pace * reciprocal(pace_), Number{0.7}), Number{1.4}), Number{1.0});
        h_ = min(pace * fma(trend, 0.5, 0.5), longest_);
        return pace;
      }
    }
    return 0.0;
  }

  [[nodiscard]] LANEWISE_INLINE Flags passed_in_front(int i) const {
    return sky_[i] <= 0.0 && new_sky_[i] > 0.0 && height_[i] > 0.0;
  }

  LANEWISE_INLINE Flags look_at_sky() {
    Flags transit(false);
    bodies_.each_from_star([&](int i, const Motion<Number>& planet) {
      new_sky_[i] = sky_rate(planet);
      height_[i] = planet.x.z;
      transit = transit || passed_in_front(i);
    });
    return transit;
  }

  LANEWISE_INLINE void attend(Flags wanted, Flags failed, Flags alarm, Flags transit, bool over, int taken) {
    each_lane(wanted, [&](int lane) {
      const bool goes_on =
          !over && post_requests(lane, in_lane(failed, lane), in_lane(alarm, lane), in_lane(transit, lane));
      if (goes_on) return;
      put_away(lane, taken);
      live_ = live_ && !(first_lanes<double>(lane + 1) != first_lanes<double>(lane));
    });
    due_ = pack_.tracked(&Track::due);
    if constexpr (!on_gpu) {
      // An idle lane stands still, so that it sends no other down a slow path.
      longest_ = select(live_, longest_, Number{0.0});
      h_ = select(live_, h_, Number{0.0});
    }
  }

  /// False if the lane must leave: it is closed, or its slots are full. It then comes back to the same cell.
  LANEWISE_INLINE bool post_requests(int lane, bool failed, bool alarm, bool transit) {
    Track& track = pack_.track(lane);
    Outcome& outcome = pack_.outcome(lane);
    const int first_slot = outcome.requests;
    Request request{.cell = in_lane(cell_, lane),
                    .cell_start = in_lane(start_, lane),
                    .step = in_lane(h_, lane),
                    .strain = in_lane(bodies_.strain, lane)};
    if constexpr (with_megno) request.megno = megno_.mean(lane, request.cell_start);
    const Index slots = pack_.place(lane) * job_.quota;
    const auto post = [&](Request::Kind kind, Index index, double offset) {
      request.kind = kind;
      request.index = index;
      request.offset = offset;
      job_.requests[slots + outcome.requests++] = request;
    };

    const bool goes_on = [&] {
      if (outcome.requests == job_.quota) return false;
      if (failed) {
        post(Request::Kind::failure, 0, 0);
        track.closed = 1;
        return false;
      }
      if ((alarm || transit) && track.screened != request.cell) {
        if (transit && outcome.requests + 1 + job_.planets > job_.quota) return false;
        if (alarm) post(Request::Kind::check, 0, 0);
        if (transit) post_transits(lane, request.step, post);
        track.screened = request.cell;
      }
      return post_scheduled(track, outcome, request, post);
    }();

    for (int slot = first_slot; slot < outcome.requests; ++slot) {
      double* state = job_.request_state(slots + slot);
      each_planet(bodies_.size,
                  [&](int i) { store_motion(state + (Index{6} * i), value_of(bodies_.state[i]), lane); });
    }
    return goes_on;
  }

  template <class Post>
  LANEWISE_INLINE void post_transits(int lane, double h, const Post& post) const {
    if constexpr (!Size::is_fixed) {
      // The first state is compared with the one at time 0.
      const double state_time = job_.plan.state_time * h;
      const double since = in_lane(cell_, lane) == 0 ? state_time : h;
      each_planet(bodies_.size, [&](int i) {
        if (!in_lane(passed_in_front(i), lane)) return;
        const double now = in_lane(new_sky_[i], lane);
        post(Request::Kind::transit, i, state_time - (since * now / (now - in_lane(sky_[i], lane))));
      });
    }
  }

  template <class Post>
  LANEWISE_INLINE bool post_scheduled(Track& track, const Outcome& outcome, const Request& request,
                                      const Post& post) const {
    const Plan& plan = job_.plan;
    const double cell_end = in_lane(fma(Number{request.step}, cell_share, request.cell_start), 0);
    if (!(cell_end > track.due)) return true;
    double next = next_sample_time(plan.samples, plan.sample_count, track);
    while (next < cell_end) {
      if (outcome.requests == job_.quota) return false;
      post(Request::Kind::sample, static_cast<Index>(track.next_sample), next - request.cell_start);
      track.next_sample += track.direction;
      next = next_sample_time(plan.samples, plan.sample_count, track);
    }
    if (track.last_cell == infinity) {
      if (!(track.span < cell_end)) {
        track.due = next < track.span ? next : track.span;
        return true;
      }
      if (outcome.requests == job_.quota) return false;
      post(Request::Kind::end, 0, track.span - request.cell_start);
      close_after(plan, track, request.cell);
    }
    if (request.cell >= track.last_cell) track.closed = 1;
    return track.closed == 0;
  }

  LANEWISE_INLINE void put_away(int lane, int taken) {
    Track& track = pack_.track(lane);
    pack_.outcome(lane).steps = taken;
    pack_.store_state(bodies_, lane);
    track.steps = in_lane(cell_, lane);
    track.elapsed = in_lane(start_, lane);
    track.strain = in_lane(bodies_.strain, lane);
    track.next_look = in_lane(next_look_, lane);
    if (adapts()) {
      track.elapsed_low = in_lane(start_low_, lane);
      track.pace = in_lane(pace_, lane);
    }
    if constexpr (with_megno) megno_.store(track, lane);
    if (finds_transits()) {
      each_planet(bodies_.size,
                  [&](int i) { pack_.record(lane)[job_.plan.layout.sky + i] = in_lane(sky_[i], lane); });
    }
  }

  const Job& job_;
  Pack pack_;
  System bodies_;
  Screen<Size> screen_;
  Megno megno_;
  Flags live_;
  Number longest_;
  Number cell_;
  Number due_;
  Number next_look_;
  /// Of the cell.
  Number start_;
  Number start_low_;
  Number pace_;
  Number h_;
  PerPlanet<Number, Size> sky_;
  PerPlanet<Number, Size> new_sky_;
  PerPlanet<Number, Size> height_;
};

}  // namespace lanewise::LANEWISE_TARGET::orbit
