#pragma once

#include <vector>

#include "lanes/dispatch.hpp"

namespace lanewise::mri {

/// Smooths a measured field map, and extends it from where it is steady to where it is noise or zero. Pixels
/// whose frequencies differ at random would otherwise fit the model's errors with huge values. A map whose
/// noise turns the phase too little to matter within `seconds` is left exactly as it is.
void smooth_if_noisy(std::vector<float>& hertz, const Extent& extent, double seconds);

}  // namespace lanewise::mri
