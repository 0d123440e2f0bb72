#pragma once

#include <utility>
#include <weft/gpu/runtime/copy.hpp>

namespace weft::gpu {

/// The values from `low` to `high`, both included.
struct Range {
  Word low;
  Word high;

  Word size() const { return std::max<Word>(0, high - low + 1); }
  Range joined(const Range& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// Host memory that the device is using. Its end waits for the device.
class Loan {
 public:
  Loan() = default;
  Loan(const Queue& queue, Address memory, Word bytes, bool writable)
      : driver_(&queue.driver()),
        stream_(queue.stream),
        address_(driver_->lend(pointer_to(memory), static_cast<std::size_t>(bytes), writable)) {}
  Loan(Loan&& other) noexcept
      : driver_(other.driver_),
        stream_(other.stream_),
        address_(std::exchange(other.address_, 0)) {}
  Loan& operator=(Loan other) noexcept {
    std::swap(driver_, other.driver_);
    std::swap(stream_, other.stream_);
    std::swap(address_, other.address_);
    return *this;
  }
  ~Loan() {
    try {
      end();
    } catch (const DeviceError&) {
      // The device is lost, and the next use of it says so.
    }
  }

  Address address() const { return address_; }
  void end() {
    if (address_) driver_->take_back(stream_, std::exchange(address_, 0));
  }

 private:
  Driver* driver_ = nullptr;
  Stream stream_ = nullptr;
  Address address_ = 0;
};

/// One buffer of a plan, which may be on the host, on the device or on both. A side gets memory
/// when it first needs it, and a copy, in bulk, when the other side has changed the elements.
/// A device that shares the host's memory borrows the host's side instead.
class Mirror {
 public:
  enum Side { host, device };

  Mirror() = default;

  /// An argument. `gap` is its `interleaving`.
  Mirror(const memory::Strided& array, Side side, Word gap)
      : element_bytes_(array.element_bytes), gap_(gap), is_argument_(true) {
    const memory::Span span = memory::span_of(array);
    count_ = gap > 1 ? array.size() : static_cast<Word>(span.end - span.begin) / element_bytes_;
    origin_ = count_ > 0 ? static_cast<Word>(address_of(array.data) - span.begin) : 0;
    start_[side] = span.begin;
    valid_[side] = true;
  }

  /// Makes it a buffer of `count` elements that are yet to be written.
  void reset(Word count, int element_bytes) {
    end_loan();
    count_ = count;
    element_bytes_ = element_bytes;
    valid_[host] = valid_[device] = false;
    start_[host] = start_[device] = 0;
  }

  /// Uses the caller's memory for one side.
  void borrow(Side side, const void* memory) { start_[side] = address_of(memory); }
  void adopt(memory::Buffer elements) {
    end_loan();
    host_memory_ = std::move(elements);
    start_[host] = address_of(host_memory_.data());
    valid_[host] = true;
  }

  /// Forgets all but the first elements.
  void truncate(Word count) { count_ = count; }

  Word count() const { return count_; }
  Word bytes() const { return count_ * element_bytes_; }
  bool holds(Side side) const { return valid_[side]; }
  /// Whether reading on this side takes a transfer.
  bool lacks(Side side) const { return !valid_[side] && valid_[other(side)]; }

  /// The address of offset 0, with the elements up to date there.
  Address read(const Queue& queue, Side side) {
    if (side == host && !valid_[host]) end_loan();
    if (side == device && queue.lends && !start_[device] && count_ > 0 && gap_ == 1) lend(queue);
    if (!start_[side] && count_ > 0) start_[side] = reserve(queue, side);
    if (lacks(side)) {
      const Word strides[] = {gap_, 1};
      const auto on = [&](Side where) {
        return memory::Strided{pointer_to(start_[where]), element_bytes_, 1, &count_,
                               &strides[where]};
      };
      copy(queue, on(side), side == device, on(other(side)), side == host);
    }
    valid_[side] = true;
    return start_[side] + static_cast<Address>(origin_);
  }

  Address write(const Queue& queue, Side side) {
    if (side == host) end_loan();
    const Address address = read(queue, side);
    valid_[other(side)] = false;
    if (side == device) single_accesses_ = 0;
    return address;
  }

  Range offsets() const {
    const Word lowest = -origin_ / element_bytes_;
    return {lowest, lowest + (count_ - 1) * gap_};
  }

  /// Copies some elements between the host's side and `window`.
  void move_part(const Queue& queue, Side to, Address window, Range part) const {
    const Word count = part.size();
    const Word dense = 1;
    const memory::Strided here{
        pointer_to(start_[host] + static_cast<Address>(origin_ + part.low * gap_ * element_bytes_)),
        element_bytes_, 1, &count, &gap_};
    const memory::Strided there{pointer_to(window), element_bytes_, 1, &count, &dense};
    copy(queue, to == host ? here : there, to == device, to == host ? there : here, to == host);
  }

  /// All that a launch can see of it.
  std::array<Word, 4> signature() const {
    return {count_, static_cast<Word>(start_[device]), valid_[host], valid_[device]};
  }

  /// One element, for the host. The array follows once a few have been asked for.
  Word load(const Queue& queue, Type type, Word offset) {
    return ir::with_type(type, [&]<class T>(T element) {
      if (lacks(host) && is_rare_access(queue))
        queue.download(&element, cell(queue, device, offset), sizeof element);
      else
        std::memcpy(&element, pointer_to(cell(queue, host, offset)), sizeof element);
      return ir::to_word(element);
    });
  }

  /// Changes one element on each side that holds the array, or after a few on the host alone.
  void store(const Queue& queue, Type type, Word offset, Word value) {
    ir::with_type(type, [&]<class T>(T) {
      const T element = ir::from_word<T>(value);
      end_loan();
      if (valid_[device] && !is_rare_access(queue)) write(queue, host);
      if (valid_[device]) queue.upload(cell(queue, device, offset), &element, sizeof element);
      if (!lacks(host))
        std::memcpy(pointer_to(cell(queue, host, offset)), &element, sizeof element);
    });
  }

  memory::Buffer take_host_memory() {
    end_loan();
    return std::move(host_memory_);
  }
  DeviceBuffer take_device_memory() { return std::move(device_memory_); }

 private:
  static Side other(Side side) { return side == host ? device : host; }

  // True until single accesses have cost about what moving the whole array would.
  bool is_rare_access(const Queue& queue) {
    return !loan_.address() && single_accesses_++ < queue.tuning.single_accesses +
                                                        bytes() / queue.tuning.bytes_per_access;
  }

  Address cell(const Queue& queue, Side side, Word offset) {
    return read(queue, side) + static_cast<Address>(offset * element_bytes_);
  }

  void lend(const Queue& queue) {
    if (!start_[host]) start_[host] = reserve(queue, host);
    queue.spoil_recording();
    loan_ = Loan(queue, start_[host], bytes(), !is_argument_);
    start_[device] = loan_.address();
    valid_[device] = true;
  }
  void end_loan() {
    if (!loan_.address()) return;
    start_[device] = 0;
    valid_[host] = true;
    valid_[device] = false;
    loan_.end();
  }

  Address reserve(const Queue& queue, Side side) {
    if (side == host) return address_of(host_memory_.reserve(static_cast<std::size_t>(bytes())));
    if (device_memory_.capacity() < bytes()) {
      device_memory_ = {};
      device_memory_ = queue.allocate(bytes());
    }
    return device_memory_.address();
  }

  Word count_ = 0;
  int element_bytes_ = 1;
  Word gap_ = 1;
  bool is_argument_ = false;
  Word origin_ = 0;  // In bytes from the start: strides may be negative.
  Address start_[2] = {};
  bool valid_[2] = {};
  Word single_accesses_ = 0;
  memory::Buffer host_memory_;
  DeviceBuffer device_memory_;
  Loan loan_;  // Last, so that it ends before the memory is freed.
};

}  // namespace weft::gpu
