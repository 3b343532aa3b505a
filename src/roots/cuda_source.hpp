#pragma once

#include <string>

#include "roots/tree.hpp"

namespace lanewise::roots {

/// A kernel that takes a `Batch` of floats or of doubles. It is written from the nodes alone: no text of the
/// user's, not even a name, is in it.
std::string cuda_source(const Tree& tree, bool is_double);

}  // namespace lanewise::roots
