// A GradBench tool: it answers one JSON message per line of standard input. The evals accept NaN
// and exit with 0 on a wrong answer, so it refuses to give the first, and itself exits with 1 on
// either.

#include <chrono>
#include <iostream>
#include <map>

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

auto& modules() {
  static std::map<std::string, std::map<std::string, Function>> all;
  return all;
}

bool is_finite(const Json& value) {
  if (value.is_structured()) return std::all_of(value.begin(), value.end(), is_finite);
  return !value.is_number_float() || std::isfinite(value.get<double>());
}

Json evaluate(const Json& message, weft::Cpu target) {
  try {
    Evaluation evaluation{message.at("input"), target};
    const Json output = modules().at(message.at("module")).at(message.at("function"))(evaluation);
    if (!is_finite(output)) throw std::range_error("the output is not finite");
    return {{"success", true}, {"output", output}, {"timings", evaluation.timings}};
  } catch (const std::exception& failure) {
    return {{"success", false}, {"error", failure.what()}};
  }
}

bool serve(weft::Cpu target) {
  int evaluations = 0;
  int valid = 0;
  for (std::string line; std::getline(std::cin, line);) {
    const Json message = Json::parse(line);
    const std::string kind = message.at("kind");
    Json response = Json::object();
    if (kind == "start") response["tool"] = "weft";
    if (kind == "define") response["success"] = modules().contains(message.at("module"));
    if (kind == "evaluate") response = evaluate(message, target);
    evaluations += kind == "evaluate";
    valid += kind == "analysis" && message.at("valid");
    response["id"] = message.at("id");
    std::cout << response << std::endl;
  }
  std::cerr << valid << " of " << evaluations << " evaluations were found valid\n";
  return evaluations > 0 && valid == evaluations;
}

}  // namespace

void Evaluation::repeat(const std::function<void()>& run) {
  using Clock = std::chrono::steady_clock;
  const int least_runs = input.is_object() ? input.value("min_runs", 1) : 1;
  const std::chrono::duration<double> least_time(input.is_object() ? input.value("min_seconds", 1.0)
                                                                   : 0);
  std::chrono::nanoseconds total{};
  for (int runs = 0; runs < least_runs || total < least_time; ++runs) {
    const auto start = Clock::now();
    run();
    const std::chrono::nanoseconds taken = Clock::now() - start;
    timings.push_back({{"name", "evaluate"}, {"nanoseconds", taken.count()}});
    total += taken;
  }
}

Module::Module(const char* name,
               std::initializer_list<std::pair<const std::string, Function>> functions) {
  modules()[name] = functions;
}

}  // namespace gradbench

int main(int argc, char** argv) {
  const bool threaded = argc == 2 && std::string(argv[1]) == "--multithreaded";
  if (argc > 1 && !threaded) {
    std::cerr << "usage: " << argv[0] << " [--multithreaded]\n";
    return 2;
  }
  std::ios::sync_with_stdio(false);
  return gradbench::serve(threaded ? weft::par : weft::seq) ? 0 : 1;
}
