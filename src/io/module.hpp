#pragma once

#include "core/require.hpp"
#include "core/shared_library.hpp"

namespace lanewise::io {

/// An entry point of liblanewise_`module`.so, which is loaded now: its libraries take longer to load than a
/// small reconstruction takes to run.
template <class Function>
Function* module_function(std::string_view module, const char* name) {
  // The loader expands $ORIGIN to the folder of this library.
  const SharedLibrary<FileError> library({fmt::format("$ORIGIN/liblanewise_{}.so", module)},
                                         fmt::format("the {} module cannot be loaded", module));
  return library.find<Function>(name);
}

}  // namespace lanewise::io
