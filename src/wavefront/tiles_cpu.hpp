// Pairs that run alone, for their scores or for tracing.
#pragma once

#include "wavefront/tiled_sweep_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Rule>
typename Rule::Score score_alone(const Context& context, const Rule& rule, TiledSweep<Rule>& sweep, int m,
                                 int n) {
  if constexpr (Rule::sums_rows) {
    // A narrow band bounds the distance, and so the band that is needed. For similar texts it is exact.
    constexpr int narrow = 128;
    if (std::abs(m - n) + TiledSweep<Rule>::strip_steps < n / 4) {
      const auto bound = sweep.run(context, narrow);
      const int radius = Rule::radius_for(bound, m, n);
      return radius <= narrow ? bound : sweep.run(context, radius);
    }
  }
  return sweep.run(context, rule.radius);
}

template <class Rule>
void sweep_alone(const Context& context, const wavefront::Sweep<Rule>& job) {
  using Sweep = TiledSweep<Rule>;
  if (job.plan.alone.empty()) return;
  const Rule& rule = job.rule;
  const int width = wavefront::step_width(rule);
  std::vector<Sweep> sweeps(context.threads());
  const auto sweep_pair = [&](const Context& own, const wavefront::Pair& pair, int thread) {
    const int m = pair.row.length;
    const int n = pair.column.length;
    Sweep& sweep = sweeps[thread];
    sweep.load_pair(rule, job.rows + (pair.row.first_step * width), m,
                    job.columns + (pair.column.first_step * width), n);
    job.board.put(pair.row.index, pair.column.index, score_alone(own, rule, sweep, m, n));
  };
  constexpr double cells_per_vector = lane_count<typename Rule::Value> * Rule::steps_per_row;
  wavefront::for_each_pair(context, job.plan.alone, cells_per_vector / width, sweep_pair);
}

template <class Rule>
void execute(const Context& context, const wavefront::Trace<Rule>& job) {
  TiledSweep<Rule> sweep;
  sweep.load_pair(job.rule, job.x, job.m, job.y, job.n);
  job.checkpoints->score = sweep.run(context, job.rule.radius, job.checkpoints);
}

}  // namespace lanewise::LANEWISE_TARGET
