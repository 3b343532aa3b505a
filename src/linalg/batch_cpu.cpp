// A system in each lane. The matrices are transposed into lanes once, and then stay in cache.
#include <atomic>
#include <exception>
#include <vector>

#include "lanes/registers_cpu.hpp"
#include "lanes/shuffle_cpu.hpp"
#include "linalg/batch_solver.hpp"
#include "linalg/loops.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

/// Where row i of a packed lower triangle starts.
constexpr int triangle(int i) {
  return i * (i + 1) / 2;
}

/// Number k of each source goes to its lane of `to[places[k]]`.
template <class Real>
void read_into_lanes(const std::array<const Real*, lane_count<Real>>& sources, int count, const int* places,
                     Lane<Real>* to) {
  step_lanes<Real>(0, count, [&](Index first, int active) __attribute__((always_inline)) {
    std::array<Lane<Real>, lane_count<Real>> square;
    LANEWISE_UNROLL
    for (int i = 0; i < lane_count<Real>; ++i) square[i] = load(sources[i] + first, active);
    transpose(square);
    LANEWISE_UNROLL
    for (int i = 0; i < lane_count<Real>; ++i) {
      if (i < active) to[places == nullptr ? first + i : places[first + i]] = square[i];
    }
  });
}

template <class Real>
void write_from_lanes(const Lane<Real>* from, int count, int systems, Real* to) {
  for (int first = 0; first < count; first += lane_count<Real>) {
    std::array<Lane<Real>, lane_count<Real>> square;
    LANEWISE_UNROLL
    for (int i = 0; i < lane_count<Real>; ++i) square[i] = from[std::min(first + i, count - 1)];
    transpose(square);
    for (int i = 0; i < systems; ++i) store(to + (Index{i} * count) + first, square[i], count - first);
  }
}

constexpr Index cache_line = 64;

struct Fetcher {
  const char* next;
  Index pace;

  LANEWISE_INLINE void fetch() { __builtin_prefetch(std::exchange(next, next + pace), 0, 2); }
};

/// Lets the caller cancel a chunk in which some systems take far longer than those before them.
class Cancellation {
 public:
  Cancellation(const Context& context, const linalg::BatchChunk& chunk)
      : context_(&context), chunk_(&chunk) {}

  /// Throws on every thread, once the caller has.
  [[gnu::noinline]] void poll() const {
    if (omp_get_thread_num() == 0) context_->report("solving", chunk_->first, chunk_->all_systems);
    rethrow();
  }

  /// Runs `body`, unless one has thrown.
  template <class Body>
  void guard(const Body& body) {
    try {
      if (!has_failed_) body();
    } catch (...) {
#pragma omp critical(lanewise_batch_failure)
      if (!has_failed_) {
        failure_ = std::current_exception();
        has_failed_ = true;
      }
    }
  }

  void rethrow() const {
    if (has_failed_) std::rethrow_exception(failure_);
  }

 private:
  const Context* context_;
  const linalg::BatchChunk* chunk_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

/// The matrix is kept as two packed triangles, the upper one transposed. CG's steps read the lower one alone,
/// and use each entry twice.
template <class E>
class LaneTeam {
 public:
  using Real = Scalar<E>;
  using Value = Lanes<E>;
  static constexpr int parts = is_complex<E> ? 2 : 1;

  int n;
  Index first_system = 0;
  int systems = 0;

  static Index values_needed(int n) { return (2 * triangle(n)) + (batch_vectors * n); }

  /// Of each number of a row-major matrix.
  static std::vector<int> places_for(int n) {
    std::vector<int> places;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        const int place = j <= i ? triangle(i) + j : triangle(n) + triangle(j) + i;
        for (int part = 0; part < parts; ++part) places.push_back((parts * place) + part);
      }
    }
    return places;
  }

  LaneTeam(const linalg::SolveBatch<E>& job, const Cancellation& cancellation, const int* places,
           Value* memory)
      : n(job.n),
        job_(&job),
        cancellation_(&cancellation),
        places_(places),
        lower_(memory),
        upper_(memory + triangle(n)) {}

  void take(Index first) {
    first_system = first;
    systems = static_cast<int>(std::min<Index>(lane_count<Real>, job_->end - first));
    read_into_lanes<Real>(sources(job_->matrices, n * n, job_->sharing), parts * n * n, places_,
                          reinterpret_cast<Lane<Real>*>(lower_));
    const auto address_of = [&](Index system) {
      return reinterpret_cast<const char*>(job_->matrices +
                                           (std::min(system, job_->end) / job_->sharing * n * n));
    };
    ahead_ = address_of(first + lane_count<Real>);
    end_ahead_ = address_of(first + (Index{2} * lane_count<Real>));
    // The next matrices should arrive just before these are solved, if that takes as long as it did last
    // time.
    const Index fetches =
        std::exchange(products_, 0) * ((2 * n) + (n * std::max(n - together, 0) / (2 * together)));
    pace_ = std::min(cache_line, 1 + ((end_ahead_ - ahead_) * 4 / ((3 * fetches) + 1)));
  }

  Value* vector(int k) const { return upper_ + triangle(n) + (k * n); }
  Value diagonal(int row) const { return lower_[triangle(row) + row]; }
  static bool leads() { return true; }
  static void synchronize() {}
  static Lane<Real> sum(Lane<Real> value) { return value; }
  static Lane<Real> largest(Lane<Real> value) { return value; }

  template <class Body>
  LANEWISE_INLINE void each(const Body& body) const {
    const int rows = n;
    for (int row = 0; row < rows; ++row) body(row);
  }

  void read(const E* array, Value* to) const {
    read_into_lanes<Real>(sources(array, n, 1), parts * n, nullptr, reinterpret_cast<Lane<Real>*>(to));
  }

  void write(const Value* from, E* array) const {
    write_from_lanes(reinterpret_cast<const Lane<Real>*>(from), parts * n, systems,
                     reinterpret_cast<Real*>(array + (first_system * n)));
  }

  Mask<Real> is_asymmetric(int row, const Lane<Real>* roots) const {
    const Lane<Real> bound = roots[row] * static_cast<Real>(linalg::symmetry_tolerance<Real>);
    Mask<Real> found = differ<Real>(diagonal(row), diagonal(row), bound * roots[row]);
    for (int j = 0; j < row; ++j)
      found = found || differ<Real>(lower_[triangle(row) + j], upper_[triangle(row) + j], bound * roots[j]);
    return found;
  }

  void multiply(const Value* in, Value* out) { multiply_by<false>(in, out); }
  Lane<Real> multiply_hermitian(const Value* in, Value* out) { return multiply_by<true>(in, out); }

 private:
  static constexpr int together = is_complex<E> ? 2 : 4;

  /// Lanes past the last system repeat it.
  std::array<const Real*, lane_count<Real>> sources(const E* array, int elements, Index sharing) const {
    std::array<const Real*, lane_count<Real>> starts;
    for (int lane = 0; lane < lane_count<Real>; ++lane) {
      const Index system = first_system + std::min(lane, systems - 1);
      starts[lane] =
          reinterpret_cast<const Real*>(array + ((sharing == 1 ? system : system / sharing) * elements));
    }
    return starts;
  }

  template <bool hermitian>
  [[gnu::noinline]] Lane<Real> multiply_by(const Value* __restrict in, Value* __restrict out) {
    constexpr Index products_between_polls = 1 << 13;
    if (++all_products_ % products_between_polls == 0) cancellation_->poll();
    Fetcher fetcher{ahead_, ahead_ < end_ahead_ ? pace_ : 0};
    Lane<Real> curvature{};
    int row = 0;
    for (; row < n % together; ++row) curvature += multiply_rows<hermitian, 1>(row, in, out, fetcher);
    for (; row < n; row += together) curvature += multiply_rows<hermitian, together>(row, in, out, fetcher);
    ahead_ = fetcher.next;
    // The next right-hand sides, and the room for their solutions, come once the reading has died down.
    if (++products_ == 2 && first_system + (Index{2} * lane_count<Real>) <= job_->end) {
      const Index next = (first_system + lane_count<Real>)*n;
      for (Index i = next; i < next + (Index{lane_count<Real>} * n); i += cache_line / sizeof(E)) {
        fetch_ahead(job_->b, i);
        fetch_ahead(job_->x, i);
      }
    }
    return curvature;
  }

  /// Sets `out` for some rows, and adds their columns' share to the rows above. Returns the share of in·out
  /// that comes from both.
  template <bool hermitian, int count>
  LANEWISE_INLINE Lane<Real> multiply_rows(int first, const Value* __restrict in, Value* __restrict out,
                                           Fetcher& fetcher) const {
    const Index to_upper = upper_ - lower_;
    const auto mirror_of = [&](const Value* entry) {
      return hermitian ? conjugate(*entry) : entry[to_upper];
    };
    std::array<const Value*, count> rows;
    std::array<Value, count> factors;
    std::array<Value, count> left{};
    LANEWISE_UNROLL
    for (int i = 0; i < count; ++i) {
      rows[i] = i == 0 ? lower_ + triangle(first) : rows[i - 1] + first + i;
      factors[i] = in[first + i];
      fetcher.fetch();
      fetcher.fetch();
    }
    for (Index j = 0; j < first; ++j) {
      const Value factor = in[j];
      Value above = out[j];
      LANEWISE_UNROLL
      for (int i = 0; i < count; ++i) {
        const Value entry = in_register(rows[i][j]);
        left[i] += entry * factor;
        above += (hermitian ? conjugate(entry) : mirror_of(rows[i] + j)) * factors[i];
      }
      out[j] = above;
      fetcher.fetch();
    }
    std::array<Value, count> sums = left;
    LANEWISE_UNROLL
    for (int i = 0; i < count; ++i) {
      sums[i] += rows[i][first + i] * factors[i];
      LANEWISE_UNROLL
      for (int j = 0; j < i; ++j) {
        sums[i] += rows[i][first + j] * factors[j];
        sums[j] += mirror_of(rows[i] + first + j) * factors[i];
      }
    }
    Lane<Real> curvature{};
    LANEWISE_UNROLL
    for (int i = 0; i < count; ++i) {
      out[first + i] = sums[i];
      curvature += real_dot(factors[i], sums[i] + left[i]);
    }
    return curvature;
  }

  const linalg::SolveBatch<E>* job_;
  const Cancellation* cancellation_;
  const int* places_;
  Value* lower_;
  Value* upper_;
  const char* ahead_ = nullptr;
  const char* end_ahead_ = nullptr;
  Index pace_ = 0;
  Index products_ = 0;
  Index all_products_ = 0;
};

template <class E>
void execute(const Context& context, const linalg::SolveBatch<E>& job) {
  using Team = LaneTeam<E>;
  const std::vector<int> places = Team::places_for(job.n);
  const Buffer<Lanes<E>> memory(context, Team::values_needed(job.n) * context.threads());
  Cancellation cancellation(context, job);
  in_parallel(context, (job.end - job.first) * job.n * job.n, [&] {
    Team team(job, cancellation, places.data(),
              memory.data() + (Team::values_needed(job.n) * omp_get_thread_num()));
#pragma omp for schedule(guided) nowait
    for (Index first = job.first; first < job.end; first += lane_count<Scalar<E>>) {
      cancellation.guard([&] {
        team.take(first);
        BatchSolver<E, Team>(job, team).solve();
      });
    }
  });
  cancellation.rethrow();
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_FOR_ELEMENTS(linalg::SolveBatch)

}  // namespace lanewise
