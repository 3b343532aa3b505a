#pragma once

#include "io/variables.hpp"

// A MAT-file of version 7.3 is HDF5. matio passes over the arrays in those that h5py has written.
namespace lanewise::io {

void list_version73(const Path& path, std::vector<Variable>& variables);
void read_version73(const Path& path, const Variable& variable, void* to);

}  // namespace lanewise::io
