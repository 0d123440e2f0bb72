#pragma once

#include <weft/gpu/codegen/copy_kernels.hpp>
#include <weft/gpu/runtime/queue.hpp>
#include <weft/memory/copy.hpp>

// Copies of any layout to any layout, on the device and between it and the host.
namespace weft::gpu {

inline bool is_contiguous(const memory::CopyPlan& plan) {
  return plan.rank == 1 && plan.axes[0].to == plan.element_bytes &&
         plan.axes[0].from == plan.element_bytes;
}

using CopyAxes = std::vector<memory::CopyPlan::Axis>;

/// Restates a copy in the widest unit that its addresses allow, and gives that unit's bytes. It may
/// be part of a struct, or several neighbouring elements.
inline int widen(const memory::CopyPlan& plan, CopyAxes& axes) {
  Word run = plan.element_bytes;
  if (axes.back().to == run && axes.back().from == run) {
    run *= axes.back().extent;
    axes.pop_back();
  }
  Word bits = reinterpret_cast<Word>(plan.to) | reinterpret_cast<Word>(plan.from) | run | 16;
  for (const auto& axis : axes) bits |= axis.to | axis.from;
  const Word unit = bits & -bits;
  if (unit < run || axes.empty()) axes.push_back({run / unit, unit, unit});
  for (auto& axis : axes) axis = {axis.extent, axis.to / unit, axis.from / unit};
  return static_cast<int>(unit);
}

/// Chooses a tile if the source is densest along another axis than the destination, and puts that
/// axis last but one. A tile is square unless an axis is short.
inline void choose_tile(const Queue& queue, CopyAxes& axes, CopyForm& form) {
  const auto nearest = std::min_element(axes.begin(), axes.end(), [](const auto& a, const auto& b) {
    return std::abs(a.from) < std::abs(b.from);
  });
  if (nearest == axes.end() - 1 || nearest->from == 0) return;
  const int cells = static_cast<int>(std::bit_floor(static_cast<unsigned>(
      std::clamp(queue.tuning.tile_bytes / std::max(form.unit, 4), form.block, 16 * form.block))));
  const Word rows = nearest->extent;
  const Word columns = axes.back().extent;
  const Word shorter = std::min(rows, columns);
  const int side = shorter <= 4 ? 4 : shorter <= 16 || cells < 1024 ? 16 : cells < 4096 ? 32 : 64;
  const int down = rows == shorter ? side : cells / side;
  // The cache serves matrices that are too small to fill their tiles.
  if (divide_up(rows, down) * divide_up(columns, cells / down) * cells > 8 * rows * columns) return;
  form.down = down;
  form.across = cells / down;
  std::rotate(nearest, nearest + 1, axes.end() - 1);
}

inline void launch_copy(const Queue& queue, const memory::CopyPlan& plan) {
  CopyAxes axes(plan.axes, plan.axes + plan.rank);
  CopyForm form{queue.block(), widen(plan, axes), static_cast<int>(axes.size()), false};
  choose_tile(queue, axes, form);

  std::vector<Argument> arguments{{reinterpret_cast<Word>(plan.to), true},
                                  {reinterpret_cast<Word>(plan.from), true},
                                  {1, false}};
  Word reach = 0;
  for (int k = 0; k < form.rank; ++k) {
    const int tile = k == form.rank - 2 ? form.down : k == form.rank - 1 ? form.across : 0;
    arguments[2].bits *= divide_up(axes[k].extent, std::max(tile, 1));
    reach += (axes[k].extent - 1) * std::max(axes[k].to, std::abs(axes[k].from));
    for (const Word word : {axes[k].extent, axes[k].to, axes[k].from})
      arguments.push_back({word, false});
  }
  form.narrow = reach < Word{1} << 30;
  const int which = form.down ? routine::transposition : routine::strided_copy;
  const Loaded& kernel =
      queue.routine(form.block, {which, form.unit, form.rank, form.narrow, form.down, form.across},
                    [&] { return form.down ? transpose_kernel(form) : strided_copy_kernel(form); });
  const Word tiles = divide_up(arguments[2].bits, form.down ? 1 : form.block * form.items());
  queue.launch(kernel, std::min(queue.most_blocks(form.block), tiles), arguments);
}

/// Copies between two layouts of one shape, as if they did not overlap. Either may be on the
/// device.
inline void copy(const Queue& queue, const memory::Strided& dest, bool to_device,
                 const memory::Strided& source, bool from_device) {
  const Word bytes = dest.size() * dest.element_bytes;
  if (bytes == 0) return;
  if (!to_device && !from_device)
    return queue.rehearsing ? void() : memory::copy(dest, source, true);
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
      queue.copy(address_of(plan.to), address_of(plan.from), bytes);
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
