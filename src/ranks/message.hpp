// Values as bytes, between processes of one build.
#pragma once

#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/require.hpp"
#include "lanewise/array.hpp"
#include "ranks/transport.hpp"

namespace lanewise::ranks {

/// For a struct that owns memory: `static auto of(auto& value)` ties its members. Name them by a structured
/// binding, so that a new member cannot be forgotten.
template <class T>
struct Members;

template <class T>
concept Resizable = requires(T values) { values.resize(0); };

class Packer {
 public:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      add_elements(&value, 1);
    } else if constexpr (Resizable<T>) {
      add(std::ssize(value));
      add_elements(value.data(), std::ssize(value));
    } else {
      std::apply([&](const auto&... members) { (add(members), ...); }, Members<T>::of(value));
    }
  }

  template <class T>
  void add(const Array<T>& array) {
    require(!array.device().is_cuda(), "arrays pass between ranks from the host's memory, not a GPU's");
    add(array.empty() ? Shape{0} : array.shape());
    add_elements(array.data(), array.size());
  }

  Message message;

 private:
  template <class T>
  void add_elements(const T* values, Index count) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      const auto* bytes = reinterpret_cast<const char*>(values);
      message.insert(message.end(), bytes, bytes + (count * sizeof(T)));
    } else {
      for (Index index = 0; index < count; ++index) add(values[index]);
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::span<const char> message) : rest_(message) {}

  template <class T>
  void take(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      take_elements(&value, 1);
    } else if constexpr (Resizable<T>) {
      Index count = 0;
      take(count);
      check_room(count, 1);
      value.resize(count);
      take_elements(value.data(), count);
    } else {
      std::apply([&](auto&... members) { (take(members), ...); }, Members<T>::of(value));
    }
  }

  template <class T>
  void take(Array<T>& array) {
    Shape shape;
    take(shape);
    check_room(element_count(shape), sizeof(T));
    if (element_count(shape) > 0) array = Array<T>(shape);
    take_elements(array.data(), array.size());
  }

 private:
  void check_room(Index count, Index bytes) const {
    if (count < 0 || count > std::ssize(rest_) / bytes) throw Error("a message between ranks is cut short");
  }

  template <class T>
  void take_elements(T* values, Index count) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      check_room(count, sizeof(T));
      if (count > 0) std::memcpy(static_cast<void*>(values), rest_.data(), count * sizeof(T));
      rest_ = rest_.subspan(count * sizeof(T));
    } else {
      for (Index index = 0; index < count; ++index) take(values[index]);
    }
  }

  std::span<const char> rest_;
};

template <class T>
Message pack(const T& value) {
  Packer packer;
  packer.add(value);
  return std::move(packer.message);
}

template <class T>
T unpack(std::span<const char> message) {
  T value{};
  Unpacker(message).take(value);
  return value;
}

}  // namespace lanewise::ranks
