#pragma once

#include <array>
#include <weft/gpu/codegen/symbols.hpp>
#include <weft/gpu/drivers/disk_cache.hpp>
#include <weft/gpu/runtime/memo.hpp>
#include <weft/gpu/runtime/pool.hpp>
#include <weft/gpu/runtime/program.hpp>
#include <weft/gpu/runtime/staging.hpp>
#include <weft/run/notes.hpp>

namespace weft::gpu {

/// A kernel that is ready to launch.
struct Loaded : Kernel {
  Function function;
  int occupancy;  ///< As the driver gives it.
};

struct Queue;

/// What all the handles of one GPU share.
struct Device {
  std::unique_ptr<Driver> driver;
  DiskCache disk;
  Pool pool{*driver};
  Staging staging{*driver};
  Memo<std::string, Function> functions;
  Memo<std::vector<int>, Loaded> routines;  ///< Kernels that belong to no plan, by their settings.
  Memo<int, Stream> side_streams;

  Device(std::unique_ptr<Driver> opened, DiskCache cache)
      : driver(std::move(opened)), disk(std::move(cache)) {}
  virtual ~Device() = default;

  /// If `anywhere`, parallel steps too may go to the host.
  virtual void run(const Queue& queue, const Program& program, const run::Call& call,
                   bool anywhere) = 0;
  /// Goes through the same motions, with nothing compiled, moved or run.
  virtual run::Notes rehearse(const Queue& queue, const Program& program, const run::Call& call,
                              bool anywhere) = 0;
  virtual void copy(const Queue& queue, const memory::Strided& dest, bool to_device,
                    const memory::Strided& source, bool from_device) = 0;
};

/// The first of a routine's settings.
namespace routine {
enum : int { strided_copy, transposition, count_digits, place_digits, deal_digits };
}

}  // namespace weft::gpu
