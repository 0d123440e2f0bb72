#pragma once

#include <atomic>
#include <functional>
#include <utility>
#include <weft/gpu/runtime/device.hpp>
#include <weft/gpu/tuning.hpp>

namespace weft::gpu {

/// What a Gpu has done. Transfers are those of arrays and of scalar results.
template <class Count>
struct Counts {
  Count launches{};
  Count compilations{};
  Count uploads{};
  Count downloads{};
  Count bytes_uploaded{};
  Count bytes_downloaded{};
};

/// What some steps of a loop had the device do, so that it can be done again without the host.
struct Recording {
  std::vector<Command> commands;
  std::vector<DeviceBuffer> scratch;
  bool spoiled = false;  ///< The steps did something that is not among the commands.

  /// Holds on to memory that the commands use, up to `most` bytes in all.
  void keep(DeviceBuffer memory, std::int64_t most) {
    scratch.push_back(std::move(memory));
    for (const DeviceBuffer& each : scratch) most -= each.capacity();
    spoiled |= most < 0;
  }
};

/// A device, a stream on it, and who is told what goes through them.
struct Queue {
  using Note = run::Note;
  using Counters = Counts<std::atomic<std::int64_t>>;

  Device* device;
  Stream stream = nullptr;
  std::shared_ptr<Counters> counts = std::make_shared<Counters>();
  Tuning tuning{};
  std::function<void(const std::string&)> listener{};

  // These belong to one call.
  Id step = ir::none;
  run::Notes* notes = nullptr;
  bool rehearsing = false;  ///< If not, and there are notes, everything is timed.
  bool lends = false;       ///< The device uses host memory in place.
  Recording* recording = nullptr;

  Driver& driver() const { return *device->driver; }
  const Properties& properties() const { return driver().properties(); }

  int block() const {
    return std::min(
        tuning.block,
        static_cast<int>(std::bit_floor(static_cast<unsigned>(properties().largest_block))));
  }
  std::int64_t resident_threads() const {
    return std::int64_t{properties().units} * tuning.resident_threads;
  }
  /// How many blocks run at once. Without the kernel's occupancy, that is an estimate.
  std::int64_t resident_blocks(int threads, int occupancy = 0) const {
    const int most = std::clamp(tuning.resident_threads / threads, 1, tuning.resident_blocks);
    return std::int64_t{properties().units} * (occupancy > 0 ? std::min(occupancy, most) : most);
  }
  std::int64_t most_blocks(int threads) const { return resident_blocks(threads) * tuning.waves; }

  // Telling

  /// Says where the step runs, and why, if anybody listens.
  template <class F>
  void place(const F& describe) const {
    if (listener) listener(gpu::fill("%$0 $1", {step, describe()}));
    if (notes) notes->push_back({Note::Placement, step, describe()});
  }

  void count_transfer(bool up, std::int64_t bytes) const {
    if (bytes == 0) return;
    ++(up ? counts->uploads : counts->downloads);
    (up ? counts->bytes_uploaded : counts->bytes_downloaded) += bytes;
    if (!listener && !notes) return;
    const Text text = gpu::fill("$0 of $1 bytes", {up ? "upload" : "download", bytes});
    if (listener) listener(text);
    if (notes) notes->push_back({Note::Transfer, step, text});
  }

  /// Does the work on the device, or on the host, and notes its time if that is wanted.
  template <class F>
  void timed(const char* what, Id of, bool on_device, const F& action) const {
    if (!notes || rehearsing) return action();
    if (!on_device) driver().synchronize(stream);
    const double seconds = on_device ? driver().seconds(stream, action) : elapsed(action);
    notes->push_back({Note::Time, of, what, seconds});
  }

  void spoil_recording() const {
    if (recording) recording->spoiled = true;
  }

  // Memory

  DeviceBuffer allocate(std::int64_t bytes) const {
    spoil_recording();
    return {device->pool, stream, bytes};
  }

  void upload(Address to, const void* from, std::int64_t bytes) const {
    transfer("upload", bytes, &Staging::upload, to, static_cast<const std::byte*>(from));
    count_transfer(true, bytes);
  }
  void download(void* to, Address from, std::int64_t bytes) const {
    peek(to, from, bytes);
    count_transfer(false, bytes);
  }
  /// A download of Weft's own bookkeeping, which is not counted.
  void peek(void* to, Address from, std::int64_t bytes) const {
    transfer("download", bytes, &Staging::download, static_cast<std::byte*>(to), from);
  }

  void copy(Address to, Address from, std::int64_t bytes) const {
    spoil_recording();
    if (bytes > 0)
      timed("copy", step, true,
            [&] { driver().copy(stream, to, from, static_cast<std::size_t>(bytes)); });
  }
  void fill(Address to, std::uint8_t byte, std::int64_t bytes) const {
    if (bytes <= 0) return;
    driver().fill(stream, to, byte, static_cast<std::size_t>(bytes));
    if (recording)
      recording->commands.push_back({nullptr, bytes, byte, {{static_cast<Word>(to), true}}});
  }

  // Kernels

  Loaded load(const Kernel& kernel) const {
    const Function function = device->functions.get(kernel.source, [&] {
      const std::string key = properties().compiler + kernel.source;
      try {
        if (const std::optional<std::string> kept = device->disk.find(key))
          return driver().load(*kept);
      } catch (const DeviceError&) {
        // The driver no longer takes what it once gave.
      }
      const std::string binary = driver().compile(kernel.source);
      ++counts->compilations;
      device->disk.store(key, binary);
      return driver().load(binary);
    });
    return {kernel, function, driver().occupancy(function, kernel.block)};
  }

  /// The kernel whose text `write` gives, which depends on `block` and `settings` alone.
  template <class F>
  const Loaded& routine(int block, std::vector<int> settings, const F& write) const {
    settings.push_back(block);
    return device->routines.get(settings, [&] { return load({write(), {}, block}); });
  }

  void launch(const Loaded& kernel, std::int64_t blocks,
              const std::vector<Argument>& arguments) const {
    const auto is_this = [&](const Note& note) {
      return note.step == step && note.text == kernel.source;
    };
    if (notes && std::none_of(notes->begin(), notes->end(), is_this))
      notes->push_back({Note::Source, step, kernel.source});
    timed("kernel", step, true,
          [&] { driver().launch(stream, kernel.function, blocks, kernel.block, arguments); });
    ++counts->launches;
    if (recording)
      recording->commands.push_back({kernel.function, blocks, kernel.block, arguments});
  }

  bool multiply(const MatrixProduct& product) const {
    spoil_recording();
    bool done = false;
    timed("kernel", step, true, [&] { done = driver().multiply(stream, product); });
    counts->launches += done ? 1 : 0;
    return done;
  }

  void replay(const Recording& recorded, std::int64_t times) const {
    driver().repeat(stream, recorded.commands, times);
    for (const Command& each : recorded.commands) counts->launches += each.function ? times : 0;
  }

 private:
  template <class To, class From>
  void transfer(const char* what, std::int64_t bytes,
                void (Staging::*move)(Stream, To, From, std::size_t, std::size_t), To to,
                From from) const {
    spoil_recording();
    if (bytes > 0)
      timed(what, ir::none, false, [&] {
        (device->staging.*move)(stream, to, from, static_cast<std::size_t>(bytes),
                                static_cast<std::size_t>(tuning.staged_bytes));
      });
  }
};

constexpr std::int64_t divide_up(std::int64_t n, std::int64_t d) { return (n + d - 1) / d; }

}  // namespace weft::gpu
