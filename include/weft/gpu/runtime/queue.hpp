#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <weft/gpu/codegen/symbols.hpp>
#include <weft/gpu/drivers/disk_cache.hpp>
#include <weft/gpu/runtime/pool.hpp>
#include <weft/gpu/runtime/program.hpp>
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

/// Values that are made on first use and then stay where they are.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  Value& get(const Key& key, const Make& make) {
    Entry& entry = find(key);
    const std::lock_guard lock(entry.making);  // Only those who want this value wait for it.
    if (!entry.value) entry.value.reset(new Value(make()));
    return *entry.value;
  }

 private:
  struct Entry {
    std::mutex making;
    std::unique_ptr<Value> value;
  };

  Entry& find(const Key& key) {
    const std::lock_guard lock(mutex_);
    return entries_[key];
  }

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

/// A kernel that is ready to launch.
struct Loaded {
  Function function;
  std::vector<Parameter> parameters;
  int block;
  int record_words;
};

struct Queue;

/// What all the handles of one GPU share.
struct Device {
  std::unique_ptr<Driver> driver;
  DiskCache disk;
  Pool pool{*driver};
  Memo<std::string, Function> functions;

  explicit Device(std::unique_ptr<Driver> opened) : driver(std::move(opened)) {}
  virtual ~Device() = default;

  /// If `anywhere`, parallel steps too may go to the host.
  virtual void run(const Queue& queue, const Program& program, const run::Call& call,
                   bool anywhere) = 0;
  virtual void copy(const Queue& queue, const memory::Strided& dest, bool to_device,
                    const memory::Strided& source, bool from_device) = 0;
};

/// A device, a stream on it, and the counts of what went through them.
struct Queue {
  Device* device;
  Stream stream = nullptr;
  std::shared_ptr<Counts<std::atomic<std::int64_t>>> counts =
      std::make_shared<Counts<std::atomic<std::int64_t>>>();
  Tuning tuning{};
  std::function<void(const std::string&)> listener{};

  /// Tells the listener, if there is one, the line that `describe` gives.
  template <class F>
  void trace(const F& describe) const {
    if (listener) listener(describe());
  }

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
  std::int64_t most_blocks(int threads) const {
    return std::max<std::int64_t>(1, resident_threads() / threads) * tuning.waves;
  }

  DeviceBuffer allocate(std::int64_t bytes) const { return {device->pool, stream, bytes}; }

  void upload(Address to, const void* from, std::int64_t bytes) const {
    if (bytes == 0) return;
    driver().upload(stream, to, from, static_cast<std::size_t>(bytes));
    trace([&] { return gpu::fill("upload of $0 bytes", {bytes}); });
    ++counts->uploads;
    counts->bytes_uploaded += bytes;
  }
  void download(void* to, Address from, std::int64_t bytes) const {
    if (bytes > 0) driver().download(stream, to, from, static_cast<std::size_t>(bytes));
    count_download(bytes);
  }
  void count_download(std::int64_t bytes) const {
    if (bytes == 0) return;
    trace([&] { return gpu::fill("download of $0 bytes", {bytes}); });
    ++counts->downloads;
    counts->bytes_downloaded += bytes;
  }
  void fill(Address to, std::uint8_t byte, std::int64_t bytes) const {
    if (bytes > 0) driver().fill(stream, to, byte, static_cast<std::size_t>(bytes));
  }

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
    return {function, kernel.parameters, kernel.block, kernel.record_words};
  }

  void launch(Function function, std::int64_t blocks, int threads,
              std::span<const Argument> arguments) const {
    driver().launch(stream, function, blocks, threads, arguments);
    ++counts->launches;
  }
};

constexpr std::int64_t divide_up(std::int64_t n, std::int64_t d) { return (n + d - 1) / d; }

}  // namespace weft::gpu
