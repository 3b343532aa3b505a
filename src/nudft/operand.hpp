// Writes the operands of `MultiplyMatrices`, in the layout of the target being compiled.
#pragma once

#include "lanes/lane.hpp"
#include "nudft/product.hpp"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace lanewise::LANEWISE_TARGET {

#ifdef __CUDACC__
template <class T>
inline constexpr int panel_width = nudft::gpu_panel;
#else
template <class T>
inline constexpr int panel_width = lane_count<T>;
#endif

/// The start of row k in the panel that holds `column`.
template <class T>
LANEWISE_INLINE T* panel_row(const nudft::Operand<T>& matrix, Index k, Index column) {
  return matrix.values + (((column / panel_width<T> * matrix.pitch) + k) * panel_width<T>);
}

template <class T>
LANEWISE_INLINE void put(const nudft::Operand<T>& matrix, Index k, Index column, T value) {
  T* row = panel_row(matrix, k, column);
  const auto at = static_cast<int>(column & (panel_width<T> - 1));
#ifdef __CUDACC__
  if constexpr (std::is_same_v<T, float>) {
    const __half leading = __float2half_rn(value);
    reinterpret_cast<__half*>(row)[at] = leading;
    reinterpret_cast<__half*>(row)[panel_width<T> + at] = __float2half_rn(value - __half2float(leading));
  } else {
    row[at] = value;
  }
#else
  row[at] = value;
#endif
}

#ifndef __CUDACC__
template <class T>
LANEWISE_INLINE void put(const nudft::Operand<T>& matrix, Index k, Index column, Lane<T> values) {
  store(panel_row(matrix, k, column), values);
}
#endif

}  // namespace lanewise::LANEWISE_TARGET
