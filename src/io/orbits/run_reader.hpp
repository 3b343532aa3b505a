#pragma once

#include <functional>

#include "io/orbits/run_format.hpp"

namespace lanewise::orbits::files {

/// What a run was asked to do.
struct Assignment {
  Systems systems;
  std::vector<double> until;
  Options options;
};

class RunReader {
 public:
  explicit RunReader(Path path);

  /// False for any file that does not say it is a run.
  static bool holds_run(const Path& path);

  [[nodiscard]] const TableReader& file() const { return file_; }
  [[nodiscard]] bool is_finished() const { return number("finished") != 0; }
  [[nodiscard]] const Commit& commit() const { return commit_; }
  [[nodiscard]] Assignment assignment() const;
  /// Takes an integration to the checkpoint, if there is one.
  void restore(Integration& integration) const;
  /// Without records.
  [[nodiscard]] Outcome outcome(const Execution& execution) const;
  /// Gives those of the systems from `first` to `last`, in order, a block at a time.
  void read_records(Stream stream, Index first, Index last, const std::function<void(const Records&)>& sink,
                    const Execution& execution) const;

 private:
  [[nodiscard]] double number(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] Records unpack(Stream stream, std::span<const double> rows) const;
  void check(bool condition, std::string_view what) const;

  Path path_;
  TableReader file_;
  Index systems_ = 0;
  int bodies_ = 0;
  Commit commit_;
};

}  // namespace lanewise::orbits::files
