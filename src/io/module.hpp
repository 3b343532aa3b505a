#pragma once

#include "core/module_path.hpp"
#include "core/require.hpp"
#include "core/shared_library.hpp"
#include "io/library_locks.hpp"

namespace lanewise::io {

/// An entry point of liblanewise_`module`.so, which is loaded now: its libraries take longer to load than a
/// small reconstruction takes to run. Do not keep it in a static: a child forked while that is being set
/// would wait on it for ever.
template <class Function>
Function* module_function(std::string_view module, const char* name) {
  const auto lock = lock_libraries();
  const SharedLibrary<FileError> library({module_path(module)},
                                         fmt::format("the {} module cannot be loaded", module));
  return library.find<Function>(name);
}

}  // namespace lanewise::io
