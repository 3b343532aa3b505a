// Tables of the rows of a run that a query lets through.
#include "io/orbits/query.hpp"

#include <algorithm>
#include <cmath>

#include "core/context.hpp"
#include "core/require.hpp"
#include "io/orbits/run_reader.hpp"

namespace lanewise::orbits {
namespace {

constexpr std::array<std::string_view, 7> subject_names{"results",   "events",   "initial",   "final",
                                                        "snapshots", "transits", "velocities"};

/// Some rows of a table, which get their values a column at a time.
class Block {
 public:
  struct Row {
    Index system;
    Index body = 0;
    /// Where the subject keeps it.
    Index at = 0;
  };

  std::vector<Row> rows;
  std::vector<Column> columns;

  void numbers(const std::string& name, const std::function<double(const Row&)>& value) { add(name, value); }
  void counts(const std::string& name, const std::function<Index(const Row&)>& value) { add(name, value); }
  void texts(const std::string& name, const std::function<std::string(const Row&)>& value) {
    add(name, value);
  }

 private:
  template <class T>
  void add(const std::string& name, const std::function<T(const Row&)>& value) {
    std::vector<T> values(rows.size());
    std::ranges::transform(rows, values.begin(), value);
    columns.push_back({.name = name, .values = std::move(values)});
  }
};

using Row = Block::Row;

/// Gives `sink` the rows that `add_rows` makes of the items from 0 to `count`, with the columns of
/// `add_columns`.
void in_blocks(Index count, const std::function<void(Index, std::vector<Row>&)>& add_rows,
               const std::function<void(Block&)>& add_columns, const TableSink& sink,
               const Execution& execution) {
  constexpr std::size_t most_rows = 1 << 14;
  const Context context(execution, Device::cpu());
  Index item = 0;
  do {
    Block block;
    while (item < count && block.rows.size() < most_rows) add_rows(item++, block.rows);
    add_columns(block);
    sink(block.columns);
    context.report("tabulating", item, count);
  } while (item < count);
}

class Tabulator {
 public:
  /// Its arguments must outlive it.
  Tabulator(const Ensemble& ensemble, const Labels& labels, std::span<const Status> statuses,
            const Query& query, const TableSink& sink, const Execution& execution)
      : ensemble_(&ensemble),
        labels_(&labels),
        query_(&query),
        sink_(&sink),
        execution_(&execution),
        chosen_(ensemble.systems, query.systems.empty() && query.names.empty()) {
    for (const auto& [first, last] : query.systems) {
      require(first >= 0 && first <= last && last < ensemble.systems,
              "there is no system {}; expected 0 to {}", first < 0 ? first : last, ensemble.systems - 1);
      std::fill(chosen_.begin() + first, chosen_.begin() + last + 1, true);
    }
    for (const std::string& name : query.names) {
      require(std::ranges::contains(labels.system_names, name), "no system is called '{}'", name);
      for (Index system = 0; system < ensemble.systems; ++system)
        chosen_[system] = chosen_[system] || labels.system_names[system] == name;
    }
    for (Index system = 0; !query.events.empty() && system < ensemble.systems; ++system)
      chosen_[system] = chosen_[system] && std::ranges::contains(query.events, statuses[system]);
    for (const int body : query.bodies)
      require(body >= 0 && body < ensemble.bodies, "there is no body {}; expected 0 to {}", body,
              ensemble.bodies - 1);
    require(query.earliest <= query.latest, "the times run from {} to {}; expected the earlier first",
            query.earliest, query.latest);
  }

  [[nodiscard]] std::pair<Index, Index> system_range() const {
    Index first = 0;
    Index last = std::ssize(chosen_) - 1;
    while (first <= last && !chosen_[first]) ++first;
    while (last >= first && !chosen_[last]) --last;
    return {first, last};
  }

  /// `system_of` says whose each of the states is.
  void states(const Ensemble& states, const std::function<Index(Index)>& system_of) const {
    const auto add_rows = [&](Index item, std::vector<Row>& rows) {
      if (!has(system_of(item), states.time_of(item))) return;
      for (int body = query_->convention ? 1 : 0; body < states.bodies_of(item); ++body) {
        if (has_body(body)) rows.push_back({system_of(item), body, item});
      }
    };
    emit(states.systems, add_rows, [&](Block& block) {
      const auto at = [&](const Row& row) { return row.at * states.bodies + row.body; };
      block.numbers("time", [&](const Row& row) { return states.time_of(row.at); });
      add_body(block);
      block.numbers("mass", [&](const Row& row) { return states.mass[at(row)]; });
      if (query_->convention) {
        add_elements(block, states, *query_->convention);
      } else {
        for (Index index = 0; const char* name : {"x", "y", "z", "vx", "vy", "vz"}) {
          const std::vector<double>& values = index < 3 ? states.position : states.velocity;
          block.numbers(name, [&](const Row& row) { return values[3 * at(row) + index % 3]; });
          ++index;
        }
      }
      if (!states.radius.empty())
        block.numbers("radius", [&](const Row& row) { return states.radius[at(row)]; });
      if (states.gravity != 1) block.numbers("G", [&](const Row&) { return states.gravity; });
    });
  }

  void states() const {
    states(*ensemble_, [](Index system) { return system; });
  }

  void snapshots(const Snapshots& snapshots) const {
    states(ensemble_of(snapshots, *ensemble_), [&](Index row) { return snapshots.system[row]; });
  }

  void transits(const std::vector<Transit>& transits) const {
    const auto add_rows = [&](Index item, std::vector<Row>& rows) {
      if (const Transit& transit = transits[item];
          has(transit.system, transit.time) && has_body(transit.body))
        rows.push_back({transit.system, transit.body, item});
    };
    emit(std::ssize(transits), add_rows, [&](Block& block) {
      add_body(block);
      block.counts("epoch", [&](const Row& row) { return transits[row.at].epoch; });
      block.numbers("time", [&](const Row& row) { return transits[row.at].time; });
      block.numbers("separation", [&](const Row& row) { return transits[row.at].separation; });
      block.numbers("speed", [&](const Row& row) { return transits[row.at].speed; });
    });
  }

  void velocities(const Outcome& outcome) const {
    const std::vector<double>& times = outcome.radial_velocity_times;
    const Index count = std::ssize(times);
    const auto add_rows = [&](Index item, std::vector<Row>& rows) {
      if (has(item / count, times[item % count])) rows.push_back({.system = item / count, .at = item});
    };
    emit(ensemble_->systems * count, add_rows, [&](Block& block) {
      block.numbers("time", [&](const Row& row) { return times[row.at % count]; });
      block.numbers("velocity", [&](const Row& row) { return outcome.result.radial_velocity[row.at]; });
    });
  }

  void results(const Result& result, bool events_only) const {
    const auto add_rows = [&](Index system, std::vector<Row>& rows) {
      const auto [body, other] = result.event_bodies[system];
      const bool counts = !events_only || !query_->events.empty() || files::is_event(result.status[system]);
      if (counts && has(system, ensemble_->time_of(system)) && (has_body(body) || has_body(other)))
        rows.push_back({system});
    };
    emit(ensemble_->systems, add_rows, [&](Block& block) {
      const auto add = [&](const char* name, const std::vector<double>& values) {
        if (!values.empty()) block.numbers(name, [&](const Row& row) { return values[row.system]; });
      };
      block.numbers("time", [&](const Row& row) { return ensemble_->time_of(row.system); });
      block.texts("status",
                  [&](const Row& row) { return std::string(status_name(result.status[row.system])); });
      block.counts("body", [&](const Row& row) { return result.event_bodies[row.system][0]; });
      block.counts("other_body", [&](const Row& row) { return result.event_bodies[row.system][1]; });
      block.counts("trusted", [&](const Row& row) { return result.trusted[row.system]; });
      if (events_only) return;
      add("chi_square", result.chi_square);
      add("megno", result.megno);
      add("energy_error", result.energy_error);
      add("angular_momentum_error", result.angular_momentum_error);
      add("step", result.step);
      block.counts("steps", [&](const Row& row) { return result.steps[row.system]; });
    });
  }

  void records(Subject subject, const Records& records) const {
    subject == Subject::transits ? transits(records.transits) : snapshots(records.snapshots);
  }

  void any(Subject subject, const Outcome& outcome) const {
    require(!query_->convention || subject == Subject::final || subject == Subject::snapshots,
            "{} have no elements; expected snapshots, or the initial or final states",
            subject_names.at(static_cast<std::size_t>(subject)));
    if (subject == Subject::results || subject == Subject::events) {
      results(outcome.result, subject == Subject::events);
    } else if (subject == Subject::velocities) {
      velocities(outcome);
    } else if (subject == Subject::final) {
      states();
    } else {
      records(subject, outcome.result.records);
    }
  }

 private:
  [[nodiscard]] bool has(Index system, double time) const {
    const double margin = 1e-13 * std::abs(time);
    return chosen_[system] && time + margin >= query_->earliest && time - margin <= query_->latest;
  }

  [[nodiscard]] bool has_body(int body) const {
    return query_->bodies.empty() || std::ranges::contains(query_->bodies, body);
  }

  void emit(Index count, const std::function<void(Index, std::vector<Row>&)>& add_rows,
            const std::function<void(Block&)>& add_columns) const {
    const auto add_all_columns = [&](Block& block) {
      block.counts("system", [](const Row& row) { return row.system; });
      if (!labels_->system_names.empty())
        block.texts("system_name", [&](const Row& row) { return labels_->system_names[row.system]; });
      if (!labels_->swarm_ids.empty())
        block.counts("id", [&](const Row& row) { return labels_->swarm_ids[row.system]; });
      add_columns(block);
    };
    in_blocks(count, add_rows, add_all_columns, *sink_, *execution_);
  }

  void add_body(Block& block) const {
    block.counts("body", [](const Row& row) { return row.body; });
    if (labels_->body_names.empty()) return;
    block.texts("name", [&](const Row& row) {
      return labels_->body_names[row.system * ensemble_->bodies + row.body];
    });
  }

  void add_elements(Block& block, const Ensemble& states, Convention convention) const {
    std::vector<Index> items;
    for (const Row& row : block.rows) {
      if (items.empty() || items.back() != row.at) items.push_back(row.at);
    }
    const Elements elements = to_elements(select(states, items), query_->elements, convention, *execution_);
    for (const auto& [element, values] : elements) {
      block.numbers(column_name(element, convention.angles), [&, &values = values](const Row& row) {
        return values[(std::ranges::lower_bound(items, row.at) - items.begin()) * (states.bodies - 1) +
                      row.body - 1];
      });
    }
    block.texts("frame", [&](const Row&) { return std::string(to_string(convention.frame)); });
    block.numbers("star_mass", [&](const Row& row) { return states.mass[row.at * states.bodies]; });
    if (!states.radius.empty())
      block.numbers("star_radius", [&](const Row& row) { return states.radius[row.at * states.bodies]; });
  }

  const Ensemble* ensemble_;
  const Labels* labels_;
  const Query* query_;
  const TableSink* sink_;
  const Execution* execution_;
  std::vector<bool> chosen_;
};

Subject subject_of(const Query& query, bool has_snapshots) {
  if (!query.subject && !query.events.empty() && !query.convention) return Subject::events;
  return query.subject.value_or(has_snapshots ? Subject::snapshots : Subject::final);
}

}  // namespace

Subject parse_subject(std::string_view name) {
  const auto* const found = std::ranges::find(subject_names, name);
  require(found != subject_names.end(),
          "found '{}'; expected results, events, initial, final, snapshots, transits or velocities", name);
  return static_cast<Subject>(found - subject_names.begin());
}

void files::tabulate_states(const Systems& systems, const TableSink& sink, const Execution& execution) {
  Tabulator(systems.ensemble, systems.labels, {}, {}, sink, execution).states();
}

void tabulate(const Outcome& outcome, const Query& query, const TableSink& sink, const Execution& execution) {
  const Result& result = outcome.result;
  require(query.subject != Subject::initial, "only a run file has the initial states");
  Tabulator(result.ensemble, outcome.labels, result.status, query, sink, execution)
      .any(subject_of(query, !result.records.snapshots.time.empty()), outcome);
}

void tabulate(const Path& run, const Query& query, const TableSink& sink, const Execution& execution) {
  const files::RunReader file(run);
  Outcome outcome = file.outcome(execution);
  const bool has_snapshots = !file.file().shape("settings/snapshot_times").empty();
  const Subject subject = subject_of(query, has_snapshots);
  const bool has_transits = file.file().attributes().contains("transits") &&
                            file.file().attributes().at("transits") == files::Attributes::mapped_type(1.0);
  require<FileError>((subject != Subject::snapshots || has_snapshots) &&
                         (subject != Subject::transits || has_transits) &&
                         (subject != Subject::velocities || !outcome.radial_velocity_times.empty()),
                     "{}: the run was not asked to record {}", run.string(),
                     subject_names.at(static_cast<std::size_t>(subject)));
  if (subject == Subject::initial) outcome.result.ensemble = file.assignment().systems.ensemble;
  const Tabulator tabulator(outcome.result.ensemble, outcome.labels, outcome.result.status, query, sink,
                            execution);
  // The outcome has no records, so for those this gives the columns alone.
  tabulator.any(subject == Subject::initial ? Subject::final : subject, outcome);
  if (subject != Subject::snapshots && subject != Subject::transits) return;
  const auto [first, last] = tabulator.system_range();
  file.read_records(
      subject == Subject::transits ? files::transit_stream : files::snapshot_stream, first, last,
      [&](const Records& records) { tabulator.records(subject, records); }, execution);
}

void tabulate(const StabilityMap& map, const TableSink& sink) {
  const auto& [x, y] = std::tie(map.options.x, map.options.y);
  const Result& result = map.result;
  const auto add_columns = [&](Block& block) {
    block.numbers(x.name(), [&](const Row& row) { return x.value(row.system % x.count); });
    block.numbers(y.name(), [&](const Row& row) { return y.value(row.system / x.count); });
    block.numbers(map.options.indicator == Indicator::megno ? "megno" : "survival",
                  [&](const Row& row) { return map.values[row.system]; });
    block.numbers("time", [&](const Row& row) { return result.ensemble.time_of(row.system); });
    block.texts("status", [&](const Row& row) { return std::string(to_string(result.status[row.system])); });
    block.counts("trusted", [&](const Row& row) { return result.trusted[row.system]; });
    block.numbers("energy_error", [&](const Row& row) { return result.energy_error[row.system]; });
  };
  in_blocks(std::ssize(map.values), [](Index cell, std::vector<Row>& rows) { rows.push_back({cell}); },
            add_columns, sink, {});
}

}  // namespace lanewise::orbits
