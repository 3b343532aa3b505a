// How the library's types cross into Python. lanewise/_call.py makes the tuples, and keeps alive the memory
// that they point to.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <chrono>
#include <cstdint>

#include "lanewise/array.hpp"

namespace lanewise::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Runs Python's signal handlers and the caller's callback. Either cancels the call by raising.
class ProgressRelay {
 public:
  explicit ProgressRelay(nb::handle callback) : callback_(callback), wanted_(!callback.is_none()) {}

  void operator()(const Progress& progress) {
    // Taking the GIL from a busy thread costs milliseconds, so signals alone are looked at seldom.
    constexpr std::chrono::milliseconds interval(50);
    if (!wanted_ && Clock::now() - last_ < interval) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (wanted_) callback_(progress.stage, progress.done, progress.total);
    last_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  nb::handle callback_;
  bool wanted_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace lanewise::python

namespace nanobind::detail {

/// A GPU's index, or -1 for the CPU.
template <>
struct type_caster<lanewise::Device> {
  NB_TYPE_CASTER(lanewise::Device, const_name("int"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    int index = 0;
    if (!try_cast(source, index)) return false;
    value = index < 0 ? Value::cpu() : Value::cuda(index);
    return true;
  }

  static handle from_cpp(Value device, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyLong_FromLong(device.is_cuda() ? device.index : -1);
  }
};

/// (address, shape, strides in elements, device)
template <class T>
struct type_caster<lanewise::View<T>> {
  NB_TYPE_CASTER(lanewise::View<T>, const_name("View"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::tuple<std::uintptr_t, lanewise::Shape, lanewise::Shape, lanewise::Device> fields;
    if (!try_cast(source, fields)) return false;
    auto& [address, shape, strides, device] = fields;
    value = {std::bit_cast<T*>(address), std::move(shape), std::move(strides), device};
    return true;
  }
};

/// (device or None, threads, stream, progress or None)
template <>
struct type_caster<lanewise::Execution> {
  NB_TYPE_CASTER(lanewise::Execution, const_name("Execution"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::tuple<std::optional<lanewise::Device>, int, std::uintptr_t, handle> fields;
    if (!try_cast(source, fields)) return false;
    const auto& [device, threads, stream, callback] = fields;
    value = {.device = device,
             .threads = threads,
             .stream = std::bit_cast<void*>(stream),
             .progress = lanewise::python::ProgressRelay(callback)};
    return true;
  }
};

/// A DLPack exporter that owns the array, or None if it holds no memory.
template <class T>
struct type_caster<lanewise::Array<T>> {
  NB_TYPE_CASTER(lanewise::Array<T>, const_name("Exporter | None"))

  static handle from_cpp(Value&& array, rv_policy /*policy*/, cleanup_list* cleanup) noexcept {
    if (array.data() == nullptr) return none().release();
    auto* held = new Value(std::move(array));
    const capsule owner(held, [](void* pointer) noexcept { delete static_cast<Value*>(pointer); });
    const std::vector<std::size_t> lengths(held->shape().begin(), held->shape().end());
    const ndarray<array_api, T> exported(
        held->data(), lengths.size(), lengths.data(), owner, nullptr, nanobind::dtype<T>(),
        held->device().is_cuda() ? device::cuda::value : device::cpu::value, held->device().index);
    return make_caster<ndarray<array_api, T>>::from_cpp(exported, rv_policy::reference, cleanup);
  }
};

}  // namespace nanobind::detail
