// The workloads with their sizes, and the code that each benchmark program has for them.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "harness/data.hpp"
#include "harness/measure.hpp"

namespace bench {

struct Workload {
  std::string name;
  std::string family;  // Workloads that differ only in size share a family, and so their code.
  Sizes full, small;
};

const std::vector<Workload>& workloads();

using Runner = Row (*)(const Sizes&);

struct Entry {
  std::string peer, family;
  std::string suffix;  // Tells apart the rows of one workload, as ".gradient" does.
  Runner run;
};

const std::vector<Entry>& entries();

// Defining one at namespace scope adds a peer's code for some families to the program. A name may
// end in a suffix.
struct Registration {
  Registration(const char* peer, std::initializer_list<std::pair<const char*, Runner>> families);
};

}  // namespace bench
