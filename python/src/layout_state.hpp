// A layout as nested tuples, for pickle. The structured bindings stop compiling if a member is added.
#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>

#include "casters.hpp"
#include "lanewise/io.hpp"

namespace lanewise::python::state {

inline auto members(io::Orientation& orientation) {
  auto& [centre, axes] = orientation;
  return std::tie(centre, axes);
}

inline auto members(io::Geometry& geometry) {
  auto& [voxel_size, orientation, slices, thickness] = geometry;
  return std::tie(voxel_size, orientation, slices, thickness);
}

inline auto members(io::Sequence& sequence) {
  auto& [repetition_time, echo_times, flip_angle, field_strength, position] = sequence;
  return std::tie(repetition_time, echo_times, flip_angle, field_strength, position);
}

inline auto members(io::Patient& patient) {
  auto& [name, id, birth_date, sex, study, frame_of_reference, utf8] = patient;
  return std::tie(name, id, birth_date, sex, study, frame_of_reference, utf8);
}

inline auto members(io::Layout& layout) {
  auto& [content, stack, space, geometry, sequence, patient, settings] = layout;
  return std::tie(content, stack, space, geometry, sequence, patient, settings);
}

inline auto members(io::Facts::value_type& fact) {
  return std::tie(fact.first, fact.second);
}

/// Texts become bytes, since a scanner's need not be UTF-8.
template <class T>
nb::object save(T& value) {
  if constexpr (requires { members(value); }) {
    return std::apply([](auto&... member) { return nb::make_tuple(save(member)...); }, members(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return nb::bytes(value.data(), value.size());
  } else if constexpr (requires { value.has_value(); }) {
    return value ? save(*value) : nb::none();
  } else if constexpr (requires { value.emplace_back(); }) {
    nb::list elements;
    for (auto& element : value) elements.append(save(element));
    return elements;
  } else if constexpr (std::is_enum_v<T>) {
    return nb::cast(static_cast<int>(value));
  } else {
    return nb::cast(value);
  }
}

/// Into a value that has just been made.
template <class T>
void restore(nb::handle saved, T& value) {
  if constexpr (requires { members(value); }) {
    std::size_t index = 0;
    std::apply([&](auto&... member) { (restore(saved[index++], member), ...); }, members(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto bytes = nb::cast<nb::bytes>(saved);
    value.assign(bytes.c_str(), bytes.size());
  } else if constexpr (requires { value.has_value(); }) {
    if (!saved.is_none()) restore(saved, value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    for (const nb::handle element : saved) restore(element, value.emplace_back());
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(nb::cast<int>(saved));
  } else {
    value = nb::cast<T>(saved);
  }
}

}  // namespace lanewise::python::state
