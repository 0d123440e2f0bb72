// Runs the registered workloads and prints a TSV row for each, with python/peers.py's columns.
// Exits with 1 if any variant was wrong or threw.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

#include "harness/suite.hpp"

namespace bench {
namespace {

struct Options {
  bool small = false;
  bool list = false;
  std::set<std::string> only;

  bool wants(const Workload& workload) const {
    return only.empty() || only.contains(workload.name) || only.contains(workload.family);
  }
};

bool is_known(const std::string& word) {
  return std::ranges::any_of(workloads(),
                             [&](const Workload& w) { return word == w.name || word == w.family; });
}

std::optional<Options> parse(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--small") {
      options.small = true;
    } else if (argument == "--list") {
      options.list = true;
    } else if (argument == "--only" && i + 1 < argc) {
      std::istringstream words(argv[++i]);
      for (std::string word; std::getline(words, word, ',');) options.only.insert(word);
    } else {
      std::fprintf(stderr, "usage: %s [--small] [--list] [--only NAME,...]\n", argv[0]);
      return std::nullopt;
    }
  }
  for (const std::string& word : options.only) {
    if (is_known(word)) continue;
    std::fprintf(stderr, "unknown workload: %s\n", word.c_str());
    return std::nullopt;
  }
  return options;
}

void print(const Row& row) {
  const Result& best = row.results.front();
  std::printf("%.4f\t%.4f\t%zu\tnan\t%.1e\t%s\t%s\t%s", best.median_ms, best.min_ms, best.runs,
              best.error, best.ok ? "ok" : "wrong", best.label.c_str(), row.note.c_str());
  for (std::size_t i = 1; i < row.results.size(); ++i) {
    const Result& other = row.results[i];
    std::printf("%s%s: ", i > 1 || !row.note.empty() ? "; " : "", other.label.c_str());
    other.ok ? std::printf("%.3f ms", other.median_ms) : std::printf("wrong");
  }
  std::puts("");
}

// Returns whether every variant was correct.
bool report(const Workload& workload, const Entry& entry, bool small) {
  std::printf("%s%s\t%s\t", workload.name.c_str(), entry.suffix.c_str(), entry.peer.c_str());
  try {
    const Row row = entry.run(small ? workload.small : workload.full);
    print(row);
    return row.results.back().ok;
  } catch (const std::exception& failure) {
    std::puts("nan\tnan\t0\tnan\tnan\tfailed\t\t");
    std::fprintf(stderr, "%s, %s: %s\n", workload.name.c_str(), entry.peer.c_str(), failure.what());
    return false;
  }
}

bool run(const Options& options) {
  std::puts(options.list ? "workload\tfamily"
                         : "workload\tpeer\tmedian_ms\tmin_ms\truns\tcompile_ms\terror\tstatus\t"
                           "variant\tnotes");
  bool ok = true;
  for (const Workload& workload : workloads()) {
    for (const Entry& entry : entries()) {
      if (entry.family != workload.family || !options.wants(workload)) continue;
      if (options.list) {
        std::printf("%s\t%s\n", workload.name.c_str(), workload.family.c_str());
      } else {
        ok &= report(workload, entry, options.small);
      }
      std::fflush(stdout);
    }
  }
  return ok;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const auto options = bench::parse(argc, argv);
  if (!options) return 2;
  return bench::run(*options) ? 0 : 1;
}
