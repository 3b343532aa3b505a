// Drives an integration into its file, and reads one back.
#include <chrono>
#include <exception>

#include "core/require.hpp"
#include "io/format.hpp"
#include "io/orbits/enabled.hpp"
#include "io/orbits/run_writer.hpp"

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

}  // namespace

bool is_run_name(const Path& path) {
  return io::format_by_extension(path) == io::Format::ismrmrd;
}

bool is_finished_run(const Path& path) {
  return RunReader(path).is_finished();
}

Outcome integrate(const Systems& systems, std::span<const double> until, const Options& options,
                  const Recording& recording, const Execution& execution) {
  require(is_run_name(recording.path), "{}: expected a run file's name to end in .h5",
          recording.path.string());
  require(systems.ensemble.systems > 0, "there are no systems to record");
  require(recording.checkpoint_seconds.value_or(0) >= 0, "checkpoints are {} s apart; expected 0 or more",
          recording.checkpoint_seconds.value_or(0));
  // A cancellation waits until the work done so far is saved.
  std::exception_ptr cancellation;
  Execution patient = execution;
  patient.progress = [&](const Progress& progress) {
    try {
      if (execution.progress && !cancellation) execution.progress(progress);
    } catch (...) {
      cancellation = std::current_exception();
    }
  };
  const Enabled enabled(systems);
  const std::vector<double> stored_until(until.begin(), until.end());
  Integration integration(enabled.ensemble(), enabled.until(until), options, patient);
  RunWriter writer(recording.path, systems, stored_until, options);
  if (auto outcome = take_up(writer, integration, recording, execution)) return std::move(*outcome);

  constexpr double work_per_checkpoint = 50;
  double due = now() + recording.checkpoint_seconds.value_or(1);
  while (!integration.done()) {
    integration.advance();
    writer.append(enabled.kept(integration.take_records()));
    if (const double start = now(); start >= due || cancellation) {
      writer.save(integration.checkpoint());
      due =
          now() + recording.checkpoint_seconds.value_or(std::max(1.0, work_per_checkpoint * (now() - start)));
    }
    if (cancellation) std::rethrow_exception(cancellation);
  }
  Outcome outcome = enabled.outcome(integration.result(), options);
  writer.finish(outcome.result, execution);
  return outcome;
}

Outcome resume(const Recording& recording, const Execution& execution) {
  if (const RunReader file(recording.path); file.is_finished()) return file.outcome(execution);
  const Assignment run = RunReader(recording.path).assignment();
  return integrate(run.systems, run.until, run.options, recording, execution);
}

Outcome read_run(const Path& path, std::optional<Index> system, const Execution& execution) {
  const RunReader file(path);
  Outcome outcome = file.outcome(execution);
  const auto extend = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  const auto keep = [&](const Records& more) {
    auto& [transits, snapshots] = outcome.result.records;
    extend(transits, more.transits);
    extend(snapshots.system, more.snapshots.system);
    extend(snapshots.time, more.snapshots.time);
    extend(snapshots.position, more.snapshots.position);
    extend(snapshots.velocity, more.snapshots.velocity);
  };
  for (const Stream stream : {snapshot_stream, transit_stream})
    file.read_records(stream, system.value_or(0), system.value_or(outcome.result.ensemble.systems - 1), keep,
                      execution);
  return outcome;
}

}  // namespace lanewise::orbits
