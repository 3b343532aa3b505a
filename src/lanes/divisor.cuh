#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace lanewise::cuda {

/// Division by a run-time constant as one multiplication. Exact while value · divisor < 2³¹.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int divisor) : reciprocal_(ceil_div(std::uint32_t{1} << 31, divisor)) {}

  __device__ int divide(int value) const { return static_cast<int>(__umulhi(2U * value, reciprocal_)); }

 private:
  std::uint32_t reciprocal_ = 0;
};

}  // namespace lanewise::cuda
