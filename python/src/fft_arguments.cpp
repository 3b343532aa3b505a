#include "fft_arguments.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

namespace lanewise::python {
namespace {

Index to_index(nb::handle value) {
  const Index index = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (index == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return index;
}

std::string shown(nb::handle value) {
  return nb::repr(value).c_str();
}

std::vector<Index> to_indices(nb::handle value, const std::string& name) {
  try {
    if (PySequence_Check(value.ptr()) == 0 && PyIndex_Check(value.ptr()) != 0) return {to_index(value)};
    std::vector<Index> indices;
    for (const nb::handle item : value) indices.push_back(to_index(item));
    return indices;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    throw InvalidArgument(name + " must be a scalar or iterable of integers; found " + shown(value));
  }
}

int to_axis(Index axis, Index rank) {
  if (axis < -rank || axis >= rank) {
    throw AxisError("axes exceeds dimensionality of input: axis " + std::to_string(axis) +
                    " of an array with " + std::to_string(rank));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

[[noreturn]] void refuse_points(nb::handle points) {
  throw InvalidArgument("invalid number of data points (" + shown(points) + ") specified");
}

void read_one_axis(FftRequest& request, bool from_half, nb::handle points, nb::handle axis) {
  request.axes = {to_axis(to_index(axis), std::ssize(request.shape))};
  Index& length = request.shape[request.axes[0]];
  if (!points.is_none()) {
    length = to_index(points);
  } else if (from_half) {
    length = 2 * (length - 1);
  }
  if (length < 1) refuse_points(nb::int_(length));
}

void read_several_axes(FftRequest& request, bool from_half, nb::handle points, nb::handle axes) {
  const Index rank = std::ssize(request.shape);
  Shape lengths = points.is_none() ? Shape{} : to_indices(points, "shape");
  if (axes.is_none()) {
    if (std::ssize(lengths) > rank) throw InvalidArgument("shape requires more axes than are present");
    request.axes.resize(points.is_none() ? rank : std::ssize(lengths));
    std::ranges::iota(request.axes, rank - std::ssize(request.axes));
  } else {
    for (const Index index : to_indices(axes, "axes")) {
      const int axis = to_axis(index, rank);
      if (std::ranges::contains(request.axes, axis)) throw InvalidArgument("all axes must be unique");
      request.axes.push_back(axis);
    }
  }
  if (request.axes.empty()) {
    if (request.real) throw InvalidArgument("at least 1 axis must be transformed");
    return;
  }
  if (points.is_none()) lengths.assign(request.axes.size(), -1);
  if (lengths.size() != request.axes.size()) {
    throw InvalidArgument("when given, axes and shape arguments have to be of the same length");
  }
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    Index& length = request.shape[request.axes[i]];
    length = lengths[i] = lengths[i] == -1 ? length : lengths[i];
  }
  if (std::ranges::min(lengths) < 1) refuse_points(nb::cast(lengths));
  if (from_half && points.is_none())
    request.shape[request.axes.back()] = std::max<Index>(2 * (lengths.back() - 1), 1);
}

FftNorm read_norm(nb::handle norm) {
  if (norm.is_none()) return FftNorm::backward;
  if (std::string_view name; nb::try_cast(norm, name)) {
    if (name == "backward") return FftNorm::backward;
    if (name == "ortho") return FftNorm::ortho;
    if (name == "forward") return FftNorm::forward;
  }
  throw InvalidArgument("Invalid norm value " + shown(norm) +
                        R"(, should be "backward", "ortho" or "forward")");
}

}  // namespace

FftRequest read_fft_request(const Shape& input, FftKind kind, nb::handle lengths, nb::handle axes,
                            nb::handle norm) {
  FftRequest request{.shape = input, .axes = {}, .norm = read_norm(norm), .real = kind.real(), .device = {}};
  (kind.several_axes() ? read_several_axes : read_one_axis)(request, kind.real() && kind.inverse(), lengths,
                                                            axes);
  return request;
}

int read_workers(nb::handle workers) {
  if (workers.is_none()) return 0;
  static const Index cpus = std::max(std::thread::hardware_concurrency(), 1U);
  const Index count = to_index(workers);
  if (count == 0) throw InvalidArgument("workers must not be zero");
  if (count < -cpus) {
    throw InvalidArgument("workers value out of range; got " + std::to_string(count) +
                          ", must not be less than " + std::to_string(-cpus));
  }
  return static_cast<int>(count < 0 ? count + 1 + cpus : std::min(count, cpus));
}

}  // namespace lanewise::python
