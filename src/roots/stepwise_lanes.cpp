#include "lanes/launch.hpp"
#include "roots/search_rows.hpp"
#include "roots/stepwise.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

struct Count {
  using Partial = Index;
  Index value = 0;

  LANEWISE_INLINE void operator+=(const Count& other) { value += other.value; }
  LANEWISE_INLINE void operator+=(Partial partial) { value += partial; }
};

struct StoreCount {
  Index* to;

  LANEWISE_INLINE void operator()(const Count& count) const { *to = count.value; }
};

template <class T>
void execute(const Context& context, const roots::AdvanceSearches<T>& job) {
  const roots::Searches<T> searches = job.searches;
  const auto advance = [=] LANEWISE_HD(Index & count, Index i, int active) {
    T* const column = searches.rows + i;
    T* const taken = column + (roots::evaluations_row * searches.stride);
    const Mask<T> running = load(taken) == T{0} && first_lanes<T>(active);
    if (!any(running)) return;
    Search<T> search = load_search(column, searches.stride);
    const Mask<T> goes_on = search.advance(load(job.values + i, active), job.evaluations, searches.limits);
    search.next = select(goes_on, search.next, search.x1);
    for_each_field(search, [&](int row, Lane<T> field) {
      T* const stored = column + (row * searches.stride);
      store(stored, select(running, field, load(stored)));
    });
    store(taken, select(running && !goes_on, Lane<T>(static_cast<T>(job.evaluations)), load(taken)));
    count += count_true(running && goes_on);
  };
  reduce_lanes<T, Count>(context, searches.count, searches.scratch, advance, StoreCount{searches.counted});
}

template <class T>
void execute(const Context& context, const roots::FinishSearches<T>& job) {
  const roots::Searches<T> searches = job.searches;
  const auto finish = [=] LANEWISE_HD(Index & count, Index i, int active) {
    const auto outcome = load_search(searches.rows + i, searches.stride).outcome(searches.limits);
    store(job.results.x + i, outcome.x, active);
    std::array<T, lane_count<T>> codes;
    store(codes.data(), outcome.status);
    const T* const taken = searches.rows + (roots::evaluations_row * searches.stride) + i;
    for (int lane = 0; lane < active; ++lane) {
      const auto status = static_cast<RootStatus>(static_cast<int>(codes[lane]));
      job.results.status[i + lane] = status;
      job.results.evaluations[i + lane] = static_cast<int>(taken[lane]);
      count += status == RootStatus::converged ? 1 : 0;
    }
  };
  reduce_lanes<T, Count>(context, searches.count, searches.scratch, finish, StoreCount{searches.counted});
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(roots::AdvanceSearches<float>)
LANEWISE_EXPORT_KERNEL(roots::AdvanceSearches<double>)
LANEWISE_EXPORT_KERNEL(roots::FinishSearches<float>)
LANEWISE_EXPORT_KERNEL(roots::FinishSearches<double>)

}  // namespace lanewise
