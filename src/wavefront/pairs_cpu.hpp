// Shares groups of pairs among threads.
#pragma once

#include "wavefront/group_sweep_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Rule>
void sweep_grid(const Context& context, const wavefront::Sweep<Rule>& job) {
  using Sweep = GroupSweep<Rule, true>;
  constexpr int lanes = Sweep::lanes;
  const Rule& rule = job.rule;
  const wavefront::Plan& plan = job.plan;
  const Index groups = std::ssize(plan.lanes) / lanes;
  if (groups == 0) return;
  const std::vector<Index> starts = wavefront::group_starts(plan.lanes, lanes, Sweep::packed_rows);
  const Index row_size = Index{rule.channels} * lanes;
  wavefront::Scratch<typename Rule::Value> memory;
  auto* const panel = memory.reserve(starts.back() * row_size);
  wavefront::Workers workers(context);
  const auto pack = [&](Index first, Index end, int /*thread*/) {
    for (Index group = first; group < end; ++group) {
      pack_group(rule, job.rows, &plan.lanes[group * lanes],
                 static_cast<int>(starts[group + 1] - starts[group]), panel + (starts[group] * row_size));
    }
  };
  workers.share_out(groups, wavefront::total_length(plan.lanes) * rule.channels, pack, false);

  const auto is_wanted = [&](const wavefront::Member* xs, const wavefront::Member& y) {
    if (!job.only_where) return true;
    return 3 * std::count_if(xs, xs + lanes,
                             [&](const wavefront::Member& x) {
                               return x.index >= 0 && job.board.at(x.index, y.index) == *job.only_where;
                             }) >=
           lanes;
  };
  std::vector<Sweep> sweeps(context.threads());
  const auto sweep_tasks = [&](Index first, Index end, int thread) {
    const auto board = job.board;
    for (Index task = first; task < end; ++task) {
      const Index other = task / groups;
      const Index group = task % groups;
      const Index first_lane = board.mirrored ? std::max<Index>(0, other - (group * lanes)) : 0;
      const wavefront::Member* const xs = &plan.lanes[group * lanes];
      const wavefront::Member y = plan.others[other];
      Sweep& sweep = sweeps[thread];
      if (first_lane >= lanes || !is_wanted(xs, y) ||
          !sweep.run(rule, xs, panel + (starts[group] * row_size), xs[0].length, &y,
                     job.columns + (y.first_step * wavefront::step_width(rule)))) {
        continue;
      }
      for (auto lane = static_cast<int>(first_lane); lane < lanes && xs[lane].index >= 0; ++lane) {
        board.put(xs[lane].index, y.index, sweep.score(rule, lane));
      }
    }
  };
  const double steps =
      static_cast<double>(starts.back() * rule.channels) * wavefront::total_length(plan.others);
  workers.share_out(groups * std::ssize(plan.others), steps * Sweep::vectors, sweep_tasks);
}

template <class Rule>
void sweep_groups(const Context& context, const wavefront::Sweep<Rule>& job) {
  using Sweep = GroupSweep<Rule, false>;
  constexpr int lanes = Sweep::lanes;
  struct Worker {
    Sweep sweep;
    wavefront::Scratch<typename Rule::Value> rows;
    wavefront::Scratch<typename Rule::Value> columns;
  };
  const Rule& rule = job.rule;
  const wavefront::Plan& plan = job.plan;
  const Index groups = std::ssize(plan.group_rows) / lanes;
  if (groups == 0) return;
  const int width = wavefront::step_width(rule);
  std::vector<Worker> workers(context.threads());
  const auto sweep_tasks = [&](Index first, Index end, int thread) {
    Worker& worker = workers[thread];
    for (Index group = first; group < end; ++group) {
      const wavefront::Member* const xs = &plan.group_rows[group * lanes];
      const wavefront::Member* const ys = &plan.group_columns[group * lanes];
      const int longest = wavefront::longest_of({xs, lanes});
      const int count = Sweep::packed_rows(longest);
      auto* const rows = worker.rows.reserve(Index{count} * rule.channels * lanes);
      auto* const columns = worker.columns.reserve(Index{ys[0].length} * width * lanes);
      prefetch_group(job.columns, ys, lanes, width);
      pack_group(rule, job.rows, xs, count, rows);
      for (int lane = 0; lane < lanes; ++lane) {
        wavefront::pack_columns(job.columns, ys[lane], width, ys[0].length, columns + lane, lanes);
      }
      worker.sweep.run(rule, xs, rows, longest, ys, columns);
      for (int lane = 0; lane < lanes && xs[lane].index >= 0; ++lane) {
        job.board.put(xs[lane].index, ys[lane].index, worker.sweep.score(rule, lane));
      }
    }
  };
  double steps = 0;
  for (Index i = 0; i < groups * lanes; i += lanes) {
    steps += (plan.group_columns[i].length + 1.0) * (Sweep::packed_rows(plan.group_rows[i].length) + lanes);
  }
  wavefront::Workers(context).share_out(groups, steps * rule.channels, sweep_tasks);
}

}  // namespace lanewise::LANEWISE_TARGET
