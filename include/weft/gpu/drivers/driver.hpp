#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace weft::gpu {

/// A byte of device memory. 0 is nowhere.
using Address = std::uint64_t;
using Stream = void*;
using Function = void*;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

struct Argument {
  std::int64_t bits;
  bool is_address;
  std::int64_t shift = 0;  ///< How far an address was moved, perhaps out of its allocation.
};

/// A launch of `count` blocks of `each` threads; or, with no function, the setting of `count` bytes
/// at the only argument to `each`.
struct Command {
  Function function;
  std::int64_t count;
  int each;
  std::vector<Argument> arguments;
};

/// `c = a b` for each of `batch` triples, in BLAS's terms: matrices are stored by columns.
struct MatrixProduct {
  enum class Number { Float, Double, Half, Brain };

  struct Matrix {
    Address address;
    Number number;
    bool transposed;
    std::int64_t leading;  ///< Elements from one stored column to the next...
    std::int64_t apart;    ///< ...and from one matrix to the next.
  };

  static constexpr std::uint32_t alignment = 16;  ///< Of every address.

  std::int64_t rows, columns, depth, batch;
  Matrix a, b, c;
  Address workspace = 0;
  std::size_t workspace_bytes = 0;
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
  bool shares_memory = false;  ///< The host's memory is the device's too.
  std::int64_t largest_allocation = memory_bytes;
  int cuda_index = -1;
};

/// The seconds that `action` takes, by the host's clock.
inline double elapsed(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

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

  /// Host memory that the device moves at full speed, and that is never freed; or null.
  virtual std::byte* pin(std::size_t /*bytes*/) { return nullptr; }
  virtual bool is_pinned(const void* /*memory*/) { return false; }

  /// Lends host memory to a device that `shares_memory`, until `take_back`, which waits.
  virtual Address lend(const void* memory, std::size_t /*bytes*/, bool /*writable*/) {
    return address_of(memory);
  }
  virtual void take_back(Stream stream, Address /*lent*/) { synchronize(stream); }

  /// These two may use the host's memory until the stream is synchronized.
  virtual void upload(Stream stream, Address to, const void* from, std::size_t bytes) = 0;
  virtual void download(Stream stream, void* to, Address from, std::size_t bytes) = 0;
  virtual void copy(Stream stream, Address to, Address from, std::size_t bytes) = 0;
  virtual void fill(Stream stream, Address to, std::uint8_t byte, std::size_t bytes) = 0;

  /// The binary of a kernel from the generator. The driver adds its prelude.
  virtual std::string compile(const std::string& kernel) = 0;
  virtual Function load(const std::string& binary) = 0;
  /// How many of a kernel's blocks one compute unit holds, or 0 if that is not known.
  virtual int occupancy(Function /*function*/, int /*threads*/) { return 0; }
  virtual void launch(Stream stream, Function function, std::int64_t blocks, int threads,
                      std::span<const Argument> arguments) = 0;

  virtual void repeat(Stream stream, std::span<const Command> commands, std::int64_t times) {
    for (; times > 0; --times)
      for (const auto& [function, count, each, arguments] : commands) {
        if (function)
          launch(stream, function, count, each, arguments);
        else
          fill(stream, static_cast<Address>(arguments[0].bits), static_cast<std::uint8_t>(each),
               static_cast<std::size_t>(count));
      }
  }

  /// Whether the vendor's library of matrix products is present.
  virtual bool can_multiply() { return false; }
  /// Gives false, having done nothing, if the library has no kernel for this product.
  virtual bool multiply(Stream /*stream*/, const MatrixProduct& /*product*/) { return false; }

  /// A stream that runs beside all others, if the device has streams. It is never destroyed.
  virtual Stream make_stream() { return nullptr; }
  virtual void synchronize(Stream stream) = 0;

  /// How long the work that `action` queues on a stream takes.
  virtual double seconds(Stream stream, const std::function<void()>& action) {
    synchronize(stream);
    return elapsed([&] {
      action();
      synchronize(stream);
    });
  }

 protected:
  Properties properties_{};
};

}  // namespace weft::gpu
