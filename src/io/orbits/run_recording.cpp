// Drives an integration into its file, and reads one back.
#include <chrono>
#include <exception>

#include "core/require.hpp"
#include "io/format.hpp"
#include "io/orbits/enabled.hpp"
#include "io/orbits/run_writer.hpp"
#include "lanewise/shared_orbits.hpp"
#include "orbits/host.hpp"
#include "orbits/shared_run.hpp"

namespace lanewise::orbits {
namespace {

using namespace files;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Begins the file, or goes on from it. Gives the outcome instead if the file has that already.
std::optional<Outcome> take_up(RunWriter& writer, Integration& integration, const Recording& recording,
                               const Execution& execution) {
  writer.claim();
  if (RunReader::holds_run(recording.path)) {
    const RunReader earlier(recording.path);
    if (!earlier.is_finished() || recording.keep_finished) {
      if (const auto difference = writer.difference_from(earlier)) {
        fail<FileError>(
            "{}: holds {} run that differs from this one in {}; {}remove it, or choose another name",
            recording.path.string(), earlier.is_finished() ? "a finished" : "an unfinished", *difference,
            earlier.is_finished() ? "" : "resume it as it is, ");
      }
      if (earlier.is_finished()) return earlier.outcome(execution);
      earlier.restore(integration);
      writer.go_on_from(earlier);
      return std::nullopt;
    }
  }
  writer.begin();
  return std::nullopt;
}

/// Takes an `Integration` or a `SharedRun` to its end. A fault is thrown once the work done so far is saved.
template <class Run>
Result drive(Run& run, const Enabled& enabled, RunWriter& writer, const Recording& recording,
             const std::exception_ptr& fault) {
  constexpr double work_per_checkpoint = 50;
  double due = now() + recording.checkpoint_seconds.value_or(1);
  while (!run.done()) {
    run.advance();
    writer.append(enabled.kept(run.take_records()));
    if (const double start = now(); start >= due || fault) {
      writer.save(run.checkpoint());
      due =
          now() + recording.checkpoint_seconds.value_or(std::max(1.0, work_per_checkpoint * (now() - start)));
    }
    if constexpr (std::is_same_v<Run, engine::SharedRun>) {
      if (run.awaits_work()) continue;
    }
    if (fault) std::rethrow_exception(fault);
  }
  return run.result();
}

Outcome record(const Ranks& ranks, const Systems& systems, std::span<const double> until,
               const Options& options, const Recording& recording, const Execution& execution) {
  require(is_run_name(recording.path), "{}: expected a run file's name to end in .h5",
          recording.path.string());
  require(systems.ensemble.systems > 0, "there are no systems to record");
  require(recording.checkpoint_seconds.value_or(0) >= 0, "checkpoints are {} s apart; expected 0 or more",
          recording.checkpoint_seconds.value_or(0));
  std::exception_ptr fault;
  const Execution patient = engine::deferring(execution, fault);
  const Enabled enabled(systems);
  const std::vector<double> stored_until(until.begin(), until.end());
  const std::vector<double> ends = enabled.until(until);
  Integration integration(enabled.ensemble(), ends, options, patient);
  RunWriter writer(recording.path, systems, stored_until, options);
  if (auto outcome = take_up(writer, integration, recording, execution)) return std::move(*outcome);

  Result result;
  if (ranks.size() == 1) {
    result = drive(integration, enabled, writer, recording, fault);
  } else {
    engine::SharedRun shared(ranks, integration, {enabled.ensemble(), ends, options}, patient, fault);
    result = drive(shared, enabled, writer, recording, fault);
  }
  Outcome outcome = enabled.outcome(std::move(result), options);
  writer.finish(outcome.result, execution);
  return outcome;
}

}  // namespace

bool is_run_name(const Path& path) {
  return io::format_by_extension(path) == io::Format::ismrmrd;
}

bool is_finished_run(const Path& path) {
  return RunReader(path).is_finished();
}

Outcome integrate(const Systems& systems, std::span<const double> until, const Options& options,
                  const Recording& recording, const Execution& execution) {
  return record({}, systems, until, options, recording, execution);
}

Outcome integrate(const Ranks& ranks, const Systems& systems, std::span<const double> until,
                  const Options& options, const std::optional<Recording>& recording,
                  const Execution& execution) {
  if (recording) return record(ranks, systems, until, options, *recording, execution);
  if (ranks.size() == 1) return integrate(systems, until, options, execution);
  const Enabled enabled(systems);
  const std::vector<double> ends = enabled.until(until);
  Integration whole(enabled.ensemble(), ends, options, execution);
  std::exception_ptr fault;
  engine::SharedRun shared(ranks, whole, {enabled.ensemble(), ends, options}, execution, fault);
  while (!shared.done()) {
    shared.advance();
    shared.take_records();
    if (fault) std::rethrow_exception(fault);
  }
  return enabled.outcome(shared.result(), options);
}

Outcome resume(const Ranks& ranks, const Recording& recording, const Execution& execution) {
  if (const RunReader file(recording.path); file.is_finished()) return file.outcome(execution);
  const Assignment run = RunReader(recording.path).assignment();
  return record(ranks, run.systems, run.until, run.options, recording, execution);
}

Outcome resume(const Recording& recording, const Execution& execution) {
  return resume({}, recording, execution);
}

void assist(const Ranks& ranks, const Execution& execution) {
  engine::work_on_leases(ranks::line_to_leader(ranks), execution);
}

Outcome read_run(const Path& path, std::optional<Index> system, const Execution& execution) {
  const RunReader file(path);
  Outcome outcome = file.outcome(execution);
  const auto keep = [&](const Records& more) { engine::append(outcome.result.records, more); };
  for (const Stream stream : {snapshot_stream, transit_stream})
    file.read_records(stream, system.value_or(0), system.value_or(outcome.result.ensemble.systems - 1), keep,
                      execution);
  return outcome;
}

}  // namespace lanewise::orbits
