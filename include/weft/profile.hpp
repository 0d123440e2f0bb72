#pragma once

// Time and bandwidth for each kernel. docs/inspecting.md is the manual.

#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>
#include <ostream>
#include <thread>
#include <vector>
#include <weft/run/traffic.hpp>
#include <weft/weft.hpp>

namespace weft {

template <class Inner>
struct Profiled;

/// Records the calls that are given `on(target)` as their target. Any thread may use it.
class Profile {
 public:
  /// All the runs of one kernel, or of one kind of transfer.
  struct Row {
    std::string name;
    std::int64_t runs = 0;
    double seconds = 0;
    std::optional<double> bytes = 0;  ///< Unknown if a size depends on the data.
  };

  template <Target T>
    requires(!std::is_same_v<T, Reference>)
  Profiled<T> on(const T& target) {
    return {target, this};
  }

  /// The longest first.
  std::vector<Row> rows() const {
    const std::lock_guard lock(mutex_);
    std::vector<Row> sorted = rows_;
    std::sort(sorted.begin(), sorted.end(),
              [](const Row& a, const Row& b) { return a.seconds > b.seconds; });
    return sorted;
  }

  std::string table() const {
    const std::vector<Row> sorted = rows();
    double total = 0;
    for (const Row& row : sorted) total += row.seconds;
    std::string text = "   runs    total ms     each us  share     GB/s\n";
    for (const Row& row : sorted) {
      const bool rated = row.bytes && *row.bytes > 0 && row.seconds > 0;
      text += printed("%7lld %11.3f %11.1f %5.0f%% ", static_cast<long long>(row.runs),
                      row.seconds * 1e3, row.seconds * 1e6 / static_cast<double>(row.runs),
                      total > 0 ? 100 * row.seconds / total : 0.0) +
              (rated ? printed("%8.1f", *row.bytes / row.seconds / 1e9) : "       -") + "  " +
              row.name + '\n';
    }
    return text;
  }
  friend std::ostream& operator<<(std::ostream& out, const Profile& profile) {
    return out << profile.table();
  }

  /// Every run, as JSON for Perfetto or chrome://tracing. Each calling thread has a track.
  std::string chrome_trace() const {
    const std::lock_guard lock(mutex_);
    // Integers, because a locale could give a float a decimal comma.
    const auto microseconds = [](double seconds) {
      const auto nanoseconds = static_cast<long long>(seconds * 1e9);
      return printed("%lld.%03lld", nanoseconds / 1000, nanoseconds % 1000);
    };
    std::string text = "{\"traceEvents\":[";
    for (const Event& event : events_) {
      text += &event == events_.data() ? "\n" : ",\n";
      text += R"({"ph":"X","pid":1,"tid":)" + std::to_string(event.track) +
              ",\"name\":" + run::quoted(rows_[event.row].name) +
              ",\"ts\":" + microseconds(event.start) + ",\"dur\":" + microseconds(event.seconds) +
              (event.bytes ? printed(R"(,"args":{"bytes":%.0f}})", *event.bytes) : "}");
    }
    return text + "\n]}\n";
  }

 private:
  template <class Inner>
  friend struct Profiled;
  using Clock = std::chrono::steady_clock;

  struct Lap {
    ir::Id step;
    std::string what;  // If it is not the step's own work.
    double start;
    double seconds;
    double whole = seconds;  // With the laps that it holds.
  };
  struct Event {
    std::size_t row, track;
    double start, seconds;
    std::optional<double> bytes;
  };

  static std::string printed(const char* format, auto... values) {
    char text[128];
    std::snprintf(text, sizeof text, format, values...);
    return text;
  }

  double now() const { return std::chrono::duration<double>(Clock::now() - origin_).count(); }

  // Sequential work and allocation, between the laps of a call that has just ended.
  void add_rest(std::vector<Lap>& laps, double start) const {
    Lap rest{ir::none, "the rest of the call", start, now() - start};
    rest.whole = rest.seconds;
    for (const Lap& lap : laps) rest.seconds -= lap.seconds;
    laps.insert(laps.begin(), rest);
  }

  void record(const ir::Graph& graph, const run::Call& call, const std::vector<Lap>& laps) {
    const Plan plan(graph);
    const ir::Ids kernels = run::kernels_of(graph);
    std::map<ir::Id, std::optional<double>> bytes{{ir::none, {}}};
    for (const ir::Id kernel : kernels)
      bytes[kernel] = run::Traffic(graph, call.frame).bytes(kernel);

    const std::lock_guard lock(mutex_);
    const std::size_t track =
        tracks_.try_emplace(std::this_thread::get_id(), tracks_.size() + 1).first->second;
    for (const Lap& lap : laps) {
      const auto [found, is_new] =
          numbers_.try_emplace({graph.nodes, lap.step, lap.what}, rows_.size());
      if (is_new) rows_.push_back({name(plan, lap, call.site)});
      const Event& event =
          events_.emplace_back(Event{found->second, track, lap.start, lap.whole, bytes[lap.step]});
      Row& row = rows_[event.row];
      ++row.runs;
      row.seconds += lap.seconds;
      row.bytes =
          row.bytes && event.bytes ? std::optional(*row.bytes + *event.bytes) : std::nullopt;
    }
  }

  static std::string name(const Plan& plan, const Lap& lap, Site caller) {
    const std::string title = lap.step ? plan.title(lap.step) : lap.what;
    const std::string_view file = caller.file ? caller.file : "";
    if (file.empty() || title.find(" at ") != std::string::npos) return title;
    return title + memory::format_site({file.data() + file.rfind('/') + 1, caller.line});
  }

  const Clock::time_point origin_ = Clock::now();
  mutable std::mutex mutex_;
  std::vector<Row> rows_;
  std::vector<Event> events_;
  std::map<std::tuple<const ir::Node*, ir::Id, std::string>, std::size_t> numbers_;  // Of rows.
  std::map<std::thread::id, std::size_t> tracks_;
};

/// A target that runs on another, and tells a Profile.
template <class Inner>
struct Profiled {
  static constexpr bool is_target = true;

  Inner inner;
  Profile* profile;

  bool threaded() const { return inner.threaded(); }

  template <class Program>
  void run(const run::Call& call) const {
    if constexpr (std::is_same_v<Inner, Cpu>) {
      Stopwatch watch(*profile);
      const double start = profile->now();
      inner.template run<Program>(call, &watch);
      profile->add_rest(watch.laps, start);
      profile->record(Program::template graph<>.graph(), call, watch.laps);
    } else {
      // A GPU tells only how long each part took, so they are laid end to end.
      const ir::Graph plan = Inner::template plan<Program>();
      double start = profile->now();
      std::vector<Profile::Lap> laps;
      for (const run::Note& note : inner.template profile<Program>(call)) {
        if (note.kind != run::Note::Time) continue;
        // A step may take several launches, but only one in a sequential loop runs twice.
        if (note.step && !laps.empty() && laps.back().step == note.step &&
            ir::enclosing_loop(plan, note.step) == ir::root)
          laps.back().seconds += note.seconds;
        else
          laps.push_back({note.step, note.step ? "" : note.text, start, note.seconds});
        start += note.seconds;
      }
      profile->record(plan, call, laps);
    }
  }

 private:
  struct Stopwatch final : cpu::Timer {
    const Profile& clock;
    std::vector<Profile::Lap> laps;

    explicit Stopwatch(const Profile& owner) : clock(owner) {}

    void time(ir::Id loop, cpu::Function kernel, ir::Word* frame,
              const cpu::Context& context) override {
      const double start = clock.now();
      kernel(frame, context);
      laps.push_back({loop, {}, start, clock.now() - start});
    }
  };
};

}  // namespace weft
