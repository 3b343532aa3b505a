#include "core/module_path.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>

#include "core/require.hpp"

namespace lanewise {

std::string module_path(std::string_view module) {
  static constexpr char in_this_library = 0;
  Dl_info symbol{};
  void* library = nullptr;
  std::array<char, PATH_MAX> folder{};
  require<Error>(dladdr1(&in_this_library, &symbol, &library, RTLD_DL_LINKMAP) != 0 &&
                     dlinfo(library, RTLD_DI_ORIGIN, folder.data()) == 0,
                 "the folder of Lanewise's library cannot be found");
  return fmt::format("{}/liblanewise_{}.so", folder.data(), module);
}

}  // namespace lanewise
