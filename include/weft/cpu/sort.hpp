#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <weft/cpu/tuning.hpp>
#include <weft/ir/scalar.hpp>
#include <weft/memory/pool.hpp>
#include <weft/support/parallel.hpp>

// A stable radix sort. One pass through memory deals the items into buckets that fit a core's
// cache, and there each is sorted by as many leading bits as tell most of its items apart.
namespace weft::cpu {

template <class T>
struct Indexed {
  T value;
  std::int64_t index;
};

template <class T>
WEFT_INLINE auto key_of(T x) {
  return ir::sort_key(x);
}
template <class T>
WEFT_INLINE auto key_of(const Indexed<T>& x) {
  return ir::sort_key(x.value);
}

template <class Item>
class RadixSort {
  using Key = decltype(key_of(Item{}));
  using Size = std::int64_t;

 public:
  /// Sorts `from` into `to`. They may be the same.
  static void run(const Item* from, Item* to, Size n, bool threaded) {
    if (n <= few) return insert_each(from, to, n);
    if (n > cached) return in_buckets(from, to, n, threaded);
    const memory::Buffer spare(bytes<Item>(n));
    in_cache(from, to, reinterpret_cast<Item*>(spare.data()), n);
  }

 private:
  static constexpr Size few = 24;
  static constexpr Size cached = tuning::sorted_in_cache / sizeof(Item);
  static constexpr int digit_bits = 11;
  static constexpr int cell_bits = 14;  // Of the histogram that buckets are cut from.

  template <class T>
  static std::size_t bytes(Size n) {
    return static_cast<std::size_t>(n) * sizeof(T);
  }

  struct Range {
    Key least = std::numeric_limits<Key>::max();
    Key most = 0;

    void add(const Range& other) {
      *this = {std::min(least, other.least), std::max(most, other.most)};
    }
    int bits() const { return static_cast<int>(std::bit_width(static_cast<Key>(most - least))); }
    std::size_t digits(const Item& x, int shift) const {
      return static_cast<std::size_t>(static_cast<Key>(key_of(x) - least) >> shift);
    }
  };

  static Range range_of(const Item* items, Size n) {
    Range range;
    for (Size i = 0; i < n; ++i) range.add({key_of(items[i]), key_of(items[i])});
    return range;
  }

  static void insert_each(const Item* from, Item* to, Size n) {
    for (Size i = 0; i < n; ++i) {
      const Item x = from[i];
      Size at = i;
      for (; at > 0 && key_of(x) < key_of(to[at - 1]); --at) to[at] = to[at - 1];
      to[at] = x;
    }
  }

  static void in_cache(const Item* from, Item* to, Item* spare, Size n) {
    if (n <= few) return insert_each(from, to, n);
    const Range range = range_of(from, n);
    const int width = std::min({(range.bits() + 1) / 2, digit_bits,
                                static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)))});
    const int shift = std::max(range.bits() - 2 * width, 0);
    const std::size_t mask = (std::size_t{1} << width) - 1;
    std::uint32_t low[1 << digit_bits];
    std::uint32_t high[1 << digit_bits];
    std::fill_n(low, mask + 1, 0);
    std::fill_n(high, mask + 1, 0);
    for (Size i = 0; i < n; ++i) {
      const std::size_t digits = range.digits(from[i], shift);
      ++low[digits & mask];
      ++high[digits >> width];
    }
    std::uint32_t below_low = 0;
    std::uint32_t below_high = 0;
    for (std::size_t digit = 0; digit <= mask; ++digit) {
      below_low += std::exchange(low[digit], below_low);
      below_high += std::exchange(high[digit], below_high);
    }
    for (Size i = 0; i < n; ++i) spare[low[range.digits(from[i], shift) & mask]++] = from[i];
    for (Size i = 0; i < n; ++i) to[high[range.digits(spare[i], shift + width)]++] = spare[i];
    for (Size i = 1; i < n && shift > 0; ++i) {
      if (key_of(to[i - 1]) <= key_of(to[i])) continue;
      const std::size_t tied = range.digits(to[i], shift);
      Size first = i - 1;
      while (first > 0 && range.digits(to[first - 1], shift) == tied) --first;
      while (i + 1 < n && range.digits(to[i + 1], shift) == tied) ++i;
      in_cache(to + first, to + first, spare, i + 1 - first);
    }
  }

  [[gnu::noinline]] static void in_buckets(const Item* from, Item* to, Size n, bool threaded) {
    const Size shares = threaded ? std::min<Size>(detail::thread_count(), n / cached + 1) : 1;
    const auto each_share = [&](const auto& visit) {
      detail::for_each_task(shares, threaded, [&](Size share) {
        visit(share, n * share / shares, n * (share + 1) / shares);
      });
    };
    const memory::Buffer ranges_memory(bytes<Range>(shares));
    auto* const ranges = reinterpret_cast<Range*>(ranges_memory.data());
    each_share([&](Size share, Size begin, Size end) {
      ranges[share] = range_of(from + begin, end - begin);
    });
    Range range;
    for (Size share = 0; share < shares; ++share) range.add(ranges[share]);
    if (range.bits() == 0)
      return each_share([&](Size, Size begin, Size end) {
        std::memmove(to + begin, from + begin, bytes<Item>(end - begin));
      });

    const int shift = std::max(range.bits() - cell_bits, 0);
    constexpr Size cells = 1 << cell_bits;
    const memory::Buffer tables(bytes<Size>(cells * (shares + 1) + 1) +
                                bytes<std::uint16_t>(cells));
    auto* const counts = reinterpret_cast<Size*>(tables.data());
    Size* const starts = counts + cells * shares;
    auto* const bucket_of = reinterpret_cast<std::uint16_t*>(starts + cells + 1);
    each_share([&](Size share, Size begin, Size end) {
      Size* const own = counts + share * cells;
      std::fill_n(own, cells, 0);
      for (Size i = begin; i < end; ++i) ++own[range.digits(from[i], shift)];
    });

    // Neighbouring cells share a bucket, and each share's counts become its places in the buckets.
    const Size wanted = std::max(cached / 4, n / tuning::most_buckets);
    Size buckets = 0;
    for (Size cell = 0, place = 0; cell < cells; ++buckets) {
      const Size first = cell;
      for (Size size = 0; cell < cells; bucket_of[cell++] = static_cast<std::uint16_t>(buckets)) {
        for (Size share = 0; share < shares; ++share) size += counts[share * cells + cell];
        if (size > wanted && cell > first) break;
      }
      starts[buckets] = place;
      for (Size* own = counts; own < starts; own += cells) {
        const Size start = place;
        for (Size k = first; k < cell; ++k) place += own[k];
        own[buckets] = start;
      }
    }
    starts[buckets] = n;

    const memory::Buffer other(from == to ? bytes<Item>(n) : 0);
    Item* const dealt = from == to ? reinterpret_cast<Item*>(other.data()) : to;
    each_share([&, range, shift](Size share, Size begin, Size end) {
      Size* const places = counts + share * cells;
      for (Size i = begin; i < end; ++i) {
        Item* const cell = dealt + places[bucket_of[range.digits(from[i], shift)]]++;
        // There are too many cursors for the processor to follow.
        __builtin_prefetch(reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(cell) + 64), 1);
        *cell = from[i];
      }
    });
    detail::for_each_task(buckets, threaded, [&](Size k) {
      run(dealt + starts[k], to + starts[k], starts[k + 1] - starts[k], threaded);
    });
  }
};

/// Writes `n` values in ascending order, or else their indices in that order.
template <bool Indices, class T>
[[gnu::noinline]] void sort(const T* from, void* to, std::int64_t n, bool threaded) {
  if constexpr (Indices) {
    const memory::Buffer memory(2 * static_cast<std::size_t>(n) * sizeof(Indexed<T>));
    auto* const items = reinterpret_cast<Indexed<T>*>(memory.data());
    const auto each = [&](const auto& visit) {
      constexpr std::int64_t chunk = 1 << 15;
      detail::for_each_task((n + chunk - 1) / chunk, threaded, [&](std::int64_t k) {
        for (std::int64_t i = k * chunk; i < std::min(n, (k + 1) * chunk); ++i) visit(i);
      });
    };
    each([&](std::int64_t i) { items[i] = {from[i], i}; });
    RadixSort<Indexed<T>>::run(items, items + n, n, threaded);
    each([&](std::int64_t i) { static_cast<std::int64_t*>(to)[i] = items[n + i].index; });
  } else {
    RadixSort<T>::run(from, static_cast<T*>(to), n, threaded);
  }
}

}  // namespace weft::cpu
