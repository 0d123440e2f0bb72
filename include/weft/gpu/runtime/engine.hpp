#pragma once

#include <utility>
#include <weft/gpu/drivers/cuda.hpp>
#include <weft/gpu/drivers/idle.hpp>
#include <weft/gpu/drivers/opencl.hpp>
#include <weft/gpu/runtime/executor.hpp>

namespace weft::gpu {

/// The one Device there is. Its code is reached only through virtual calls, so only the source
/// files that open a GPU have to generate it.
class Engine final : public Device {
 public:
  explicit Engine(std::unique_ptr<Driver> opened, DiskCache cache = DiskCache())
      : Device(std::move(opened), std::move(cache)) {}

  /// The device with this index. It is never closed: arrays with static storage may outlive main.
  template <class Api>
  static Device& open(int index) {
    static auto& opened = *new Memo<int, Engine>;
    return opened.get(index, [&] { return Engine(std::make_unique<Api>(index)); });
  }

  void run(const Queue& queue, const Program& program, const run::Call& call,
           bool anywhere) override {
    Executor::run(queue, compiled(program), program, call, rates(anywhere));
  }

  run::Notes rehearse(const Queue& queue, const Program& program, const run::Call& call,
                      bool anywhere) override {
    Engine idle(std::make_unique<IdleDriver>(*driver), DiskCache(""));
    run::Notes notes;
    Queue stage{&idle};
    stage.tuning = queue.tuning;
    stage.notes = &notes;
    stage.rehearsing = true;
    Executor::run(stage, idle.compiled(program), program, call, rates(anywhere));
    return notes;
  }

  void copy(const Queue& queue, const memory::Strided& dest, bool to_device,
            const memory::Strided& source, bool from_device) override {
    gpu::copy(queue, dest, to_device, source, from_device);
  }

 private:
  Compiled& compiled(const Program& program) {
    return plans_.get(program.plan.nodes, [&] { return Compiled{Facts(program.plan)}; });
  }
  const Rates* rates(bool wanted) {
    return wanted ? &rates_.get(0, [&] { return measure(); }) : nullptr;
  }

  // Times a reversal of 16 MiB on each side, which the cost model counts as this many operations
  // for each element.
  Rates measure() {
    const Queue queue{this};
    const double operations = 2 * queue.tuning.access_cost + 2;
    const Word count = Word{1} << 22;
    const Word bytes = count * 4;
    const memory::Buffer on_host(static_cast<std::size_t>(2 * bytes));
    const DeviceBuffer on_device = queue.allocate(2 * bytes);
    std::memset(on_host.data(), 0, static_cast<std::size_t>(2 * bytes));
    const auto seconds = [&](const auto& action) {
      double best = std::numeric_limits<double>::infinity();
      for (int run = 0; run < 4; ++run)
        best = std::min(best, elapsed([&] {
                          action();
                          queue.driver().synchronize(queue.stream);
                        }));
      return best;
    };
    const auto move_on = [&](std::byte* memory, bool device, Word n, Word step) {
      const Word forward = 1;
      return seconds([&] {
        gpu::copy(queue, {memory + bytes, 4, 1, &n, &forward}, device,
                  {memory + (step < 0 ? bytes - 4 : 0), 4, 1, &n, &step}, device);
      });
    };
    Rates rates{};
    rates.byte = seconds([&] { queue.upload(on_device.address(), on_host.data(), bytes); }) / bytes;
    rates.launch = move_on(pointer_to(on_device.address()), true, 2, -1);
    rates.device_operation =
        std::max(0.0, move_on(pointer_to(on_device.address()), true, count, -1) - rates.launch) /
        (count * operations);
    rates.host_operation = move_on(on_host.data(), false, count, 1) / (count * operations);
    return rates;
  }

  Memo<const ir::Node*, Compiled> plans_;
  Memo<int, Rates> rates_;
};

}  // namespace weft::gpu
