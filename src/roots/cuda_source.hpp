#pragma once

#include <string>

#include "roots/tree.hpp"

namespace lanewise::roots {

/// This many of the tree's constants are an argument, so that expressions that differ only in their numbers
/// are compiled once. Any later ones are in the source.
inline constexpr int passed_constants = 128;

/// A kernel that takes a `Batch` and those constants, in floats or in doubles. It is written from the nodes
/// alone: no text of the user's, not even a name, is in it.
std::string cuda_source(const Tree& tree, bool is_double);

}  // namespace lanewise::roots
