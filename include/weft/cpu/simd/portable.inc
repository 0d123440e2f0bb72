// The primitives for any processor, in vector extensions alone.

WEFT_INLINE unsigned bits_of(Mask m) {
  const Register<std::int32_t> each = m.lane & Register<std::int32_t>{1, 2, 4, 8};
  return static_cast<unsigned>(each[0] | each[1] | each[2] | each[3]);
}
WEFT_INLINE bool any(Mask m) {
  const auto halves = (Register<std::int64_t>)m.lane;
  return (halves[0] | halves[1]) != 0;
}

/// Not fused here: a program's own `fma` goes to the library instead.
template <class V>
WEFT_INLINE V fused(V a, V b, V c) {
  return a * b + c;
}

/// `extreme`, for a limit that is no NaN.
template <Op op, class V>
WEFT_INLINE V limited(V a, V limit) {
  return op == Op::Min ? (limit < a ? limit : a) : (limit > a ? limit : a);
}

WEFT_INLINE Pack<float> convert_half(Pack<std::uint16_t> x) {
  Pack<float> wide{};
  for (int l = 0; l < lanes; ++l)
    wide.part[0][l] = from_half(static_cast<std::uint16_t>(x.part[0][l]));
  return wide;
}
WEFT_INLINE Pack<std::uint16_t> convert_half(Pack<float> x) {
  Pack<std::uint16_t> narrow{};
  for (int l = 0; l < lanes; ++l) narrow.part[0][l] = to_half(x.part[0][l]);
  return narrow;
}

template <class T>
WEFT_INLINE Pack<T> load_narrow(const T* from) {
  return {{Register<std::int32_t>{from[0], from[1], from[2], from[3]}}};
}

template <class T>
WEFT_INLINE void store_narrow(T* to, Pack<T> x) {
  const auto narrow = __builtin_convertvector(x.part[0], Vector<T, lanes>);
  __builtin_memcpy(to, &narrow, sizeof narrow);
}

template <class T>
WEFT_INLINE Pack<T> load_masked(const T* from, Mask m) {
  if (bits_of(m) != every_lane) return unspill(lanewise::load(from, bits_of(m)));
  if constexpr (sizeof(T) < 4) return load_narrow(from);
  Pack<T> x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

template <class T>
WEFT_INLINE void store_masked(T* to, Pack<T> x, Mask m) {
  if (bits_of(m) != every_lane)
    lanewise::store(to, spill(x), bits_of(m));
  else if constexpr (sizeof(T) < 4)
    store_narrow(to, x);
  else
    __builtin_memcpy(to, &x, sizeof x);
}

template <class T>
WEFT_INLINE void compress(T* to, Pack<T> x, Mask m) {
  lanewise::compress(to, spill(x), bits_of(m));
}

WEFT_INLINE void stream_register(char* to, Register<std::int32_t> x) {
  __builtin_memcpy(to, &x, sizeof x);
}
