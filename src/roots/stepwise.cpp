#include "roots/stepwise.hpp"

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/staging.hpp"
#include "roots/problems.hpp"

namespace lanewise {

template <class T>
struct RootSearch<T>::State {
  Device device;
  Shape shape;
  Buffer<T> rows;
  Buffer<ReductionScratch> scratch;
  Buffer<Index> counted;
  roots::Searches<T> searches;
  Index running = 0;
  int evaluations = 0;
  warp::Utilisation utilisation;

  [[nodiscard]] View<T> row(int index) const {
    return {rows.data() + (index * searches.stride), shape, device};
  }
};

template <class T>
RootSearch<T>::RootSearch(const Operand<T>& a, const Operand<T>& b, const Shape& shape,
                          const RootOptions& options, const Execution& execution)
    : state_(std::make_shared<State>()) {
  const roots::Limits<T> limits = roots::limits_of<T>(options);
  const roots::Operands<T> ends{{"the search", {nullptr, shape}}, {"a", a.view()}, {"b", b.view()}};
  const Shape widest = roots::broadcast_shape(ends);
  require(widest == shape, "a and b have shape {}; expected one that broadcasts to {}", widest, shape);

  const Context context(execution, choose_device(execution, {roots::home_of(ends)}));
  const Index count = element_count(shape);
  // An odd number of vectors keeps the rows from falling in the same cache sets.
  const Index stride = (ceil_div<Index>(count, roots::widest_vector) | 1) * roots::widest_vector;
  require_memory(context, element_count({stride, roots::evaluations_row + 1, sizeof(T)}), "the search");
  State& state = *state_;
  state.device = context.device();
  state.shape = shape;
  state.rows = Buffer<T>::zeros(context, stride * (roots::evaluations_row + 1));
  state.scratch = ReductionScratch::make(context);
  state.counted = {context, 1};
  state.searches = {count, stride, state.rows.data(), limits, state.scratch.data(), state.counted.data()};
  state.running = count;
  for (const auto& [row, end] : {std::pair(roots::point_row, &a), std::pair(roots::other_end_row, &b)}) {
    const View<const T> given = end->view();
    const Input<T> here(context, given);
    copy_view(context, roots::broadcast_to<T>({here.data(), given.shape, state.device}, shape),
              state.row(row));
  }
  context.synchronize();
}

template <class T>
void RootSearch<T>::points(const View<T>& x, const Execution& execution) const {
  require(x.shape == state_->shape, "x has shape {}; expected {}", x.shape, state_->shape);
  const Context context(execution, state_->device);
  copy_view(context, state_->row(roots::point_row), x);
  context.synchronize();
}

template <class T>
bool RootSearch<T>::advance(const View<const T>& values, const Execution& execution) {
  State& state = *state_;
  require(values.shape == state.shape, "the function's values have shape {}; expected that of x, {}",
          values.shape, state.shape);
  if (state.running == 0) return false;
  const Context context(execution, state.device);
  context.report("finding roots", state.searches.count - state.running, state.searches.count);
  const Input<T> input(context, values);
  state.utilisation.record(state.running, state.searches.count);
  run(context, roots::AdvanceSearches<T>{state.searches, input.data(), ++state.evaluations});
  state.running = state.counted.to_host(context).front();
  return state.running > 0;
}

template <class T>
Roots<T> RootSearch<T>::result(Device where, const Execution& execution) const {
  const State& state = *state_;
  require(state.running == 0, "{} problems are still being searched", state.running);
  const Context context(execution, state.device);
  const roots::ResultBuffers<T> results(context, state.searches.count);
  run(context, roots::FinishSearches<T>{state.searches, results.pointers()});
  Roots<T> found = results.deliver(context, state.shape, where);
  found.converged = state.counted.to_host(context).front();
  found.utilisation = state.utilisation;
  return found;
}

template class RootSearch<float>;
template class RootSearch<double>;

Root find_root(const std::function<double(double)>& f, double a, double b, const RootOptions& options) {
  const Execution execution{.device = Device::cpu(), .threads = 1};
  RootSearch<double> search(a, b, {}, options, execution);
  double number = 0;
  const View<double> view(&number, {});
  do {
    search.points(view, execution);
    number = f(number);
  } while (search.advance(view, execution));
  const Roots<double> found = search.result(Device::cpu(), execution);
  return {.x = *found.x.data(), .status = *found.status.data(), .evaluations = *found.evaluations.data()};
}

}  // namespace lanewise
