#pragma once

#include <string>
#include <string_view>

namespace lanewise {

/// Of liblanewise_`module`.so, beside this library. `$ORIGIN` would not do: under a sanitizer or a profiler
/// that wraps dlopen, it names the wrapper's folder.
std::string module_path(std::string_view module);

}  // namespace lanewise
