#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace weft::gpu {

/// A byte of device memory. It equals no host address, and 0 is nowhere.
using Address = std::uint64_t;
using Stream = void*;
using Function = void*;

struct Argument {
  std::int64_t bits;
  bool is_address;
};

struct Properties {
  std::string name;
  std::string compiler;  ///< All but the source that decides what `compile` gives.
  int units;
  int largest_block;
  std::int64_t memory_bytes;
  std::int64_t shared_bytes;
  bool has_streams;
  bool is_gpu;
};

/// What Weft needs of CUDA or OpenCL. Any thread may call it. Work on a stream happens in order.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  const Properties& properties() const { return properties_; }

  /// Gives 0 if the device is full.
  virtual Address allocate(std::size_t bytes) = 0;
  /// Work that is already queued may still use the memory.
  virtual void free(Address address) noexcept = 0;

  /// These two have finished with the host's memory when they return.
  virtual void upload(Stream stream, Address to, const void* from, std::size_t bytes) = 0;
  virtual void download(Stream stream, void* to, Address from, std::size_t bytes) = 0;
  virtual void copy(Stream stream, Address to, Address from, std::size_t bytes) = 0;
  virtual void fill(Stream stream, Address to, std::uint8_t byte, std::size_t bytes) = 0;

  /// The binary of a kernel from the generator. The driver adds its prelude.
  virtual std::string compile(const std::string& kernel) = 0;
  virtual Function load(const std::string& binary) = 0;
  virtual void launch(Stream stream, Function function, std::int64_t blocks, int threads,
                      std::span<const Argument> arguments) = 0;
  virtual void synchronize(Stream stream) = 0;

 protected:
  Properties properties_{};
};

}  // namespace weft::gpu
