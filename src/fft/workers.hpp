// Threads and scratch memory that cost nothing when the job is small.
#pragma once

#include <omp.h>

#include <array>
#include <cstddef>
#include <exception>

#include "core/memory.hpp"

namespace lanewise::fft {

template <class Body>
[[gnu::noinline]] void share_among(int threads, Index count, const Body& body) {
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
  try {
    const Index first = count * omp_get_thread_num() / omp_get_num_threads();
    const Index end = count * (omp_get_thread_num() + 1) / omp_get_num_threads();
    if (first < end) body(first, end);
  } catch (...) {
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls `body(first, end)` on shares of [0, count). `threads` is 1 or the context's, as in `in_parallel`.
template <class Body>
[[gnu::always_inline]] inline void share_out(int threads, Index count, const Body& body) {
  if (threads == 1) {
    body(Index{0}, count);
  } else {
    share_among(threads, count, body);
  }
}

/// Uninitialised host memory for the life of a scope, on the stack if it is small.
class LocalScratch {
 public:
  LocalScratch(const Context& context, Index bytes) {
    if (bytes > std::ssize(small_)) take(context, bytes);
  }
  LocalScratch(const LocalScratch&) = delete;
  LocalScratch(LocalScratch&&) = delete;
  LocalScratch& operator=(const LocalScratch&) = delete;
  LocalScratch& operator=(LocalScratch&&) = delete;
  ~LocalScratch() {
    if (large_.size() > 0) give_back();
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(large_.size() > 0 ? large_.data() : small_.data());
  }

 private:
  void take(const Context& context, Index bytes);
  void give_back() noexcept;

  alignas(128) mutable std::array<std::byte, std::size_t{40} * 1024> small_;
  Buffer<std::byte> large_;
};

}  // namespace lanewise::fft
