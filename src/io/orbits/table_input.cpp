// A table with a row for each body: its mass, and its state or its elements.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/orbits/readers.hpp"

namespace lanewise::orbits::files {
namespace {

constexpr std::array<std::string_view, 6> state_names{"x", "y", "z", "vx", "vy", "vz"};

class BodyTable {
 public:
  BodyTable(const io::CsvTable& table, const Path& path, const ReadOptions& options)
      : table_(&table), path_(path.string()), options_(&options), taken_(table.columns(), false) {}

  Systems read(const Execution& execution) {
    const auto mass = take({"mass", "m"});
    if (!mass) {
      fail<FileError>("{}: has no column 'mass' or 'm'; expected a header such as m,x,y,z,vx,vy,vz or {}",
                      path_, "m,a,e,inc_deg,mean_anomaly_deg");
    }
    const auto star_mass = take({"star_mass", "stellar_mass", "mstar", "m_star"});
    first_body_ = star_mass ? 1 : 0;
    place_rows(execution);
    Ensemble& ensemble = systems_.ensemble;
    scatter(ensemble.mass, table_->numbers(*mass), ensemble.bodies, 1, 0);
    if (star_mass) fill_stars(ensemble.mass, *star_mass);
    if (const auto radius = take({"radius"}))
      scatter(ensemble.radius, table_->numbers(*radius, 0), ensemble.bodies, 1, 0);
    if (const auto radius = star_mass ? take({"star_radius"}) : std::nullopt)
      fill_stars(ensemble.radius, *radius);
    read_names();
    read_constants();
    if (table_->find("x") || table_->find("vx")) {
      read_states();
    } else {
      read_elements(execution);
    }
    for (int column = 0; column < table_->columns(); ++column) {
      if (!taken_[column])
        systems_.notes.push_back(
            fmt::format("the column '{}' is not used", printable(table_->names()[column])));
    }
    return std::move(systems_);
  }

 private:
  std::optional<int> take(std::initializer_list<std::string_view> names) {
    const auto column = find_any(*table_, names);
    if (column) taken_[*column] = true;
    return column;
  }

  template <class... Args>
  void expect(bool condition, Index row, fmt::format_string<Args...> message, Args&&... args) const {
    if (condition) return;
    fail<FileError>("{}, line {}: system {}, body {}: {}", path_, table_->line(row), system_[row], body_[row],
                    fmt::format(message, std::forward<Args>(args)...));
  }

  /// Systems come in the order in which they first appear, and their bodies in the order of the rows, unless
  /// a column numbers them.
  void place_rows(const Execution& execution) {
    const auto system = take({"system", "system_id", "sys", "system_name", "host"});
    const auto system_name = take({"system_name"});
    std::unordered_map<std::string_view, Index> known;
    std::vector<int> counts;
    std::vector<std::string>& names = systems_.labels.system_names;
    bool named = false;
    for (Index row = 0; row < table_->rows(); ++row) {
      const std::string_view key = system ? table_->text(row, *system) : "0";
      if (key.empty())
        fail<FileError>("{}, line {}: the system is empty; expected its name or number", path_,
                        table_->line(row));
      const auto [entry, is_new] = known.try_emplace(key, std::ssize(counts));
      if (is_new) {
        counts.push_back(first_body_);
        names.emplace_back(system_name ? table_->text(row, *system_name) : key);
        named = named || names.back() != std::to_string(entry->second);
      }
      system_.push_back(entry->second);
      body_.push_back(counts[entry->second]++);
      expect(body_.back() < max_bodies, row,
             "expected at most {} bodies; a column 'system' parts several systems", max_bodies);
    }
    if (!named) names = {};
    Ensemble& ensemble = systems_.ensemble;
    ensemble.systems = std::ssize(counts);
    ensemble.bodies = std::ranges::max(counts);
    constexpr Index bytes_per_body = 128;
    require_memory(Context(execution, Device::cpu()), ensemble.systems * ensemble.bodies * bytes_per_body,
                   "reading " + path_);
    if (std::ranges::min(counts) < ensemble.bodies) ensemble.body_counts = std::move(counts);
    if (const auto body = table_->find("body"); body && table_->holds_numbers(*body)) number_bodies(*body);
  }

  void number_bodies(int column) {
    taken_[column] = true;
    const Ensemble& ensemble = systems_.ensemble;
    const std::vector<double> numbers = table_->numbers(column);
    const double lowest = std::ranges::min(numbers) == 1 ? 1 : 0;
    std::vector<bool> seen(ensemble.systems * ensemble.bodies, false);
    for (Index row = 0; row < table_->rows(); ++row) {
      const double body = numbers[row] - lowest + first_body_;
      const bool fits =
          body >= first_body_ && body < ensemble.bodies_of(system_[row]) && body == std::floor(body);
      const Index at = system_[row] * ensemble.bodies + (fits ? static_cast<int>(body) : 0);
      expect(fits && !seen[at], row, "'body' is {}; expected each number from {} once in a system",
             numbers[row], lowest);
      seen[at] = true;
      body_[row] = static_cast<int>(body);
    }
  }

  /// Into one component of a (system, body, component) array.
  void scatter(std::vector<double>& array, const std::vector<double>& values, Index bodies, Index width,
               Index component) const {
    array.resize(systems_.ensemble.systems * bodies * width);
    for (Index row = 0; row < table_->rows(); ++row)
      array[(system_[row] * bodies + body_[row]) * width + component] = values[row];
  }

  /// Of a column in which all the rows of a system agree, or are empty.
  [[nodiscard]] std::vector<double> per_system(int column) const {
    const std::vector<double> values = table_->numbers(column, NAN);
    std::vector<double> shared(systems_.ensemble.systems, NAN);
    for (Index row = 0; row < table_->rows(); ++row) {
      double& value = shared[system_[row]];
      if (std::isnan(value)) value = values[row];
      expect(std::isnan(values[row]) || values[row] == value, row,
             "'{}' is {}; expected {}, as in the system's rows above", table_->names()[column], values[row],
             value);
    }
    return shared;
  }

  void fill_stars(std::vector<double>& array, int column) const {
    array.resize(systems_.ensemble.mass.size());
    for (Index system = 0; const double value : per_system(column))
      array[system++ * systems_.ensemble.bodies] = value;
  }

  void read_names() {
    std::optional<int> name = take({"name", "body_name"});
    if (const auto body = table_->find("body"); !name && body && !taken_[*body]) name = take({"body"});
    if (!name) return;
    std::vector<std::string>& names = systems_.labels.body_names;
    names.resize(systems_.ensemble.mass.size());
    for (Index row = 0; row < table_->rows(); ++row)
      names[system_[row] * systems_.ensemble.bodies + body_[row]] = table_->text(row, *name);
  }

  void read_constants() {
    Ensemble& ensemble = systems_.ensemble;
    const auto time = take({"time", "epoch", "t"});
    ensemble.time = time ? per_system(*time) : std::vector{options_->time.value_or(0)};
    ensemble.gravity = options_->gravity.value_or(1);
    const auto gravity = take({"G"});
    if (!gravity) return;
    const std::vector<double> values = per_system(*gravity);
    ensemble.gravity = values.front();
    require<FileError>(std::ranges::count(values, values.front()) == ensemble.systems,
                       "{}: expected the same G for every system", path_);
  }

  void read_states() {
    require<FileError>(!options_->frame, "{}: holds positions and velocities, for which no frame is named",
                       path_);
    Ensemble& ensemble = systems_.ensemble;
    for (Index index = 0; const std::string_view name : state_names) {
      const auto column = take({name, fmt::format("v_{}", name.substr(1))});
      if (!column) fail<FileError>("{}: has no column '{}'; expected x, y, z, vx, vy and vz", path_, name);
      scatter(index < 3 ? ensemble.position : ensemble.velocity, table_->numbers(*column), ensemble.bodies, 3,
              index % 3);
      ++index;
    }
  }

  Frame read_frame() {
    std::optional<Frame> frame;
    if (options_->frame) frame = parse_frame(*options_->frame);
    const auto column = take({"frame"});
    for (Index row = 0; column && row < table_->rows(); ++row) {
      if (table_->text(row, *column).empty()) continue;
      const Frame named = parse_frame(lower_case(table_->text(row, *column)));
      expect(named == frame.value_or(named), row, "the frame is {}; expected {}", to_string(named),
             to_string(frame.value_or(named)));
      frame = named;
    }
    if (!frame)
      fail("holds elements, which need a frame; give it as {}, or in a column 'frame'", frame_choices);
    return *frame;
  }

  /// (system, planet)
  [[nodiscard]] std::vector<double> element_values(int column) const {
    const std::string& header = table_->names()[column];
    const std::vector<double> cells = table_->numbers(column, NAN);
    const Index planets = systems_.ensemble.bodies - 1;
    std::vector<double> values(systems_.ensemble.systems * planets);
    for (Index row = 0; row < table_->rows(); ++row) {
      if (body_[row] == 0) {
        expect(std::isnan(cells[row]) || cells[row] == 0, row,
               "'{}' is {}; expected the first body to be the star, with no orbit, or a column 'star_mass'",
               header, cells[row]);
      } else {
        expect(!std::isnan(cells[row]), row, "'{}' is empty; expected a number", header);
        values[system_[row] * planets + body_[row] - 1] = cells[row];
      }
    }
    return values;
  }

  void read_elements(const Execution& execution) {
    Elements elements;
    for (int column = 0; column < table_->columns(); ++column) {
      const auto name = taken_[column] ? std::nullopt : find_element(table_->names()[column]);
      if (!name) continue;
      taken_[column] = true;
      add_element(elements, *name, table_->names()[column], element_values(column), *options_);
    }
    require<FileError>(!elements.empty(),
                       "{}: has neither the columns x, y, z, vx, vy and vz, nor a, period or q", path_);
    const Convention convention{.frame = read_frame(), .angles = AngleUnit::radians};
    systems_.ensemble = from_elements(std::move(systems_.ensemble), elements, convention, execution);
  }

  const io::CsvTable* table_;
  std::string path_;
  const ReadOptions* options_;
  std::vector<bool> taken_;
  /// 1 where the stars have no rows.
  int first_body_ = 0;
  /// Of each row.
  std::vector<Index> system_;
  std::vector<int> body_;
  Systems systems_;
};

}  // namespace

std::optional<int> find_any(const io::CsvTable& table, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto column = table.find(name)) return column;
  }
  return std::nullopt;
}

Systems read_table(const io::CsvTable& table, const Path& path, const ReadOptions& options,
                   const Execution& execution) {
  return BodyTable(table, path, options).read(execution);
}

}  // namespace lanewise::orbits::files
