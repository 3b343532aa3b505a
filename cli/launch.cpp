#include "launch.hpp"

#include <thread>

namespace lanewise::cli {
namespace {

std::string& description() {
  static std::string text;
  return text;
}

void describe_job(const std::vector<std::string>& words) {
  std::error_code ignored;
  description() = std::filesystem::current_path(ignored).string();
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--device" || word == "--threads") {
      ++i;
    } else if (!word.starts_with("--device=") && !word.starts_with("--threads=") && word != "-q" &&
               word != "--quiet") {
      description().append(1, '\0').append(word);
    }
  }
}

}  // namespace

Ranks& ranks() {
  static Ranks all;
  return all;
}

void join_ranks(const std::vector<std::string>& words) {
  const bool shares_work = (!words.empty() && words[0] == "recon") ||
                           (words.size() > 1 && words[0] == "orbits" && words[1] == "run");
  if (!shares_work) return;
  describe_job(words);
  if (const auto launch = find_launch()) ranks().join(*launch, description());
}

const std::string& job_description() {
  return description();
}

void refuse_unshared(const std::string& command) {
  const int processes = find_launch().value_or(Launch{}).size;
  const bool only_prints = command == "devices" || command == "info";
  if (processes == ranks().size() || only_prints) return;
  throw InvalidArgument(fmt::format(
      "{} processes were started together, but only 'recon' and 'orbits run' share their work. Run "
      "'{}' alone, or set LANEWISE_MPI=0 if each process has a job of its own",
      processes, command));
}

void add_ranks(Table& summary) {
  if (ranks().size() > 1) summary.emplace_back("ranks", std::to_string(ranks().size()));
}

int end_with_error(const std::string& message, int status, bool is_refusal) {
  ranks().pass_to_leader(message, is_refusal);
  // With no MPI between them, the others give rank 0 time to say the same, and the launcher time to end them.
  if (ranks().size() == 1 && find_launch().value_or(Launch{}).rank > 0)
    std::this_thread::sleep_for(std::chrono::seconds(5));
  // Unlike std::println, it cannot throw when stderr is full.
  std::fputs(("lanewise: " + message + "\n").c_str(), stderr);
  ranks().abort(status);
  return status;
}

}  // namespace lanewise::cli
