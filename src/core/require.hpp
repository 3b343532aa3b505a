#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "lanewise/array.hpp"
#include "lanewise/error.hpp"

// Messages can name a shape with no cost until they are thrown.
template <>
struct fmt::formatter<lanewise::Shape> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const lanewise::Shape& shape, format_context& context) {
    return fmt::format_to(context.out(), "{}", lanewise::to_string(shape));
  }
};

namespace lanewise {

template <class Failure = InvalidArgument, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Failure(fmt::format(message, std::forward<Args>(args)...));
}

template <class Failure = InvalidArgument, class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) fail<Failure>(message, std::forward<Args>(args)...);
}

}  // namespace lanewise
