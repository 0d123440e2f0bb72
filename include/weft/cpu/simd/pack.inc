// One value per lane. Included once for each instruction set, inside its namespace.

inline constexpr int lanes = machine_for(isa).lanes;
inline constexpr unsigned every_lane = (1U << lanes) - 1;

template <class T, int Count>
struct VectorOf {
  typedef T type __attribute__((vector_size(sizeof(T) * Count)));  // NOLINT(modernize-use-using)
};
template <class T, int Count>
using Vector = typename VectorOf<T, Count>::type;
template <class T>
using Register = Vector<T, 4 * lanes / sizeof(T)>;

/// Integers narrower than 32 bits are kept widened, so every pack has the same number of lanes.
template <class T>
using Widened = std::conditional_t<(sizeof(T) < 4), std::int32_t, T>;

template <class T>
struct Pack {
  using Scalar = T;
  using Part = Register<Widened<T>>;
  static constexpr int parts = sizeof(T) == 8 ? 2 : 1;
  static constexpr int per_part = lanes / parts;

  Part part[parts];
};

/// A mask with every lane set, known at compile time.
struct All {};

// Defines a pack by an expression for its register `k`.
#define WEFT_BY_PART(Result, ...)                        \
  Result made;                                           \
  {                                                      \
    constexpr int k = 0;                                 \
    made.part[k] = (typename Result::Part)(__VA_ARGS__); \
  }                                                      \
  if constexpr (Result::parts == 2) {                    \
    constexpr int k = Result::parts - 1;                 \
    made.part[k] = (typename Result::Part)(__VA_ARGS__); \
  }                                                      \
  return made

template <class T>
WEFT_INLINE Pack<T> splat(T x) {
  // Subtracting zero keeps the sign of a zero.
  WEFT_BY_PART(Pack<T>, static_cast<Widened<T>>(x) - typename Pack<T>::Part{});
}

template <class V>
WEFT_INLINE V load_vector(const void* from) {
  V x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

/// The lanes of a pack, in memory.
template <class T>
struct Spilled {
  alignas(4 * lanes) Widened<T> lane[lanes];
};

template <class T>
WEFT_INLINE Spilled<T> spill(Pack<T> x) {
  return __builtin_bit_cast(Spilled<T>, x);
}
template <class T>
WEFT_INLINE Pack<T> unspill(const Spilled<T>& x) {
  return __builtin_bit_cast(Pack<T>, x);
}

#ifdef __NVCC__
template <int... K, class V>
WEFT_INLINE auto shuffle_by_lane(V a, V b) {
  using T = std::remove_cvref_t<decltype(a[0])>;
  constexpr unsigned n = sizeof(V) / sizeof(T);
  return Vector<T, sizeof...(K)>{(unsigned(K) < n ? a : b)[unsigned(K) % n]...};
}
#endif

template <int First, class V, int... K>
WEFT_INLINE auto half_of(V v, std::integer_sequence<int, K...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (First + K)...);
}
template <int Which, class V>
WEFT_INLINE auto half_of(V v) {
  return half_of<Which * lanes / 2>(v, std::make_integer_sequence<int, lanes / 2>{});
}
template <class V, int... K>
WEFT_INLINE auto joined(V low, V high, std::integer_sequence<int, K...> /*lanes*/) {
  return __builtin_shufflevector(low, high, K...);
}
template <class V>
WEFT_INLINE auto joined(V low, V high) {
  return joined(low, high, std::make_integer_sequence<int, lanes>{});
}

template <Op op, class V>
WEFT_INLINE auto compare_vectors(V a, V b) {
  if constexpr (op == Op::Eq)
    return a == b;
  else if constexpr (op == Op::Ne)
    return a != b;
  else if constexpr (op == Op::Lt)
    return a < b;
  else
    return a <= b;
}

// What any instruction set can do, a lane at a time. A function that is not inlined must never take
// or give a Pack: without -march, GCC 12 clears a returned one's upper lanes.
namespace lanewise {

template <class T>
[[gnu::noinline]] Spilled<T> load(const T* from, unsigned active) {
  Spilled<T> x{};
  for (int l = 0; l < lanes; ++l)
    if (active >> l & 1) x.lane[l] = from[l];
  return x;
}

template <class T>
[[gnu::noinline]] void store(T* to, Spilled<T> x, unsigned active) {
  for (int l = 0; l < lanes; ++l)
    if (active >> l & 1) to[l] = static_cast<T>(x.lane[l]);
}

template <class T>
WEFT_INLINE void compress(T* to, Spilled<T> x, unsigned active) {
  for (; active != 0; active &= active - 1) *to++ = static_cast<T>(x.lane[__builtin_ctz(active)]);
}

template <Op op, class T>
[[gnu::noinline]] Spilled<T> apply(Spilled<T> a, Spilled<T> b, Spilled<T> c = {}) {
  for (int l = 0; l < lanes; ++l)
    a.lane[l] = operation<op, T>(static_cast<T>(a.lane[l]), static_cast<T>(b.lane[l]),
                                 static_cast<T>(c.lane[l]));
  return a;
}

}  // namespace lanewise
