// Checks of the class and the text of an error.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "support/compare.hpp"

namespace support {

// Whether `call` throws an `Expected` whose message holds every one of `mentions`.
template <class Expected>
Verdict raises(auto call, const std::vector<std::string>& mentions = {}) {
  try {
    static_cast<void>(call());
  } catch (const Expected& error) {
    const std::string message = error.what();
    for (const std::string& mention : mentions) {
      if (message.find(mention) == std::string::npos)
        return complain('"', message, "\" does not mention ", mention);
    }
    return {};
  } catch (const std::exception& error) {
    return complain("raised another class of error: ", error.what());
  }
  return complain("raised nothing");
}

// "file.cpp:123" for the line that is `distance` below the caller's.
inline std::string line_below(int distance, const char* file = __builtin_FILE(),
                              int line = __builtin_LINE()) {
  const std::string path = file;
  return path.substr(path.find_last_of('/') + 1) + ':' + std::to_string(line + distance);
}

}  // namespace support
