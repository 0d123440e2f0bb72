#pragma once

#include <atomic>
#include <weft/gpu/drivers/driver.hpp>

namespace weft::gpu {

/// Looks like a device and does nothing, so that a call can be rehearsed.
class IdleDriver final : public Driver {
 public:
  explicit IdleDriver(Driver& real) : real_(real) { properties_ = real.properties(); }

  Address allocate(std::size_t bytes) override { return next_.fetch_add(bytes); }
  void free(Address /*address*/) noexcept override {}
  void upload(Stream, Address, const void*, std::size_t) override {}
  void download(Stream, void*, Address, std::size_t) override {}
  void copy(Stream, Address, Address, std::size_t) override {}
  void fill(Stream, Address, std::uint8_t, std::size_t) override {}
  std::string compile(const std::string& /*kernel*/) override { return {}; }
  Function load(const std::string& /*binary*/) override { return this; }
  void launch(Stream, Function, std::int64_t, int, std::span<const Argument>) override {}
  bool can_multiply() override { return real_.can_multiply(); }
  bool multiply(Stream, const MatrixProduct&) override { return true; }
  void synchronize(Stream /*stream*/) override {}

 private:
  Driver& real_;
  std::atomic<Address> next_ = Address{1} << 62;
};

}  // namespace weft::gpu
