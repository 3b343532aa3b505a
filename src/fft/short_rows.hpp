// The CPU's method for rows so short that one butterfly is their whole transform.
#pragma once

#include "fft/lines.hpp"

namespace lanewise::fft {

/// Transforms whole complex lines that lie end to end, on the calling thread.
template <class T>
using ShortRows = void (*)(const Lines<T>&);

/// Kernel: sets `found` if there is a function for this length. Calling that needs no context.
template <class T>
struct FindShortRows {
  Index length;
  ShortRows<T>* found;
};

}  // namespace lanewise::fft
