#include "lanewise/version.hpp"

namespace lanewise {

std::string_view version() {
  return LANEWISE_VERSION;
}

}  // namespace lanewise
