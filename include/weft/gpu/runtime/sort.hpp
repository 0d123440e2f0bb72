#pragma once

#include <weft/gpu/codegen/sort_kernels.hpp>
#include <weft/gpu/runtime/queue.hpp>

namespace weft::gpu {

/// Writes `count` keys to `to` in stable order; or, if `indices`, their positions in that order.
inline void radix_sort(const Queue& queue, Type key, Address from, Address to, Word count,
                       bool indices) {
  if (count <= 0) return;
  const int passes = ir::size_of(key);
  const int items = std::max(1, queue.tuning.sort_items / (indices || passes == 8 ? 2 : 1));
  const SortForm form{queue.block(), items, key, indices};
  const auto kernel = [&](int which, const SortForm& of,
                          Text (*write)(const SortForm&)) -> const Loaded& {
    return queue.routine(of.block, {which, of.items, static_cast<int>(of.key), of.indices},
                         [&] { return write(of); });
  };
  const Loaded& counter = kernel(routine::count_digits, form, count_digits_kernel);
  const Loaded& placer =
      kernel(routine::place_digits, {warp, 1, Type::U8, false}, place_digits_kernel);
  const Loaded& dealer = kernel(routine::deal_digits, form, deal_digits_kernel);

  const Word tile = Word{form.block} * form.items;
  const Word chunk_size =
      divide_up(divide_up(count, tile), queue.resident_blocks(form.block, dealer.occupancy)) * tile;
  const Word chunks = divide_up(count, chunk_size);
  const DeviceBuffer places = queue.allocate(digits * (chunks + 1) * Word{sizeof(Word)});
  const DeviceBuffer spare[] = {queue.allocate(count * passes),
                                queue.allocate(indices ? count * passes : 0),
                                queue.allocate(indices ? count * Word{sizeof(Word)} : 0)};
  // The last pass writes to the first of each pair.
  const Address keys[] = {indices ? spare[1].address() : to, spare[0].address()};
  const Address order[] = {to, spare[2].address()};

  const auto address = [](Address at) { return Argument{static_cast<Word>(at), true}; };
  for (int pass = 0; pass < passes; ++pass) {
    const int side = (passes - 1 - pass) % 2;
    std::vector<Argument> arguments{{count, false},
                                    {chunk_size, false},
                                    {chunks, false},
                                    {Word{8} * pass, false},
                                    address(places.address()),
                                    address(pass == 0 ? from : keys[1 - side])};
    queue.launch(counter, chunks, arguments);
    queue.launch(placer, digits, arguments);
    arguments.push_back(address(keys[side]));
    if (indices)
      arguments.insert(arguments.end(), {address(order[1 - side]), address(order[side])});
    queue.launch(dealer, chunks, arguments);
  }
}

}  // namespace weft::gpu
