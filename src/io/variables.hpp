#pragma once

#include <string>
#include <vector>

#include "io/array_file.hpp"

// Files that hold several named arrays: NumPy's .npz and MATLAB's .mat. One is chosen as `file.mat:name`.
namespace lanewise::io {

struct Variable {
  /// A field of a MATLAB structure is `structure.field`.
  std::string name;
  Shape shape;
  ElementType type{};
};

/// Those that hold numbers.
std::vector<Variable> list_variables(const Path& file);
/// "kspace (8 x 64 x 64), traj (64 x 2)"
std::string listing(const std::vector<Variable>& variables);
/// Those with a name by which such content commonly goes.
std::vector<Variable> named_as(Content content, std::vector<Variable> variables);
/// The variable that `path` names; or else the file's only array, or the only one named as `content`.
ArrayFile open_variable(const Path& path, Content content);

/// A member of a zip archive.
struct ZipMember {
  std::string name;
  Index bytes = 0;
};

}  // namespace lanewise::io

// The modules' entry points, which throw `FileError`.
extern "C" {
void lanewise_list_zip(const lanewise::io::Path& file, std::vector<lanewise::io::ZipMember>& members);
void lanewise_open_zip(const lanewise::io::Path& file, const lanewise::io::ZipMember& member,
                       lanewise::io::ReadBytes& read);
void lanewise_list_mat(const lanewise::io::Path& file, std::vector<lanewise::io::Variable>& variables);
/// Writes the elements in the variable's `type`, first axis fastest.
void lanewise_read_mat(const lanewise::io::Path& file, const lanewise::io::Variable& variable, void* to);
}
