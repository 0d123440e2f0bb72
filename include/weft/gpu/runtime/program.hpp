#pragma once

#include <span>
#include <weft/run/call.hpp>

// What the compile-time side of a call hands to the executor.
namespace weft::gpu {

/// A step of a plan, compiled for the CPU as a program of its own.
///
/// Its frame has a word for each scalar or Variable among `inputs`, and a vector's words for each
/// buffer. It gives a result for each of `outputs`: Variables, Totals, and buffers that it
/// replaces.
struct HostStep {
  ir::Id step;
  std::span<const ir::Id> inputs;
  std::span<const ir::Id> outputs;
  void (*run)(const run::Call& call);
};

struct Program {
  ir::Graph plan;
  const ir::Failure* failures;
  std::span<const HostStep> host_steps;
};

}  // namespace weft::gpu
