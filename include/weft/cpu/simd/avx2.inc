// What AVX2 has that vector extensions cannot say.

WEFT_INLINE unsigned bits_of(Mask m) {
  return static_cast<unsigned>(_mm256_movemask_ps((__m256)m.lane));
}
WEFT_INLINE bool any(Mask m) { return bits_of(m) != 0; }

#define WEFT_REAL_PRIMITIVES(V, suffix)                                                   \
  WEFT_INLINE V fused(V a, V b, V c) { return _mm256_fmadd_##suffix(a, b, c); }           \
  WEFT_INLINE V root(V a) { return _mm256_sqrt_##suffix(a); }                             \
  template <Op op> /* `extreme`, for a limit that is no NaN. */                           \
  WEFT_INLINE V limited(V a, V limit) {                                                   \
    return op == Op::Min ? _mm256_min_##suffix(limit, a) : _mm256_max_##suffix(limit, a); \
  }                                                                                       \
  template <int Direction>                                                                \
  WEFT_INLINE V rounded(V a) {                                                            \
    return _mm256_round_##suffix(a, Direction | _MM_FROUND_NO_EXC);                       \
  }
WEFT_REAL_PRIMITIVES(Register<float>, ps)
WEFT_REAL_PRIMITIVES(Register<double>, pd)
#undef WEFT_REAL_PRIMITIVES

WEFT_INLINE Pack<float> convert_half(Pack<std::uint16_t> x) {
  return {{_mm256_cvtph_ps(
      _mm_packus_epi32((__m128i)half_of<0>(x.part[0]), (__m128i)half_of<1>(x.part[0])))}};
}
WEFT_INLINE Pack<std::uint16_t> convert_half(Pack<float> x) {
  const __m128i halves = _mm256_cvtps_ph(x.part[0], _MM_FROUND_TO_NEAREST_INT);
  return {{(Register<std::int32_t>)_mm256_cvtepu16_epi32(halves)}};
}

template <class T>
WEFT_INLINE Pack<T> load_narrow(const T* from) {
  __m128i x = _mm_setzero_si128();
  __builtin_memcpy(&x, from, lanes * sizeof(T));
  if constexpr (sizeof(T) == 2) {
    WEFT_BY_PART(Pack<T>,
                 std::is_signed_v<T> ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
  } else {
    WEFT_BY_PART(Pack<T>, std::is_signed_v<T> ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
  }
}

// Every lane is in range, so packing saturates none.
template <class T>
WEFT_INLINE void store_narrow(T* to, Pack<T> x) {
  const auto low = (__m128i)half_of<0>(x.part[0]);
  const auto high = (__m128i)half_of<1>(x.part[0]);
  __m128i packed = std::is_signed_v<T> ? _mm_packs_epi32(low, high) : _mm_packus_epi32(low, high);
  if constexpr (sizeof(T) == 1)
    packed =
        std::is_signed_v<T> ? _mm_packs_epi16(packed, packed) : _mm_packus_epi16(packed, packed);
  __builtin_memcpy(to, &packed, lanes * sizeof(T));
}

template <class T>
WEFT_INLINE Pack<T> load_masked(const T* from, Mask m) {
  if constexpr (sizeof(T) == 8) {
    WEFT_BY_PART(Pack<T>, _mm256_maskload_pd(reinterpret_cast<const double*>(from) + 4 * k,
                                             (__m256i)half_mask<k>(m)));
  } else if constexpr (sizeof(T) == 4) {
    WEFT_BY_PART(Pack<T>,
                 _mm256_maskload_ps(reinterpret_cast<const float*>(from), (__m256i)m.lane));
  } else {
    return bits_of(m) == every_lane ? load_narrow(from) : unspill(lanewise::load(from, bits_of(m)));
  }
}

template <class T>
WEFT_INLINE void store_masked(T* to, Pack<T> x, Mask m) {
  if constexpr (sizeof(T) == 8) {
    _mm256_maskstore_pd(reinterpret_cast<double*>(to), (__m256i)half_mask<0>(m),
                        (__m256d)x.part[0]);
    _mm256_maskstore_pd(reinterpret_cast<double*>(to) + 4, (__m256i)half_mask<1>(m),
                        (__m256d)x.part[1]);
  } else if constexpr (sizeof(T) == 4) {
    _mm256_maskstore_ps(reinterpret_cast<float*>(to), (__m256i)m.lane, (__m256)x.part[0]);
  } else if (bits_of(m) == every_lane) {
    store_narrow(to, x);
  } else {
    lanewise::store(to, spill(x), bits_of(m));
  }
}

/// For each mask, the lanes that it keeps, a byte each.
struct KeptLanes {
  std::uint64_t of[256];
};
template <class>
inline constexpr KeptLanes kept_lanes = [] {
  KeptLanes table{};
  for (unsigned bits = 1; bits < 256; ++bits)
    table.of[bits] = table.of[bits & (bits - 1)] << 8 | static_cast<unsigned>(__builtin_ctz(bits));
  return table;
}();

template <class T>
WEFT_INLINE void compress(T* to, Pack<T> x, Mask m) {
  const unsigned bits = bits_of(m);
  if constexpr (sizeof(T) != 4) {
    lanewise::compress(to, spill(x), bits);
  } else {
    const __m256i order =
        _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(kept_lanes<Mask>.of[bits])));
    x.part[0] = (typename Pack<T>::Part)_mm256_permutevar8x32_epi32((__m256i)x.part[0], order);
    store_masked(to, x, mask_of((1U << __builtin_popcount(bits)) - 1));
  }
}

/// Stores past the caches. The address must be a multiple of 16.
WEFT_INLINE void stream_register(char* to, Register<std::int32_t> x) {
  _mm_stream_si128(reinterpret_cast<__m128i*>(to), (__m128i)half_of<0>(x));
  _mm_stream_si128(reinterpret_cast<__m128i*>(to) + 1, (__m128i)half_of<1>(x));
}
