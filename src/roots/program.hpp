// An expression as instructions, each of which runs over a row of a tile.
#pragma once

#include <span>
#include <vector>

#include "roots/tile.hpp"
#include "roots/tree.hpp"

namespace lanewise::roots {

/// A row, or one of the program's constants.
struct Place {
  int index = 0;
  bool is_constant = false;
};

struct Instruction {
  Operation operation;
  int function;
  int row;
  Place left;
  Place right;
};

struct Program {
  explicit Program(const Tree& tree);

  std::vector<double> constants;
  /// What does not depend on x runs once for a tile, and the body on every pass.
  std::vector<Instruction> setup;
  std::vector<Instruction> body;
  int rows = 0;
  /// The rows that the body reads from the parameters and the setup.
  std::vector<int> carried;
};

/// Kernel, on the calling thread.
template <class T>
struct Interpret {
  std::span<const Instruction> instructions;
  /// Each `widest_vector` times over.
  const T* constants;
  Tile<T> tile;
};

}  // namespace lanewise::roots
