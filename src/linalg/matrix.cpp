#include <algorithm>
#include <chrono>

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "linalg/batch.hpp"
#include "linalg/options.hpp"
#include "linalg/solver.hpp"
#include "linalg/sparse.hpp"

namespace lanewise::linalg {
namespace {

void check_shape(const Shape& shape, bool may_be_batch) {
  constexpr Index longest = std::numeric_limits<std::int32_t>::max() - window_rows;
  require(shape.size() == 2 || (may_be_batch && shape.size() > 2),
          "the matrix has shape {}; expected two axes{}", shape, may_be_batch ? ", or more for a batch" : "");
  require(std::all_of(shape.end() - 2, shape.end(),
                      [&](Index length) { return length > 0 && length <= longest; }),
          "the matrix has shape {}; expected 1 to {} rows and columns", shape, longest);
}

/// Solves a chunk at a time, so that the caller can cancel.
Report solve_in_chunks(const Context& context, Index systems, int iterations,
                       const std::function<void(const BatchChunk&)>& solve_chunk) {
  using Clock = std::chrono::steady_clock;
  constexpr int longest_history = 100'000;
  const int history_length = std::min(iterations, longest_history);
  const Buffer<Outcome> outcomes(context, systems);
  const Buffer<double> histories(context, Index{history_length} * Report::batch_histories);
  const auto failed = Buffer<int>::zeros(context, 1);
  Report report{.outcomes = {outcomes.memory(), {systems}, context.device()}};
  Index chunk = context.on_gpu() ? 1 << 17 : Index{16} * context.threads();
  for (Index first = 0; first < systems;) {
    context.report("solving", first, systems);
    const auto start = Clock::now();
    const Index end = std::min(systems, first + chunk);
    solve_chunk({first, end, systems, outcomes.data(), failed.data(), histories.data(), history_length});
    report.converged = failed.to_host(context)[0] == 0;
    if (Clock::now() - start < std::chrono::milliseconds(10)) chunk *= 4;
    first = end;
  }

  Index longest = 0;
  for (const Outcome& outcome : outcomes.to_host(context, std::min<Index>(systems, Report::batch_histories)))
    longest = std::max(
        longest, std::ssize(report.histories.emplace_back(std::min(outcome.iterations, history_length))));
  const std::vector<double> residuals = histories.to_host(context, longest * Report::batch_histories);
  for (Index system = 0; system < std::ssize(report.histories); ++system) {
    for (Index i = 0; i < std::ssize(report.histories[system]); ++i)
      report.histories[system][i] = residuals[(i * Report::batch_histories) + system];
  }
  return report;
}

bool hints_at_bad_input(const Outcome& outcome) {
  return outcome.status != Status::converged && outcome.status != Status::iteration_limit;
}

}  // namespace

std::vector<Outcome> Report::systems() const {
  const Execution execution;
  const Context context(execution, outcomes.device());
  std::vector<Outcome> host(outcomes.size());
  copy_bytes(context, host.data(), outcomes.data(), outcomes.size() * Index{sizeof(Outcome)});
  context.synchronize();
  return host;
}

template <class T>
struct Matrix<T>::State {
  using E = Element<T>;

  Shape shape;
  Device device;
  /// One of these three holds the matrix.
  Input<T> dense{};
  std::optional<SlicedMatrix<E>> sparse{};
  decltype(Operator<T>::apply) apply{};
  /// Unless it is dense.
  Buffer<E> diagonal{};

  [[nodiscard]] bool is_dense() const { return !sparse && !apply; }
  [[nodiscard]] Index rows() const { return shape[shape.size() - 2]; }
  [[nodiscard]] const E* dense_at(Index matrix) const {
    return dense.data() + (matrix * rows() * shape.back());
  }

  [[nodiscard]] Passes<E> passes(const Context& context, Index matrix) const {
    if (sparse) return sparse->passes(context);
    if (!apply) {
      return [&context, values = dense_at(matrix), columns = shape.back()](const Pass<E>& pass) {
        run(context, DensePass<E>{pass, values, columns});
      };
    }
    return [this, &context](const Pass<E>& pass) {
      // An operator cannot be told to skip, and a sweep that is skipped must leave its output alone.
      const Buffer<E> own = pass.work == PassWork::sweep ? Buffer<E>(context, pass.rows) : Buffer<E>();
      E* const products = own.data() != nullptr ? own.data() : pass.out;
      apply({reinterpret_cast<const T*>(pass.in), {pass.rows}, device},
            view_of<T>(context, products, {pass.rows}));
      if (pass.work != PassWork::product) run(context, OperatorPass<E>{pass, products});
    };
  }

  [[nodiscard]] Buffer<E> diagonal_of(const Context& context, Index matrix) const {
    if (!is_dense()) return diagonal;
    return to_buffer<T>(context,
                        {reinterpret_cast<const T*>(dense_at(matrix)), {rows()}, {rows() + 1}, device});
  }
};

template <class T>
Matrix<T>::Matrix(const View<const T>& dense, const Execution& execution) {
  check_shape(dense.shape, true);
  // Sending a matrix to a GPU takes as long as solving a small system, or sweeping a large one several times.
  const Index bytes = dense.size() * Index{sizeof(T)};
  const double core_seconds = dense.shape.back() > 64 ? 1e-9 * static_cast<double>(bytes) : 0;
  const Context context(execution, choose_device(execution, {dense.device}, core_seconds, bytes));
  if (!is_usable_in_place(context, dense)) require_memory(context, bytes, "a copy of the matrix");
  state_ = std::make_shared<const State>(
      State{.shape = dense.shape, .device = context.device(), .dense = Input<T>(context, dense)});
  context.synchronize();
}

template <class T>
Matrix<T>::Matrix(const Csr<T>& sparse, const Execution& execution) {
  check_shape(sparse.shape, false);
  require(sparse.values.rank() == 1, "the matrix's values have shape {}; expected one axis",
          sparse.values.shape);
  const Index entries = sparse.values.size();
  constexpr double typical_iterations = 300;
  const Index bytes = ((2 * entries) + (8 * sparse.shape[0])) * Index{sizeof(T) + sizeof(Index)};
  const Context context(execution,
                        choose_device(execution, {sparse.values.device},
                                      typical_iterations * 5e-10 * static_cast<double>(entries), bytes));
  State state{.shape = sparse.shape, .device = context.device()};
  const Input<T> values(context, sparse.values);
  state.diagonal =
      state.sparse.emplace(context, sparse.shape, sparse.row_starts, sparse.columns, values.data(), entries)
          .diagonal();
  state_ = std::make_shared<const State>(std::move(state));
}

template <class T>
Matrix<T>::Matrix(const Operator<T>& products, const Execution& execution) {
  const Shape shape{products.size, products.size};
  check_shape(shape, false);
  require(static_cast<bool>(products.apply), "the operator has no function to apply");
  const Context context(execution,
                        choose_device(execution, {products.diagonal ? products.diagonal->device : Device{}}));
  State state{.shape = shape, .device = context.device(), .apply = products.apply};
  if (products.diagonal) {
    require(products.diagonal->shape == Shape{products.size}, "the diagonal has shape {}; expected {}",
            products.diagonal->shape, products.size);
    state.diagonal = to_buffer(context, *products.diagonal);
    context.synchronize();
  }
  state_ = std::make_shared<const State>(std::move(state));
}

template <class T>
void Matrix<T>::multiply(const View<const T>& x, const View<T>& y, const Execution& execution) const {
  const Operands operands(shape(), x.shape, "x");
  require(y.shape == operands.result, "the product has shape {}, but its room has {}", operands.result,
          y.shape);
  const Context context(execution, device());
  const Input<T> in(context, x.with_axes(operands.axes));
  const Output<T> out(context, y.with_axes(operands.axes), overlap(x, y));
  const auto scratch = ReductionScratch::make(context);
  const Index rows = state_->rows();
  for (Index matrix = 0, vector = 0; matrix < operands.matrices; ++matrix) {
    const auto passes = state_->passes(context, matrix);
    for (; vector < (matrix + 1) * operands.vectors; ++vector) {
      context.report("multiplying", vector, operands.matrices * operands.vectors);
      passes({.rows = rows,
              .in = in.data() + (vector * shape().back()),
              .out = out.data() + (vector * rows),
              .scratch = scratch.data()});
    }
  }
  out.deliver(context);
}

template <class T>
Report Matrix<T>::solve(const Problem<T>& problem, const View<T>& x, const Options& options,
                        const Execution& execution) const {
  using E = Element<T>;
  using Real = Scalar<E>;
  const State& state = *state_;
  const Index n = state.rows();
  require(n == shape().back(), "the matrix has shape {}; expected a square one", shape());
  const Operands operands(shape(), problem.b.shape, "b");
  require(x.shape == problem.b.shape, "x has shape {}; expected that of b, {}", x.shape, problem.b.shape);
  if (problem.guess)
    require(problem.guess->shape == x.shape, "x0 has shape {}; expected that of b, {}", problem.guess->shape,
            x.shape);
  const Rules rules = rules_for(options, n, sizeof(Real) == sizeof(double));
  require(rules.method == Method::cg || state.is_dense() || state.diagonal.data() != nullptr,
          "Jacobi's method needs the operator's diagonal");
  const Matrix* const inverse = problem.preconditioner;
  require(inverse == nullptr ||
              (rules.method == Method::cg && inverse->shape() == shape() && inverse->device() == device()),
          "a preconditioner belongs to CG, and needs the matrix's shape, {}, and its device", shape());

  const Context context(execution, device());
  const Index systems = operands.matrices * operands.vectors;
  require_memory(context, (8 + (2 * systems)) * n * Index{sizeof(T)}, "the solve");
  const Input<T> b(context, problem.b.with_axes(operands.axes));
  const Input<T> guess =
      problem.guess ? Input<T>(context, problem.guess->with_axes(operands.axes)) : Input<T>();
  const Output<T> solution(context, x.with_axes(operands.axes),
                           overlap(problem.b, x) || (problem.guess && overlap(*problem.guess, x)));
  const Gauge<Real> gauge(context);
  Report report;
  if (state.is_dense() && systems > 1 && n <= largest_batched_system(context) && inverse == nullptr) {
    report = solve_in_chunks(context, systems, rules.iterations, [&](const BatchChunk& chunk) {
      run(context, SolveBatch<E>{chunk, static_cast<int>(n), operands.vectors, state.dense.data(), b.data(),
                                 guess.data(), solution.data(), rules});
    });
  } else {
    report.outcomes = Array<Outcome>({systems});
    for (Index matrix = 0, system = 0; system < systems; ++matrix) {
      const Solver<E> solver(context, gauge, state.passes(context, matrix),
                             inverse != nullptr ? inverse->state_->passes(context, matrix) : Passes<E>(),
                             state.diagonal_of(context, matrix).data(), n, rules);
      for (; system < (matrix + 1) * operands.vectors; ++system) {
        const Index at = system * n;
        const Outcome outcome = solver.solve(b.data() + at, problem.guess ? guess.data() + at : nullptr,
                                             solution.data() + at, report.histories.emplace_back());
        report.outcomes.data()[system] = outcome;
        report.converged = report.converged && outcome.status == Status::converged;
      }
    }
  }

  // Input that is not finite fails every solve that it enters, so the others need not read it twice.
  if (!report.converged && std::ranges::any_of(report.systems(), hints_at_bad_input)) {
    const auto require_finite = [&](const E* values, std::string_view name, const Shape& lengths,
                                    const std::vector<int>& axes) {
      if (values != nullptr)
        gauge.require_finite(reinterpret_cast<const Real*>(values), Solver<E>::parts, name, lengths, axes);
    };
    require_finite(b.data(), "b", x.shape, operands.axes);
    require_finite(guess.data(), "x0", x.shape, operands.axes);
    require_finite(state.dense.data(), "A", shape(), {});
    require_finite(state.diagonal.data(), "diagonal", {n}, {});
  }
  solution.deliver(context);
  context.synchronize();
  return report;
}

template <class T>
const Shape& Matrix<T>::shape() const {
  return state_->shape;
}

template <class T>
Device Matrix<T>::device() const {
  return state_->device;
}

template class Matrix<float>;
template class Matrix<double>;
template class Matrix<std::complex<float>>;
template class Matrix<std::complex<double>>;

}  // namespace lanewise::linalg
