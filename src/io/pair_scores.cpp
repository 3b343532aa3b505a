#include <cerrno>
#include <deque>
#include <system_error>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/npy.hpp"
#include "lanewise/sequence_files.hpp"

namespace lanewise::io {
namespace {

using TextSink = std::function<void(std::string_view)>;

template <class T>
void write_rows(const PairScores& scores, const View<const T>& values, const TextSink& sink) {
  constexpr std::size_t piece_bytes = 1 << 16;
  std::vector<std::string> ys(scores.ys->size());
  std::ranges::transform(*scores.ys, ys.begin(), csv_text);
  std::string text = "x,y," + scores.heading + scores.more_headings + "\n";
  std::string start;
  std::array<char, 32> digits{};
  for (Index x = 0; x < values.shape[0]; ++x) {
    const std::string name = csv_text((*scores.xs)[x]) + ',';
    const bool is_matched = values.rank() == 1;
    const bool lists_all = !is_matched && scores.chosen.empty();
    const Index only = scores.chosen.empty() ? x : scores.chosen[x];
    for (Index y = lists_all ? 0 : only; y < (lists_all ? values.shape[1] : only + 1); ++y) {
      const T value = values.data[is_matched ? x : (x * values.shape[1]) + y];
      start.assign(name).append(ys[y]) += ',';
      start.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
      if (scores.describe) {
        scores.describe(x, y, start, text);
      } else {
        text.append(start) += '\n';
      }
      if (text.size() < piece_bytes) continue;
      sink(text);
      text.clear();
    }
  }
  sink(text);
}

void write_table(const PairScores& scores, const TextSink& sink) {
  std::visit([&](const auto& values) { write_rows(scores, values, sink); }, scores.values);
}

}  // namespace

std::vector<Index> PairScores::best(bool greatest, bool skips_own) const {
  const auto choose = [&](const auto& view) {
    require(view.rank() == 2 && view.shape[1] > (skips_own ? 1 : 0),
            "there is no other sequence to choose from");
    std::vector<Index> choices(view.shape[0], -1);
    for (Index x = 0; x < view.shape[0]; ++x) {
      const auto* const row = view.data + (x * view.shape[1]);
      for (Index y = 0, &choice = choices[x]; y < view.shape[1]; ++y) {
        if (skips_own && y == x) continue;
        if (choice < 0 || (greatest ? row[y] > row[choice] : row[y] < row[choice])) choice = y;
      }
    }
    return choices;
  };
  return std::visit(choose, values);
}

std::string csv_text(std::string_view text) {
  const bool is_negative_number = text.starts_with('-') &&
                                  text.find_first_not_of("0123456789.", 1) == std::string_view::npos &&
                                  text.size() > 1;
  std::string cell = text.find_first_of("=+-@\t\r") == 0 && !is_negative_number ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

void check_scores_name(const Path& path) {
  const std::optional<Format> format = format_by_extension(path);
  if (format != Format::csv && format != Format::npy) {
    fail<FileError>("{}: cannot write scores to this kind of file; expected .csv or .npy", path.string());
  }
}

void check_scores_outputs(const std::vector<Path>& outputs, const std::vector<Path>& inputs) {
  check_outputs(outputs);
  for (const Path& output : outputs) {
    check_scores_name(output);
    for (const Path& input : inputs) {
      std::error_code absent;
      require<FileError>(!std::filesystem::equivalent(input, output, absent),
                         "{}: is an input, and an output would overwrite it", input.string());
    }
  }
}

void write_scores(const PairScores& scores, const std::vector<Path>& outputs, const Execution& execution) {
  check_scores_outputs(outputs, {});
  std::deque<PendingFile> pending;
  for (const Path& path : outputs) {
    PendingFile& file = pending.emplace_back(path);
    const auto write = [&](std::string_view bytes) {
      file.write(bytes);
      if (execution.progress) {
        execution.progress(
            {.stage = "writing", .done = std::ssize(pending) - 1, .total = std::ssize(outputs)});
      }
    };
    const auto write_array = [&]<class T>(const View<const T>& view) {
      write(npy_header(fmt::format("<{}{}", std::is_integral_v<T> ? 'i' : 'f', sizeof(T)), view.shape));
      write({reinterpret_cast<const char*>(view.data), view.size() * sizeof(T)});
    };
    format_by_extension(path) == Format::npy ? std::visit(write_array, scores.values)
                                             : write_table(scores, write);
  }
  for (PendingFile& file : pending) file.close();
  for (PendingFile& file : pending) file.commit();
}

void print_scores(const PairScores& scores, std::FILE* stream) {
  write_table(scores, [stream](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stream) < text.size() || std::fflush(stream) != 0) {
      fail<FileError>("cannot print the scores: {}", std::generic_category().message(errno));
    }
  });
}

}  // namespace lanewise::io
