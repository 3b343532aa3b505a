// A worker sends either a solved job or an empty message, which asks for the next.
#include "lanewise/shared_recon.hpp"

#include <set>

#include "core/context.hpp"
#include "io/reconstruct.hpp"
#include "ranks/crew.hpp"
#include "ranks/message.hpp"

namespace lanewise::ranks {

template <>
struct Members<mri::StageTime> {
  static auto of(auto& time) {
    auto& [stage, seconds] = time;
    return std::tie(stage, seconds);
  }
};

template <>
struct Members<mri::Reconstruction> {
  static auto of(auto& result) {
    auto& [image, maps, lambda, residuals, converged, coils, samples, device, components, time_lambda, level,
           noise, virtual_coils, delays, segments, batches, timings] = result;
    return std::tie(image, maps, lambda, residuals, converged, coils, samples, device, components,
                    time_lambda, level, noise, virtual_coils, delays, segments, batches, timings);
  }
};

template <>
struct Members<io::SolvedJob> {
  static auto of(auto& solved) {
    auto& [job, result, steps, blank, shape, field_of_view] = solved;
    return std::tie(job, result, steps, blank, shape, field_of_view);
  }
};

}  // namespace lanewise::ranks

namespace lanewise::io {
namespace {

using ranks::pack;
using ranks::unpack;

/// Keeps track of the jobs, and has each in the journal before it counts as done.
class Ledger {
 public:
  Ledger(Gatherer& gatherer, Journal* journal)
      : gatherer_(&gatherer),
        journal_(journal),
        restored_(gatherer.jobs().size()),
        missing_(gatherer.jobs().size()) {
    while (const auto entry = journal_ != nullptr ? journal_->read() : std::nullopt) {
      auto solved = unpack<SolvedJob>(*entry);
      if (restored_.at(solved.job)) continue;
      restored_[solved.job] = true;
      gather(std::move(solved));
    }
  }

  [[nodiscard]] Index missing() const { return missing_; }

  std::optional<Index> next() {
    while (next_ < std::ssize(restored_) && restored_[next_]) ++next_;
    return next_ < std::ssize(restored_) ? std::optional(next_++) : std::nullopt;
  }

  void add(const ranks::Message& solved) {
    if (journal_ != nullptr) journal_->append(solved);
    gather(unpack<SolvedJob>(solved));
  }

 private:
  void gather(SolvedJob solved) {
    gatherer_->add(std::move(solved));
    --missing_;
  }

  Gatherer* gatherer_;
  Journal* journal_;
  std::vector<bool> restored_;
  Index missing_;
  Index next_ = 0;
};

void work_on_jobs(const ranks::Line& line, JobSolver solver, Index share, const Execution& execution) {
  const auto ask = [&] {
    line.send({});
    const auto answer = line.receive();
    return answer ? unpack<std::optional<Index>>(*answer) : std::nullopt;
  };
  std::move(solver).run(ask, share, [&](const SolvedJob& solved) { line.send(pack(solved)); }, execution);
}

void lead(ranks::Crew& crew, Ledger& ledger, Index jobs, const Execution& execution) {
  const Context context(execution, Device::cpu());
  // A rank that has not been heard from may yet fail.
  std::set<int> turned_away;
  while (ledger.missing() > 0 || std::ssize(turned_away) < crew.size()) {
    context.report("frames", jobs - ledger.missing(), jobs);
    const auto news = crew.receive(ranks::Clock::now() + std::chrono::milliseconds(50));
    if (!news) continue;
    if (news->failure) std::rethrow_exception(news->failure);
    if (!news->message.empty()) {
      ledger.add(news->message);
      continue;
    }
    const std::optional<Index> job = ledger.next();
    if (!job) turned_away.insert(news->rank);
    crew.send(news->rank, pack(job));
  }
}

Index share_of(Index jobs, const Ranks& ranks) {
  return (jobs + ranks.size() - 1) / ranks.size();
}

}  // namespace

DatasetReconstruction reconstruct(const Ranks& ranks, Journal* journal, const Dataset& dataset,
                                  const mri::ReconstructionOptions& options, const Execution& execution,
                                  bool keep_maps) {
  Gatherer gatherer(dataset, options, keep_maps);
  const Index jobs = gatherer.jobs().size();
  if (jobs == 1 || (ranks.size() == 1 && journal == nullptr))
    return reconstruct(dataset, options, execution, keep_maps);
  Ledger ledger(gatherer, journal);
  if (ranks.size() == 1) {
    JobSolver(dataset, options, keep_maps)
        .run([&] { return ledger.next(); }, ledger.missing(),
             [&](const SolvedJob& solved) { ledger.add(pack(solved)); }, execution);
  } else {
    ranks::Crew crew(ranks, execution, [&](const ranks::Line& line, const Execution& own) {
      work_on_jobs(line, {dataset, options, keep_maps}, share_of(jobs, ranks), own);
    });
    lead(crew, ledger, jobs, execution);
  }
  return std::move(gatherer).finish();
}

void assist(const Ranks& ranks, const Dataset& dataset, const mri::ReconstructionOptions& options,
            const Execution& execution, bool keep_maps) {
  const Index jobs = Jobs(dataset, options).size();
  if (jobs > 1)
    work_on_jobs(ranks::line_to_leader(ranks), {dataset, options, keep_maps}, share_of(jobs, ranks),
                 execution);
}

}  // namespace lanewise::io
