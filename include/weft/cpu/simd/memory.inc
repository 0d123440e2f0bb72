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
    if (bypass && bits_of(m) == every_lane) {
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

template <class T, int First, int... L>
WEFT_INLINE auto spaced(const T* from, std::int64_t stride,
                        std::integer_sequence<int, L...> /*lanes*/) {
  return typename Pack<T>::Part{from[(First + L) * stride]...};
}
template <class T>
WEFT_INLINE Pack<T> spaced(const T* from, std::int64_t stride) {
  constexpr int n = Pack<T>::per_part;
  WEFT_BY_PART(Pack<T>, spaced<T, k * n>(from, stride, std::make_integer_sequence<int, n>{}));
}

template <class T>
[[gnu::noinline]] Spilled<T> load_apart(const T* from, std::int64_t stride, unsigned active) {
  if (active == every_lane) return spill(spaced(from, stride));
  return spill(gather(from, apply<Op::Mul>(iota<std::int64_t>(), splat(stride)), mask_of(active)));
}

/// Where the lanes of a register come from, among `count` registers end to end.
struct Interleaving {
  int count;
  int which;  ///< The field to pick; or, if `joins`, the register to make of all fields.
  bool joins;
  int overlap;  ///< Of the last register with the one before.

  constexpr int source(int lane, int width) const {
    const int at = joins ? (which * width + lane) % count * width + (which * width + lane) / count
                         : lane * count + which;
    return at < (count - 1) * width ? at : at + overlap;
  }
};

template <Interleaving how, int Next = 1, class V, int... L>
WEFT_INLINE V picked_lanes(V kept, const V (&all)[how.count],
                           std::integer_sequence<int, L...> each) {
  constexpr int n = sizeof...(L);
  if constexpr (Next == how.count)
    return kept;
  else
    return picked_lanes<how, Next + 1>(
        __builtin_shufflevector(kept, all[Next],
                                (how.source(L, n) / n == Next ? n + how.source(L, n) % n
                                 : Next == 1                  ? how.source(L, n) % n
                                                              : L)...),
        all, each);
}

// Interleaved fields: loads all of them, up to the last lane's, and keeps the first.
template <int Stride, class T, class M>
WEFT_INLINE auto load_interleaved(const T* from, M m) {
  constexpr int n = Pack<T>::per_part;
  constexpr int overlap = std::is_same_v<M, All> ? Stride - 1 : 0;
  typename Pack<T>::Part all[Stride];
#pragma GCC unroll 8
  for (int k = 0; k < Stride; ++k) {
    const T* const first = from + k * n - (k == Stride - 1 ? overlap : 0);
    if constexpr (!std::is_same_v<M, All>)
      all[k] = load(first, spread(m, Stride, k)).part[0];
    else if constexpr (sizeof(T) < 4)
      all[k] = load(first, m).part[0];
    else
      all[k] = load_vector<typename Pack<T>::Part>(first);
  }
  return picked_lanes<Interleaving{Stride, 0, false, overlap}>(
      all[0], all, std::make_integer_sequence<int, n>{});
}

/// `Known` is the stride if that is a constant, and otherwise 0.
template <int Known, class T, class M>
WEFT_INLINE Pack<T> load_strided(const T* from, std::int64_t stride, M m) {
  constexpr bool whole = std::is_same_v<M, All>;
  constexpr int n = Pack<T>::per_part;
  if constexpr (Known == -1 && whole) {
    const Pack<T> backwards = load(from - (lanes - 1), m);
    return shuffle<Pattern::Reverse>(backwards, backwards);
  } else if constexpr (Known >= 2 && Known <= n / 2 &&
                       (whole || (Known <= 4 && sizeof(T) <= 4 && isa == Isa::avx512))) {
    WEFT_BY_PART(Pack<T>, load_interleaved<Known>(from + k * n * Known, m));
  } else {
    if (Known == 0 && stride == 1) [[likely]]
      return load(from, m);
    if constexpr (whole)
      return spaced(from, stride);
    else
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

WEFT_INLINE Mask first_lanes(std::int64_t count) {
  return mask_of(count >= lanes ? every_lane : count <= 0 ? 0 : (1U << count) - 1);
}

/// Gathers ahead of the checks, so an index that is out of range reads the last element instead.
template <class T, class I>
[[gnu::noinline]] WEFT_OPTIMISED void fill_window(T* window, const T* table, std::int64_t size,
                                                  const I* indices, std::int64_t count) {
  using Unsigned = std::conditional_t<sizeof(I) == 8, std::uint64_t, std::uint32_t>;
  if (size == 0) return;
  const auto last = static_cast<Unsigned>(std::min<std::uint64_t>(
      static_cast<std::uint64_t>(size - 1), std::numeric_limits<Unsigned>::max()));
  std::int64_t at = 0;
  for (; at + lanes <= count; at += lanes) {
    __builtin_prefetch(pointer<I>(reinterpret_cast<Word>(indices + at) + count * Word{sizeof(I)}),
                       0, 2);
    store(window + at,
          gather(table, apply<Op::Min>(bits_as<Unsigned>(load(indices + at, All{})), splat(last)),
                 All{}),
          All{});
  }
  for (; at < count; ++at) window[at] = table[std::min(static_cast<Unsigned>(indices[at]), last)];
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
