// What AVX-512 has that vector extensions cannot say.

struct Mask {
  __mmask16 bits;
};

WEFT_INLINE unsigned bits_of(Mask m) { return m.bits; }
WEFT_INLINE Mask mask_of(unsigned bits) { return {static_cast<__mmask16>(bits)}; }
WEFT_INLINE bool any(Mask m) { return !_kortestz_mask16_u8(m.bits, m.bits); }

template <Op op>
WEFT_INLINE Mask logical(Mask a, Mask b) {
  if constexpr (op == Op::And)
    return {_kand_mask16(a.bits, b.bits)};
  else if constexpr (op == Op::Or)
    return {_kor_mask16(a.bits, b.bits)};
  else if constexpr (op == Op::Xor)
    return {_kxor_mask16(a.bits, b.bits)};
  else
    return {_knot_mask16(a.bits)};
}

template <int K>
WEFT_INLINE __mmask8 half_mask(Mask m) {
  return static_cast<__mmask8>(K == 0 ? m.bits : _kshiftri_mask16(m.bits, 8));
}

template <Op op, class T, class V>
WEFT_INLINE __mmask16 compare_registers(V a, V b, __mmask16 m) {
  constexpr int real = op == Op::Eq   ? _CMP_EQ_OQ
                       : op == Op::Ne ? _CMP_NEQ_UQ
                       : op == Op::Lt ? _CMP_LT_OQ
                                      : _CMP_LE_OQ;
  constexpr int whole = op == Op::Eq ? 0 : op == Op::Ne ? 4 : op == Op::Lt ? 1 : 2;
  if constexpr (std::is_same_v<T, float>)
    return _mm512_mask_cmp_ps_mask(m, a, b, real);
  else if constexpr (std::is_same_v<T, double>)
    return _mm512_mask_cmp_pd_mask(static_cast<__mmask8>(m), a, b, real);
  else if constexpr (std::is_same_v<T, std::uint64_t>)
    return _mm512_mask_cmp_epu64_mask(static_cast<__mmask8>(m), (__m512i)a, (__m512i)b, whole);
  else if constexpr (std::is_same_v<T, std::uint32_t>)
    return _mm512_mask_cmp_epu32_mask(m, (__m512i)a, (__m512i)b, whole);
  else if constexpr (sizeof(T) == 8)
    return _mm512_mask_cmp_epi64_mask(static_cast<__mmask8>(m), (__m512i)a, (__m512i)b, whole);
  else
    return _mm512_mask_cmp_epi32_mask(m, (__m512i)a, (__m512i)b, whole);
}

template <Op op, class T>
WEFT_INLINE Mask compare(Pack<T> a, Pack<T> b, Mask under = mask_of(every_lane)) {
  const __mmask16 low = compare_registers<op, T>(a.part[0], b.part[0], under.bits);
  if constexpr (sizeof(T) < 8)
    return {low};
  else
    return {_mm512_kunpackb(
        compare_registers<op, T>(a.part[1], b.part[1], static_cast<__mmask16>(under.bits >> 8)),
        low)};
}

template <class T, int K, class V>
WEFT_INLINE auto blend_registers(Mask m, V yes, V no) {
  if constexpr (std::is_same_v<T, float>)
    return _mm512_mask_mov_ps(no, m.bits, yes);
  else if constexpr (std::is_same_v<T, double>)
    return _mm512_mask_mov_pd(no, half_mask<K>(m), yes);
  else if constexpr (sizeof(T) == 8)
    return _mm512_mask_mov_epi64((__m512i)no, half_mask<K>(m), (__m512i)yes);
  else
    return _mm512_mask_mov_epi32((__m512i)no, m.bits, (__m512i)yes);
}

template <class T>
WEFT_INLINE Pack<T> blend(Mask m, Pack<T> yes, Pack<T> no) {
  WEFT_BY_PART(Pack<T>, blend_registers<T, k>(m, yes.part[k], no.part[k]));
}

// The masked forms, because the plain ones make GCC 12 warn of their own undefined operand.
#define WEFT_REAL_PRIMITIVES(V, suffix, all)                                                 \
  WEFT_INLINE V fused(V a, V b, V c) { return _mm512_fmadd_##suffix(a, b, c); }              \
  WEFT_INLINE V root(V a) { return _mm512_maskz_sqrt_##suffix(all, a); }                     \
  WEFT_INLINE V rough_inverse_root(V a) { return _mm512_maskz_rsqrt14_##suffix(all, a); }    \
  WEFT_INLINE V scaled(V a, V power) { return _mm512_maskz_scalef_##suffix(all, a, power); } \
  template <int Direction>                                                                   \
  WEFT_INLINE V rounded(V a) {                                                               \
    return _mm512_maskz_roundscale_##suffix(all, a, Direction | _MM_FROUND_NO_EXC);          \
  }                                                                                          \
  template <Op op> /* `extreme`, for a limit that is no NaN. */                              \
  WEFT_INLINE V limited(V a, V limit) {                                                      \
    return op == Op::Min ? _mm512_maskz_min_##suffix(all, limit, a)                          \
                         : _mm512_maskz_max_##suffix(all, limit, a);                         \
  }                                                                                          \
  template <Op op>                                                                           \
  WEFT_INLINE V extreme(V a, V b) {                                                          \
    const auto number = _mm512_cmp_##suffix##_mask(b, b, _CMP_ORD_Q);                        \
    return op == Op::Min ? _mm512_mask_min_##suffix(b, number, b, a)                         \
                         : _mm512_mask_max_##suffix(b, number, b, a);                        \
  }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
WEFT_REAL_PRIMITIVES(Register<float>, ps, 0xffff)
WEFT_REAL_PRIMITIVES(Register<double>, pd, 0xff)
#pragma GCC diagnostic pop
#undef WEFT_REAL_PRIMITIVES

template <class To, class V>
WEFT_INLINE Register<To> widen_half(V half) {
  using From = std::remove_cvref_t<decltype(half[0])>;
  if constexpr (std::is_same_v<To, double> && std::is_same_v<From, float>)
    return _mm512_maskz_cvtps_pd(0xff, half);
  else if constexpr (std::is_same_v<To, double> && std::is_same_v<From, std::int32_t>)
    return _mm512_maskz_cvtepi32_pd(0xff, (__m256i)half);
  else if constexpr (std::is_integral_v<To> && std::is_same_v<From, std::int32_t>)
    return (Register<To>)_mm512_maskz_cvtepi32_epi64(0xff, (__m256i)half);
  else
    return __builtin_convertvector(half, Register<To>);
}

WEFT_INLINE Pack<float> convert_half(Pack<std::uint16_t> x) {
  return {{_mm512_maskz_cvtph_ps(0xffff, _mm512_maskz_cvtepi32_epi16(0xffff, (__m512i)x.part[0]))}};
}
WEFT_INLINE Pack<std::uint16_t> convert_half(Pack<float> x) {
  const __m256i halves = _mm512_maskz_cvtps_ph(0xffff, x.part[0], _MM_FROUND_TO_NEAREST_INT);
  return {{(Register<std::int32_t>)_mm512_maskz_cvtepu16_epi32(0xffff, halves)}};
}

template <class T>
WEFT_INLINE Pack<T> widened(__m256i x) {
  WEFT_BY_PART(Pack<T>, std::is_signed_v<T> ? _mm512_maskz_cvtepi16_epi32(0xffff, x)
                                            : _mm512_maskz_cvtepu16_epi32(0xffff, x));
}
template <class T>
WEFT_INLINE Pack<T> widened(__m128i x) {
  WEFT_BY_PART(Pack<T>, std::is_signed_v<T> ? _mm512_maskz_cvtepi8_epi32(0xffff, x)
                                            : _mm512_maskz_cvtepu8_epi32(0xffff, x));
}

template <class T>
WEFT_INLINE Pack<T> load_masked(const T* from, Mask m) {
  if constexpr (sizeof(T) == 8) {
    WEFT_BY_PART(Pack<T>, _mm512_maskz_loadu_epi64(half_mask<k>(m), from + 8 * k));
  } else if constexpr (sizeof(T) == 4) {
    WEFT_BY_PART(Pack<T>, _mm512_maskz_loadu_epi32(m.bits, from));
  } else if constexpr (sizeof(T) == 2) {
    return widened<T>(_mm256_maskz_loadu_epi16(m.bits, from));
  } else {
    return widened<T>(_mm_maskz_loadu_epi8(m.bits, from));
  }
}

template <class T>
WEFT_INLINE Pack<T> load_narrow(const T* from) {
  return widened<T>(load_vector<std::conditional_t<sizeof(T) == 2, __m256i, __m128i>>(from));
}

template <class T>
WEFT_INLINE void store_masked(T* to, Pack<T> x, Mask m) {
  const auto first = (__m512i)x.part[0];
  if constexpr (sizeof(T) == 8) {
    _mm512_mask_storeu_epi64(to, half_mask<0>(m), first);
    _mm512_mask_storeu_epi64(to + 8, half_mask<1>(m), (__m512i)x.part[1]);
  } else if constexpr (sizeof(T) == 4) {
    _mm512_mask_storeu_epi32(to, m.bits, first);
  } else if constexpr (sizeof(T) == 2) {
    _mm256_mask_storeu_epi16(to, m.bits, _mm512_maskz_cvtepi32_epi16(0xffff, first));
  } else {
    _mm_mask_storeu_epi8(to, m.bits, _mm512_maskz_cvtepi32_epi8(0xffff, first));
  }
}

template <class T>
WEFT_INLINE void store_narrow(T* to, Pack<T> x) {
  store_masked(to, x, mask_of(every_lane));
}

/// The cells of register `k` that hold the first of `stride` fields for an active lane.
WEFT_INLINE Mask spread(Mask m, std::int64_t stride, int k) {
  constexpr std::uint64_t firsts[] = {0x55555555, 0x249249249249, 0x1111111111111111};
  return mask_of(static_cast<unsigned>(_pdep_u64(m.bits, firsts[stride - 2]) >> k * lanes));
}

/// Stores one of `stride` interleaved fields, for a stride of at most 4.
template <class T>
WEFT_INLINE void store_interleaved(T* to, Pack<T> x, std::int64_t stride, unsigned active) {
  // For these strides, multiplying by this and shifting divides a small number exactly.
  const auto inverse = static_cast<std::int32_t>(stride == 3 ? 86 : stride == 2 ? 128 : 64);
  Register<std::int32_t> lane =
      Register<std::int32_t>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * inverse;
  for (int k = 0; k < stride; ++k, lane += lanes * inverse) {
    const auto moved =
        _mm512_maskz_permutexvar_epi32(0xffff, (__m512i)(lane >> 8), (__m512i)x.part[0]);
    store_masked(to + k * lanes, Pack<T>{{(typename Pack<T>::Part)moved}},
                 spread(mask_of(active), stride, k));
  }
}

// Compressing in a register and storing under a mask is far faster on AMD than compressing to
// memory.
template <class T>
WEFT_INLINE void compress(T* to, Pack<T> x, Mask m) {
  if constexpr (sizeof(T) == 8) {
    const int low = __builtin_popcount(half_mask<0>(m));
    const int high = __builtin_popcount(half_mask<1>(m));
    _mm512_mask_storeu_epi64(to, static_cast<__mmask8>((1U << low) - 1),
                             _mm512_maskz_compress_epi64(half_mask<0>(m), (__m512i)x.part[0]));
    _mm512_mask_storeu_epi64(to + low, static_cast<__mmask8>((1U << high) - 1),
                             _mm512_maskz_compress_epi64(half_mask<1>(m), (__m512i)x.part[1]));
  } else {
    x.part[0] = (typename Pack<T>::Part)_mm512_maskz_compress_epi32(m.bits, (__m512i)x.part[0]);
    store_masked(to, x, mask_of((1U << __builtin_popcount(m.bits)) - 1));
  }
}

/// Stores past the caches. The address must be a multiple of 16.
WEFT_INLINE void stream_register(char* to, Register<std::int32_t> x) {
  const auto whole = (__m512i)x;
  if (reinterpret_cast<std::uintptr_t>(to) % 64 == 0) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), whole);
    return;
  }
  auto* const quarters = reinterpret_cast<__m128i*>(to);
  _mm_stream_si128(quarters, (__m128i)__builtin_shufflevector(x, x, 0, 1, 2, 3));
  _mm_stream_si128(quarters + 1, (__m128i)__builtin_shufflevector(x, x, 4, 5, 6, 7));
  _mm_stream_si128(quarters + 2, (__m128i)__builtin_shufflevector(x, x, 8, 9, 10, 11));
  _mm_stream_si128(quarters + 3, (__m128i)__builtin_shufflevector(x, x, 12, 13, 14, 15));
}
