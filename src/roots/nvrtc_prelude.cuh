// Stands in, under NVRTC, for the headers that need the standard library.
#pragma once

#define LANEWISE_INLINE __device__ __forceinline__
#define LANEWISE_TARGET cuda

namespace lanewise {

using Index = long;

namespace cuda {

template <class T>
using Lane = T;
template <class T>
using Mask = bool;

template <class T>
LANEWISE_INLINE T select(bool mask, T yes, T no) {
  return mask ? yes : no;
}

}  // namespace cuda
}  // namespace lanewise
