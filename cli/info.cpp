#include "command.hpp"
#include "console.hpp"

namespace lanewise::cli {

Command info_command() {
  const auto path = std::make_shared<io::Path>();
  return {.name = "info",
          .summary = "Describe a scan or an array, or list a file's variables",
          .examples = "  lanewise info kspace.cfl\n  lanewise info scan.dat\n  lanewise info data.mat",
          .options = {{"FILE", "FILE", "The file", [=](const std::string& name) { *path = name; },
                       Count::required}},
          .run = [=] {
            print_table(stdout, io::describe(*path));
            return exit_success;
          }};
}

}  // namespace lanewise::cli
