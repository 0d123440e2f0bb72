// Loads and stores of packs. A lane that its mask leaves out touches no memory.

template <class T>
WEFT_INLINE T* pointer(std::int64_t address) {
  return reinterpret_cast<T*>(address);
}

WEFT_INLINE unsigned bits_of(All /*all*/) { return every_lane; }

template <class T>
WEFT_INLINE Pack<T> load(const T* from, All /*all*/) {
  if constexpr (sizeof(T) < 4) {
    return load_narrow(from);
  } else {
    // NOLINTNEXTLINE(modernize-use-using)
    typedef Register<T> Unaligned __attribute__((aligned(1), may_alias));
    WEFT_BY_PART(Pack<T>, *reinterpret_cast<const Unaligned*>(from + k * Pack<T>::per_part));
  }
}
template <class T>
WEFT_INLINE Pack<T> load(const T* from, Mask m) {
  return load_masked(from, m);
}

template <class T>
WEFT_INLINE void store(T* to, Pack<T> x, All /*all*/) {
  if constexpr (sizeof(T) < 4) {
    store_narrow(to, x);
  } else {
    // NOLINTNEXTLINE(modernize-use-using)
    typedef Register<T> Unaligned __attribute__((aligned(1), may_alias));
    *reinterpret_cast<Unaligned*>(to) = x.part[0];
    if constexpr (sizeof(T) == 8) *reinterpret_cast<Unaligned*>(to + lanes / 2) = x.part[1];
  }
}
template <class T>
WEFT_INLINE void store(T* to, Pack<T> x, Mask m) {
  store_masked(to, x, m);
}

template <class T, class M>
WEFT_INLINE void stream(T* to, Pack<T> x, bool bypass, M m) {
  if constexpr (sizeof(T) >= 4)
    if (bypass && bits_of(m) == every_lane && reinterpret_cast<std::uintptr_t>(to) % 16 == 0) {
      stream_register(reinterpret_cast<char*>(to), (Register<std::int32_t>)x.part[0]);
      if constexpr (sizeof(T) == 8)
        stream_register(reinterpret_cast<char*>(to + lanes / 2), (Register<std::int32_t>)x.part[1]);
      return;
    }
  store(to, x, m);
}

// By halves, so that few indices are in registers at a time.
template <int Count, class T, class I>
WEFT_INLINE auto picked(const T* base, const I* at) {
  if constexpr (Count == 2)
    return Vector<T, 2>{base[at[0]], base[at[1]]};
  else if constexpr (Count == 4 && sizeof(T) < 8)
    return Vector<Widened<T>, 4>{base[at[0]], base[at[1]], base[at[2]], base[at[3]]};
  else
    return joined(picked<Count / 2>(base, at), picked<Count / 2>(base, at + Count / 2),
                  std::make_integer_sequence<int, Count>{});
}

// Plain loads, which beat the gather instructions on AMD and on Intel's patched microcode.
template <class T, class I>
WEFT_INLINE Pack<T> gather(const T* base, Pack<I> at, All /*all*/) {
  Spilled<I> cells = spill(at);
  asm("" : "+m"(cells));  // Reading lanes back from memory beats picking them out of registers.
  constexpr int n = Pack<T>::per_part;
  WEFT_BY_PART(Pack<T>, picked<n>(base, cells.lane + k * n));
}

// Idle lanes read what a running one does.
template <class T, class I>
WEFT_INLINE Pack<T> gather(const T* base, Pack<I> at, Mask m) {
  if (!any(m)) return {};
  return gather(base, blend(m, at, splat(lane_of(at, __builtin_ctz(bits_of(m))))), All{});
}

/// A gather whose indices are consecutive except near an edge, as clamped or wrapped ones are.
template <class T, class I, class M>
WEFT_INLINE Pack<T> gather_near(const T* base, Pack<I> at, M m) {
  const I first = lane_of(at, 0);
  const Mask astray = compare<Op::Ne>(at, apply<Op::Add>(iota<I>(), splat(first)));
  if ((bits_of(astray) & bits_of(m)) == 0) return load(base + first, m);
  return gather(base, at, m);
}

template <class T>
[[gnu::noinline]] Spilled<T> load_apart(const T* from, std::int64_t stride, unsigned active) {
  Spilled<T> x{};
  for (; active != 0; active &= active - 1)
    x.lane[__builtin_ctz(active)] = from[__builtin_ctz(active) * stride];
  return x;
}

template <class T, int First, int... L>
WEFT_INLINE auto spaced(const T* from, std::int64_t stride,
                        std::integer_sequence<int, L...> /*lanes*/) {
  return typename Pack<T>::Part{from[(First + L) * stride]...};
}

// Interleaved fields: loads all of them, up to the last lane's, and keeps the first.
template <int Stride, class T, int... L>
WEFT_INLINE Pack<T> load_interleaved(const T* from, std::integer_sequence<int, L...> /*lanes*/) {
  constexpr int tail = (lanes - 1) * Stride + 1 - lanes;
  auto kept = load(from, All{}).part[0];
  if constexpr (Stride > 2)
    kept = __builtin_shufflevector(kept, load(from + lanes, All{}).part[0],
                                   (L * Stride < 2 * lanes ? L * Stride : 0)...);
  if constexpr (Stride > 3)
    kept = __builtin_shufflevector(kept, load(from + 2 * lanes, All{}).part[0],
                                   (L * Stride / lanes == 2 ? L * Stride - lanes : L)...);
  return {{__builtin_shufflevector(kept, load(from + tail, All{}).part[0],
                                   (L * Stride >= (Stride - 1) * lanes ? L * Stride - tail + lanes
                                    : Stride == 2                      ? L * Stride
                                                                       : L)...)}};
}

/// `Known` is the stride if that is a constant, and otherwise 0.
template <int Known, class T, class M>
WEFT_INLINE Pack<T> load_strided(const T* from, std::int64_t stride, M m) {
  constexpr bool whole = std::is_same_v<M, All>;
  if constexpr (Known == -1 && whole) {
    const Pack<T> backwards = load(from - (lanes - 1), m);
    return shuffle<Pattern::Reverse>(backwards, backwards);
  } else if constexpr (Known >= 2 && Known <= 4 && whole && sizeof(T) <= 4) {
    return load_interleaved<Known>(from, std::make_integer_sequence<int, lanes>{});
  } else if constexpr (whole) {
    constexpr int n = Pack<T>::per_part;
    if (Known == 0 && stride == 1) return load(from, m);
    WEFT_BY_PART(Pack<T>, spaced<T, k * n>(from, stride, std::make_integer_sequence<int, n>{}));
  } else {
    if (Known == 0 && stride == 1) [[likely]]
      return load(from, m);
    return unspill(load_apart(from, stride, bits_of(m)));
  }
}

template <Op op, class T>
WEFT_INLINE void write_cell(T& cell, T value) {
  if constexpr (op == Op::Select) {
    __builtin_prefetch(&cell, 1);  // Stores miss the cache one at a time, and prefetches together.
    cell = value;
  } else {
    cell = operation<op, T>(cell, value);
  }
}

/// Combines each active lane, in order, with its cell. `Op::Select` stands for replacing the cell.
template <Op op, class T, class X, class I, class M>
WEFT_INLINE void scatter(T* base, X values, const I* at, M m) {
  constexpr bool same = Scalar<X>;
  Spilled<T> spilled;
  if constexpr (same) {
    spilled.lane[0] = values;
  } else {
    spilled = spill(values);
    asm("" : "+m"(spilled));
  }
  unsigned active = bits_of(m);
  if (active == every_lane) [[likely]] {
#pragma GCC unroll 16
    for (int l = 0; l < lanes; ++l)
      write_cell<op>(base[at[l]], static_cast<T>(spilled.lane[same ? 0 : l]));
    return;
  }
  for (; active != 0; active &= active - 1) {
    const int l = __builtin_ctz(active);
    write_cell<op>(base[at[l]], static_cast<T>(spilled.lane[same ? 0 : l]));
  }
}

template <Op op, class T, class X, class I, class M>
WEFT_INLINE void scatter(T* base, X values, Pack<I> at, M m) {
  Spilled<I> cells = spill(at);
  asm("" : "+m"(cells));
  scatter<op>(base, values, cells.lane, m);
}

template <class T>
[[gnu::noinline]] void store_apart(T* to, Spilled<T> x, std::int64_t stride, unsigned active) {
  for (int l = 0; l < lanes; ++l)
    if (active >> l & 1) to[l * stride] = static_cast<T>(x.lane[l]);
}

template <class T, class M>
WEFT_INLINE void store_strided(T* to, Pack<T> x, std::int64_t stride, M m) {
#if WEFT_SIMD_LEVEL == 2
  if constexpr (sizeof(T) <= 4)
    if (stride >= 2 && stride <= 4) return store_interleaved(to, x, stride, bits_of(m));
#endif
  if (stride == 1)
    store(to, x, m);
  else
    store_apart(to, spill(x), stride, bits_of(m));
}

/// Exchanges the rows and columns of a square of packs.
template <class T>
WEFT_INLINE void transpose(Pack<T> (&rows)[lanes]) {
#pragma GCC unroll 4
  for (int round = 1; round < lanes; round *= 2) {
    Pack<T> next[lanes];
#pragma GCC unroll 8
    for (int k = 0; k < lanes / 2; ++k) {
      next[k] = shuffle<Pattern::Evens>(rows[2 * k], rows[2 * k + 1]);
      next[k + lanes / 2] = shuffle<Pattern::Odds>(rows[2 * k], rows[2 * k + 1]);
    }
#pragma GCC unroll 16
    for (int k = 0; k < lanes; ++k) rows[k] = next[k];
  }
}

WEFT_INLINE Mask first_lanes(std::int64_t count) {
  return mask_of(count >= lanes ? every_lane : count <= 0 ? 0 : (1U << count) - 1);
}

/// Copies `steps` rows of `count` elements into a panel whose rows are `width` long, so that a loop
/// which reads them many times finds them together and in order. T is an unsigned integer. The
/// next panel will probably start `next` elements on.
template <class T>
[[gnu::noinline]] void stage(T* panel, const T* from, std::int64_t lane_stride,
                             std::int64_t step_stride, std::int64_t count, std::int64_t width,
                             std::int64_t steps, std::int64_t next) {
  if (lane_stride >= 2 && lane_stride <= 4 && count == width) {
    for (std::int64_t step = 0; step < steps; ++step)
      for (std::int64_t lane = 0; lane < width; lane += lanes) {
        const T* const first = from + step * step_stride + lane * lane_stride;
        __builtin_prefetch(
            pointer<T>(reinterpret_cast<Word>(first) + (4 * next + step * lanes) * Word{sizeof(T)}),
            0, 2);
        store(panel + step * width + lane,
              lane_stride == 2   ? load_strided<2>(first, 2, All{})
              : lane_stride == 3 ? load_strided<3>(first, 3, All{})
                                 : load_strided<4>(first, 4, All{}),
              All{});
      }
    return;
  }
  if (step_stride != 1 || lane_stride == 1) {
    for (std::int64_t step = 0; step < steps; ++step)
      for (std::int64_t lane = 0; lane < width; lane += lanes)
        store(panel + step * width + lane,
              load_strided<0>(from + step * step_stride + lane * lane_stride, lane_stride,
                              first_lanes(count - lane)),
              All{});
    return;
  }
  for (std::int64_t lane = 0; lane < width; lane += lanes)
    for (std::int64_t step = 0; step < steps; step += lanes) {
      const Mask wanted = first_lanes(steps - step);
      const bool whole = step + lanes <= steps && lane + lanes <= count;
      Pack<T> square[lanes];
#pragma GCC unroll 16
      for (int k = 0; k < lanes; ++k) {
        const T* const row = from + (lane + k) * lane_stride + step;
        // The processor prefetches for plain loads, and not for masked ones.
        square[k] = whole ? load(row, All{}) : lane + k < count ? load(row, wanted) : Pack<T>{};
      }
      for (int k = 0; k < lanes; ++k)
        __builtin_prefetch(
            reinterpret_cast<const T*>(reinterpret_cast<Word>(from + step) +
                                       ((lane + k) * lane_stride + next) * Word{sizeof(T)}),
            0, 2);
      transpose(square);
    // The panel has room for a whole last square.
#pragma GCC unroll 16
      for (int k = 0; k < lanes; ++k) store(panel + (step + k) * width + lane, square[k], All{});
    }
}

/// Sets cells to a monoid's neutral element.
template <Op op, class T>
void fill_neutral(void* cells, std::int64_t count) {
  const Pack<T> nothing = splat(from_word<T>(neutral(op, type_of<T>)));
  for (std::int64_t at = 0; at < count; at += lanes)
    store(static_cast<T*>(cells) + at, nothing, first_lanes(count - at));
}

/// Combines cells with as many others.
template <Op op, class T>
void merge_cells(void* cells, const void* others, std::int64_t count) {
  for (std::int64_t at = 0; at < count; at += lanes) {
    const Mask m = first_lanes(count - at);
    T* const own = static_cast<T*>(cells) + at;
    store(own, apply<op>(load(own, m), load(static_cast<const T*>(others) + at, m)), m);
  }
}
