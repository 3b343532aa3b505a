#include "roots/problems.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/require.hpp"
#include "lanes/staging.hpp"

namespace lanewise::roots {
namespace {

constexpr int most_iterations = 1'000'000;

template <class T>
T tolerance(std::string_view name, double value, T least) {
  require(std::isfinite(value) && value >= 0, "{} is {}; expected a finite number, 0 or more", name, value);
  return static_cast<T>(std::clamp<double>(value, least, largest<T>));
}

/// Without the repeats of axes that were already broadcast.
template <class T>
View<const T> distinct_elements(View<const T> view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = std::min<Index>(view.shape[axis], 1);
  }
  return view;
}

}  // namespace

template <class T>
Limits<T> limits_of(const RootOptions& options) {
  require(options.max_iterations >= 0 && options.max_iterations <= most_iterations,
          "the iteration limit is {}; expected 0 to {}", options.max_iterations, most_iterations);
  return {.xtol = tolerance("xtol", options.xtol, finest_xtol<T>),
          .rtol = tolerance("rtol", options.rtol, finest_rtol<T>),
          .ftol = tolerance("ftol", options.ftol, T{0}),
          .evaluations = options.max_iterations + 2,
          .no_root = std::numeric_limits<T>::quiet_NaN()};
}

template <class T>
Shape broadcast_shape(const Operands<T>& operands) {
  Shape shape;
  for (const auto& [name, view] : operands) {
    Shape wider = shape;
    if (view.shape.size() > shape.size()) wider.insert(wider.begin(), view.shape.size() - shape.size(), 1);
    auto length = wider.end() - view.rank();
    for (const Index own : view.shape) {
      require(own == 1 || *length == 1 || own == *length,
              "{} has shape {}; expected one that broadcasts with {}, that of the arguments before it", name,
              view.shape, shape);
      if (own != 1) *length = own;
      ++length;
    }
    shape = std::move(wider);
  }
  return shape;
}

template <class T>
View<const T> broadcast_to(const View<const T>& view, const Shape& shape) {
  Shape strides(shape.size(), 0);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] != 1) strides[shape.size() - view.rank() + axis] = view.strides[axis];
  }
  return {view.data, shape, std::move(strides), view.device};
}

template <class T>
Problems<T>::Problems(const Context& context, const Operands<T>& operands, const Shape& shape)
    : count(element_count(shape)), sources(operands.size()) {
  if (count == 0) return;
  std::vector<Shape> strides;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    View<const T> view = distinct_elements(operands[i].view);
    if (view.size() == 1 && !view.device.is_cuda()) {
      sources[i].number = *view.data;
    } else {
      if (view.device != context.device()) {
        view = view_of<T>(context, copies.emplace_back(to_buffer(context, view)).data(), view.shape);
      }
      sources[i].data = view.data;
    }
    strides.push_back(broadcast_to(view, shape).strides);
  }

  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    const int last = axes.rank - 1;
    bool continues = last >= 0;
    for (std::size_t i = 0; continues && i < sources.size(); ++i) {
      continues = strides[i][axis] == sources[i].strides[last] * axes.lengths[last];
    }
    if (continues) {
      axes.lengths[last] *= shape[axis];
      continue;
    }
    require(axes.rank < max_rank, "arguments of shape {} have more than {} strided axes", shape, max_rank);
    for (std::size_t i = 0; i < sources.size(); ++i) sources[i].strides[axes.rank] = strides[i][axis];
    axes.lengths[axes.rank++] = shape[axis];
  }
  if (axes.rank == 0) axes.lengths[axes.rank++] = 1;
}

template <class T>
ResultBuffers<T>::ResultBuffers(const Context& context, Index count) {
  require_memory(context, element_count({count, sizeof(T) + 8}), "the result");
  x = {context, count};
  status = {context, count};
  evaluations = {context, count};
}

template <class T>
Roots<T> ResultBuffers<T>::deliver(const Context& context, const Shape& shape, Device where) const {
  return {.x = to_array<T>(context, x, shape, where),
          .status = to_array<RootStatus>(context, status, shape, where),
          .evaluations = to_array<std::int32_t>(context, evaluations, shape, where),
          .device = context.device()};
}

template Limits<float> limits_of(const RootOptions&);
template Limits<double> limits_of(const RootOptions&);
template Shape broadcast_shape(const Operands<float>&);
template Shape broadcast_shape(const Operands<double>&);
template View<const float> broadcast_to(const View<const float>&, const Shape&);
template View<const double> broadcast_to(const View<const double>&, const Shape&);
template struct Problems<float>;
template struct Problems<double>;
template struct ResultBuffers<float>;
template struct ResultBuffers<double>;

}  // namespace lanewise::roots
