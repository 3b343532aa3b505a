#include "io/variables.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "core/text.hpp"
#include "io/file.hpp"
#include "io/library_locks.hpp"
#include "io/module.hpp"
#include "io/npy.hpp"

namespace lanewise::io {
namespace {

constexpr std::string_view member_extension = ".npy";

void check_claim(const Path& path, const Path& file, double bytes) {
  const Index size = InputFile(file).size();
  require<FileError>(bytes <= best_deflate_ratio * static_cast<double>(size),
                     "{}: claims {:.3g} bytes, but the file has only {}", path.string(), bytes, size);
}

std::vector<ZipMember> npz_members(const Path& file) {
  auto* const list = module_function<decltype(lanewise_list_zip)>("zip", "lanewise_list_zip");
  std::vector<ZipMember> members;
  const auto lock = lock_libraries();  // opening an archive takes the C library's lock on the time zone
  list(file, members);
  std::erase_if(members, [](const ZipMember& member) { return !member.name.ends_with(member_extension); });
  return members;
}

std::string variable_name(const ZipMember& member) {
  return member.name.substr(0, member.name.size() - member_extension.size());
}

ArrayFile open_member(const Path& file, const ZipMember& member) {
  auto* const open = module_function<decltype(lanewise_open_zip)>("zip", "lanewise_open_zip");
  const Path path = with_variable(file, printable(variable_name(member)));
  check_claim(path, file, static_cast<double>(member.bytes));
  const auto read_from = [open, file, member](Index offset) {
    ReadBytes read;
    {
      const auto lock = lock_libraries();
      open(file, member, read);
    }
    std::vector<char> skipped(std::min(offset, Index{1} << 16));
    for (Index left = offset; left > 0; left -= std::ssize(skipped))
      read(skipped.data(), std::min(left, std::ssize(skipped)));
    return read;
  };
  ArrayFile array = read_npy_header(path, {.size = member.bytes, .read_from = read_from});
  array.format = Format::npz;
  return array;
}

/// matio reads what a version 5 file lacks as zeros, or passes over the variable.
void check_whole_mat(const Path& path) {
  constexpr Index header_bytes = 128;
  const InputFile file(path);
  if (file.read_text(header_bytes - 4, 4) != std::string_view("\0\1IM", 4)) return;
  std::array<std::uint32_t, 2> type_and_bytes{};
  Index end = header_bytes;
  for (; end + 8 <= file.size(); end += 8 + Index{type_and_bytes[1]}) file.read(end, &type_and_bytes, 8);
  require<FileError>(end <= file.size(), "{}: is truncated: found {} bytes, expected at least {}",
                     path.string(), file.size(), end);
}

ArrayFile open_mat_variable(const Path& file, const Variable& variable) {
  auto* const read = module_function<decltype(lanewise_read_mat)>("matlab", "lanewise_read_mat");
  const Path path = with_variable(file, printable(variable.name));
  double count = 1;  // MATLAB stores whole numbers in as little as a byte each
  for (const Index length : variable.shape) count *= static_cast<double>(length);
  check_claim(path, file, count);
  const Index size = element_count(variable.shape) * variable.type.bytes;
  const auto read_from = [=](Index offset) -> ReadBytes {
    const auto bytes = std::make_shared<Array<char>>(Shape{size});
    const auto lock = lock_hdf5();
    read(file, variable, bytes->data());
    return [bytes, offset](void* to, Index length) mutable {
      std::memcpy(to, bytes->data() + std::exchange(offset, offset + length), length);
    };
  };
  return {.format = Format::mat,
          .path = path,
          .shape = variable.shape,
          .column_major = true,
          .type = variable.type,
          .bytes = {.size = size, .read_from = read_from}};
}

bool is_scalar(const Variable& variable) {
  return std::ranges::all_of(variable.shape, [](Index length) { return length == 1; });
}

Variable choose(const VariablePath& path, Content content) {
  const std::vector<Variable> all = list_variables(path.file);
  const std::string file = path.file.string();
  require<FileError>(!all.empty(), "{}: holds no array of numbers", file);
  if (!path.name.empty()) {
    const auto found = std::ranges::find(all, path.name, &Variable::name);
    require<FileError>(found != all.end(), "{}: has no array of numbers named '{}'; it holds {}", file,
                       path.name, listing(all));
    return *found;
  }
  std::vector<Variable> arrays = all;
  if (arrays.size() > 1) std::erase_if(arrays, is_scalar);
  if (arrays.size() > 1) arrays = named_as(content, arrays);
  require<FileError>(arrays.size() == 1, "{0}: holds {1}; choose one as {0}:NAME", file, listing(all));
  return arrays.front();
}

}  // namespace

std::vector<Variable> list_variables(const Path& file) {
  std::vector<Variable> variables;
  if (input_format(file) == Format::mat) {
    auto* const list = module_function<decltype(lanewise_list_mat)>("matlab", "lanewise_list_mat");
    check_whole_mat(file);
    const auto lock = lock_hdf5();
    list(file, variables);
    return variables;
  }
  for (const ZipMember& member : npz_members(file)) {
    try {
      const ArrayFile array = open_member(file, member);
      variables.push_back({.name = variable_name(member), .shape = array.shape, .type = array.type});
    } catch (const NotNumbers&) {
      continue;  // texts and pickles may lie beside the arrays
    }
  }
  return variables;
}

std::string listing(const std::vector<Variable>& variables) {
  constexpr std::size_t most = 20;
  std::string text;
  for (const Variable& variable : std::span(variables).first(std::min(most, variables.size()))) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", printable(variable.name),
                        is_scalar(variable) ? Shape{1} : variable.shape);
  }
  return variables.size() > most ? fmt::format("{} and {} more", text, variables.size() - most) : text;
}

std::vector<Variable> named_as(Content content, std::vector<Variable> variables) {
  constexpr std::string_view of_kspace = "kspace k_space ksp kdata data dat raw rawdata";
  constexpr std::array<std::string_view, 5> names_by_content{
      "image img", of_kspace, of_kspace, "trajectory traj ktraj coord coords", "maps smaps mps sens csm"};
  const auto names = split(names_by_content.at(static_cast<std::size_t>(content)), " ");
  std::erase_if(variables, [&](const Variable& variable) {
    return !std::ranges::contains(names, lower_case(variable.name.substr(variable.name.rfind('.') + 1)));
  });
  return variables;
}

ArrayFile open_variable(const Path& path, Content content) {
  const VariablePath parts = split_variable(path);
  const Variable variable = choose(parts, content);
  if (input_format(path) == Format::mat) return open_mat_variable(parts.file, variable);
  const std::vector<ZipMember> members = npz_members(parts.file);
  const auto member = std::ranges::find(members, variable.name, variable_name);
  require<FileError>(member != members.end(), "{}: changed while it was read", parts.file.string());
  return open_member(parts.file, *member);
}

}  // namespace lanewise::io
