#pragma once

#include <weft/gpu/codegen/copy_kernels.hpp>
#include <weft/gpu/runtime/queue.hpp>
#include <weft/memory/copy.hpp>

// Copies of any layout to any layout, on the device and between it and the host.
namespace weft::gpu {

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

inline bool is_contiguous(const memory::CopyPlan& plan) {
  return plan.rank == 1 && plan.axes[0].to == plan.element_bytes &&
         plan.axes[0].from == plan.element_bytes;
}

inline void launch_copy(const Queue& queue, const memory::CopyPlan& plan) {
  using Axis = memory::CopyPlan::Axis;
  // A struct moves as several of the widest integer that its addresses allow.
  const Word unit = Word{1} << std::countr_zero(address_of(plan.to) | address_of(plan.from) |
                                                static_cast<Address>(plan.element_bytes) | 8);
  std::vector<Axis> axes(plan.axes, plan.axes + plan.rank);
  if (unit < plan.element_bytes) axes.push_back({plan.element_bytes / unit, unit, unit});

  const auto nearest = std::min_element(axes.begin(), axes.end(), [](const Axis& a, const Axis& b) {
    return std::abs(a.from) < std::abs(b.from);
  });
  const bool transposes = nearest != axes.end() - 1 && nearest->from != 0 &&
                          std::min(nearest->extent, axes.back().extent) >= transpose_tile / 4;
  if (transposes) std::rotate(nearest, nearest + 1, axes.end() - 1);

  const int rank = static_cast<int>(axes.size());
  std::vector<Argument> arguments{{reinterpret_cast<Word>(plan.to), true},
                                  {reinterpret_cast<Word>(plan.from), true},
                                  {1, false}};
  for (int k = 0; k < rank; ++k) {
    arguments[2].bits *=
        transposes && k >= rank - 2 ? divide_up(axes[k].extent, transpose_tile) : axes[k].extent;
    for (const Word word : {axes[k].extent, axes[k].to / unit, axes[k].from / unit})
      arguments.push_back({word, false});
  }
  const int block = queue.block();
  const Text source = (transposes ? transpose_kernel : strided_copy_kernel)(
      block, ir::integer_type(static_cast<int>(unit), false), rank);
  const Word blocks =
      std::min(queue.most_blocks(block), divide_up(arguments[2].bits, transposes ? 1 : block));
  queue.launch(queue.load({source, {}, block}).function, blocks, block, arguments);
}

/// Copies between two layouts of one shape, as if they did not overlap. Either may be on the
/// device.
inline void copy(const Queue& queue, const memory::Strided& dest, bool to_device,
                 const memory::Strided& source, bool from_device) {
  const Word bytes = dest.size() * dest.element_bytes;
  if (bytes == 0) return;
  if (!to_device && !from_device) return memory::copy(dest, source, true);
  if (to_device == from_device && coincide(dest, source)) return;

  const auto through = [&](std::byte* staging, bool on_device) {
    const memory::RowMajor staged(staging, dest.element_bytes, dest.rank, dest.extents);
    copy(queue, staged.array, on_device, source, from_device);
    copy(queue, dest, to_device, staged.array, on_device);
  };
  const auto through_device = [&] { through(pointer_to(queue.allocate(bytes).address()), true); };
  const memory::CopyPlan plan(dest, source);
  if (to_device && from_device) {
    if (may_overlap(dest, source))
      through_device();
    else if (!is_contiguous(plan))
      launch_copy(queue, plan);
    else
      queue.driver().copy(queue.stream, address_of(plan.to), address_of(plan.from),
                          static_cast<std::size_t>(bytes));
  } else if (is_contiguous(plan)) {
    if (to_device)
      queue.upload(address_of(plan.to), plan.from, bytes);
    else
      queue.download(plan.to, address_of(plan.from), bytes);
  } else if ((to_device ? source : dest).is_row_major()) {
    through_device();
  } else {
    through(memory::Buffer(static_cast<std::size_t>(bytes)).data(), false);
  }
}

}  // namespace weft::gpu
