#include "core/fork.hpp"

#include <pthread.h>

namespace lanewise {
namespace {

std::uint32_t& generation() {
  static std::uint32_t count = 1;
  return count;
}

[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, [] { ++generation(); });

}  // namespace

std::uint32_t process_generation() {
  return generation();
}

}  // namespace lanewise
