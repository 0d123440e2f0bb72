// Transposing a block of memory, for panels and for copies. Elements are unsigned integers.

/// Element c of row r of `from` becomes element r of row c of `to`.
template <class T>
struct Transposition {
  T* to;
  std::int64_t to_stride;
  const T* from;
  std::int64_t from_stride;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t ahead;  ///< The next block will probably start this many elements after `from`.

  WEFT_INLINE void prefetch(const T* read) const {
    __builtin_prefetch(pointer<T>(reinterpret_cast<Word>(read) + ahead * Word{sizeof(T)}), 0, 2);
  }
};

template <class T>
inline constexpr int register_width = 4 * lanes / sizeof(T);

template <int Half, class V, int... L>
WEFT_INLINE V zipped(V a, V b, std::integer_sequence<int, L...> /*lanes*/) {
  constexpr int n = sizeof...(L);
  return __builtin_shufflevector(a, b, (Half * n / 2 + L / 2 + L % 2 * n)...);
}

// By squares of side N. The last in each direction overlap the ones before.
template <int N, class T>
WEFT_INLINE void in_squares(const Transposition<T>& t) {
  using V = Vector<T, N>;
  for (std::int64_t next_row = 0; next_row < t.rows; next_row += N)
    for (std::int64_t next_column = 0; next_column < t.columns; next_column += N) {
      const std::int64_t row = std::min(next_row, t.rows - N);
      const std::int64_t column = std::min(next_column, t.columns - N);
      V square[N];
      const T* read = t.from + row * t.from_stride + column;
#pragma GCC unroll 16
      for (int k = 0; k < N; ++k, read += t.from_stride) {
        square[k] = load_vector<V>(read);
        t.prefetch(read);
      }
#pragma GCC unroll 4
      for (int round = 1; round < N; round *= 2) {
        V next[N];
#pragma GCC unroll 16
        for (int k = 0; k < N / 2; ++k) {
          next[2 * k] =
              zipped<0>(square[k], square[k + N / 2], std::make_integer_sequence<int, N>{});
          next[2 * k + 1] =
              zipped<1>(square[k], square[k + N / 2], std::make_integer_sequence<int, N>{});
        }
#pragma GCC unroll 16
        for (int k = 0; k < N; ++k) square[k] = next[k];
      }
      T* written = t.to + column * t.to_stride + row;
#pragma GCC unroll 16
      for (int k = 0; k < N; ++k, written += t.to_stride)
        __builtin_memcpy(written, &square[k], sizeof(V));
    }
}

template <class T, int N = std::min(register_width<T>, 16)>
[[gnu::noinline]] WEFT_OPTIMISED void transpose_by_squares(const Transposition<T>& given) {
  const Transposition<T> t = given;  // No store can change a copy.
  if constexpr (N * sizeof(T) >= (sizeof(T) == 1 ? 8 : 16)) {
    if (std::min(t.rows, t.columns) < N) return transpose_by_squares<T, N / 2>(given);
    in_squares<N>(t);
  } else {
    for (std::int64_t column = 0; column < t.columns; ++column)
      for (std::int64_t row = 0; row < t.rows; ++row)
        t.to[column * t.to_stride + row] = t.from[row * t.from_stride + column];
  }
}

// Records of so many fields, a register of each at a time. Gives how many records it did.
template <bool Joins, class T, int... Field>
WEFT_INLINE std::int64_t regroup(const Transposition<T> t,
                                 std::integer_sequence<int, Field...> /*fields*/) {
  constexpr int n = register_width<T>;
  constexpr int count = sizeof...(Field);
  using V = Vector<T, n>;
  const std::int64_t records = (Joins ? t.columns : t.rows) / n * n;
  for (std::int64_t at = 0; at < records; at += n) {
    const T* from = t.from + (Joins ? at : at * count);
    T last[count * n];
    if (!Joins && t.columns < count && at + n == t.rows) {
      // The unused fields of the last record may not exist.
      std::fill(std::copy_n(from, count * (n - 1) + t.columns, last), std::end(last), T{});
      from = last;
    }
    const V all[] = {load_vector<V>(from + Field * (Joins ? t.from_stride : n))...};
    if (!Joins) (t.prefetch(from + Field * n), ...);
    const V made[] = {picked_lanes<Interleaving{count, Field, Joins, 0}>(
        all[0], all, std::make_integer_sequence<int, n>{})...};
    T* const to = t.to + (Joins ? at * count : at);
    ((Joins || Field < t.columns
          ? __builtin_memcpy(to + Field * (Joins ? n : t.to_stride), &made[Field], sizeof(V))
          : to),
     ...);
  }
  return records;
}

/// With `Joins`, rows may be few and lie together in `to`; without, columns in `from`.
template <bool Joins, class T>
WEFT_INLINE void transpose(const Transposition<T>& t) {
  const std::int64_t fields = Joins ? t.to_stride : t.from_stride;
  std::int64_t done = 0;
  if (Joins ? t.rows == fields : t.columns > 0 && t.columns <= fields) {
    if (fields == 2) done = regroup<Joins>(t, std::make_integer_sequence<int, 2>{});
    if (fields == 3) done = regroup<Joins>(t, std::make_integer_sequence<int, 3>{});
    if (fields == 4) done = regroup<Joins>(t, std::make_integer_sequence<int, 4>{});
  }
  if (done == (Joins ? t.columns : t.rows)) return;
  if constexpr (Joins)
    transpose_by_squares<T>({t.to + done * fields, fields, t.from + done, t.from_stride, t.rows,
                             t.columns - done, t.ahead});
  else
    transpose_by_squares<T>({t.to + done, t.to_stride, t.from + done * fields, fields,
                             t.rows - done, t.columns, t.ahead});
}

template <class T>
WEFT_INLINE void empty_panel(T* panel, T* cells, std::int64_t lane_stride, std::int64_t count,
                             std::int64_t width, std::int64_t steps, bool streams) {
  T* const ordered = streams ? panel + steps * width : cells;
  transpose<true, T>({ordered, lane_stride, panel, width, steps, count, 0});
  if (memory::Upcoming nothing{}; streams)
    memory::stream_bytes(reinterpret_cast<std::byte*>(cells), reinterpret_cast<std::byte*>(ordered),
                         static_cast<std::size_t>(count * steps) * sizeof(T), nothing);
}

/// Fills or empties a panel of `steps` rows that are `width` apart, and have `count` lanes each.
/// `next` says how far on the next one will be filled from, or whether to bypass the caches.
template <Code code, class T>
[[gnu::noinline]] WEFT_OPTIMISED void transfer(T* panel, T* cells, std::int64_t lane_stride,
                                               std::int64_t step_stride, std::int64_t count,
                                               std::int64_t width, std::int64_t steps,
                                               std::int64_t next) {
  if (step_stride == 1 && lane_stride != 1) {
    if constexpr (code == Code::Stage)
      transpose<false, T>({panel, width, cells, lane_stride, count, steps,
                           std::max(next, std::int64_t{2048 / sizeof(T)})});
    else
      empty_panel(panel, cells, lane_stride, count, width, steps,
                  next != 0 && lane_stride == steps);
  } else {
    for (std::int64_t step = 0; step < steps; ++step)
      for (std::int64_t lane = 0; lane < count; lane += lanes) {
        T* const first = cells + step * step_stride + lane * lane_stride;
        T* const row = panel + step * width + lane;
        if constexpr (code == Code::Stage)
          store(row, load_strided<0>(first, lane_stride, first_lanes(count - lane)), All{});
        else
          store_strided(first, load(row, All{}), lane_stride, first_lanes(count - lane));
      }
  }
  // Idle lanes must not compute on subnormals that happen to be there.
  for (std::int64_t step = 0; step < steps && code == Code::Stage && count < width; ++step)
    std::fill(panel + step * width + count, panel + (step + 1) * width, T{});
}

template <class T, int... L>
WEFT_INLINE void reverse_line(std::byte* to, const std::byte* from, std::int64_t count,
                              std::integer_sequence<int, L...> /*lanes*/) {
  constexpr int n = sizeof...(L);
  for (std::int64_t next = 0; next < count; next += n) {
    const std::int64_t at = std::min(next, count - n);
    const auto x = load_vector<Vector<T, n>>(from - (at + n - 1) * Word{sizeof(T)});
    const Vector<T, n> turned = __builtin_shufflevector(x, x, (n - 1 - L)...);
    __builtin_memcpy(to + at * Word{sizeof(T)}, &turned, sizeof turned);
  }
}

/// A memory::PlaneKernel for the transpositions and reversals of elements as wide as T.
template <class T>
WEFT_OPTIMISED bool copy_plane(const memory::Plane& p) {
  constexpr Word bytes = sizeof(T);
  const Word to = reinterpret_cast<Word>(p.to);
  const Word from = reinterpret_cast<Word>(p.from);
  if (p.element_bytes != bytes || p.line.to != bytes) return false;
  if (p.line.from == -bytes && p.line.extent >= register_width<T>) {
    for (std::int64_t i = 0; i < p.across.extent; ++i)
      reverse_line<T>(p.to + i * p.across.to, p.from + i * p.across.from, p.line.extent,
                      std::make_integer_sequence<int, register_width<T>>{});
    return true;
  }
  if ((p.across.from != bytes && p.across.from != -bytes) || (to | from) % bytes != 0) return false;
  // Backwards, the source is read from its other end.
  const Word first = p.across.from < 0 ? p.across.extent - 1 : 0;
  const Transposition<T> t{pointer<T>(to + first * p.across.to),
                           p.across.to / p.across.from,
                           pointer<T>(from - first * bytes),
                           p.line.from / bytes,
                           p.line.extent,
                           p.across.extent,
                           p.ahead / bytes};
  if (t.rows <= 4)
    transpose<true>(t);
  else
    transpose<false>(t);
  return true;
}

/// An LMAD copy. The words are: to, from, rank, then extents and both sets of strides.
template <class T>
void copy_nest(const Word* words, bool threaded) {
  const int rank = static_cast<int>(words[2]);
  const Word* const extents = words + 3;
  memory::copy({pointer<std::byte>(words[0]), sizeof(T), rank, extents, extents + rank},
               {pointer<std::byte>(words[1]), sizeof(T), rank, extents, extents + 2 * rank},
               threaded, copy_plane<T>);
}
