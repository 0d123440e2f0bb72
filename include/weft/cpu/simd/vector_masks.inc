// Masks for instruction sets that keep them in ordinary registers: all ones or all zeros per lane.

struct Mask {
  Register<std::int32_t> lane;
};

template <int... L>
WEFT_INLINE Mask mask_of(unsigned bits, std::integer_sequence<int, L...> /*lanes*/) {
  const Register<std::int32_t> each{(1 << L)...};
  return {(each & static_cast<std::int32_t>(bits)) == each};
}
WEFT_INLINE Mask mask_of(unsigned bits) {
  return mask_of(bits, std::make_integer_sequence<int, lanes>{});
}

template <Op op>
WEFT_INLINE Mask logical(Mask a, Mask b) {
  if constexpr (op == Op::And)
    return {a.lane & b.lane};
  else if constexpr (op == Op::Or)
    return {a.lane | b.lane};
  else if constexpr (op == Op::Xor)
    return {a.lane ^ b.lane};
  else
    return {~a.lane};
}

template <int K, int... L>
WEFT_INLINE Register<std::int64_t> half_mask(Mask m, std::integer_sequence<int, L...> /*lanes*/) {
  return (Register<std::int64_t>)__builtin_shufflevector(m.lane, m.lane,
                                                         (K * lanes / 2 + L / 2)...);
}
template <int K>
WEFT_INLINE Register<std::int64_t> half_mask(Mask m) {
  return half_mask<K>(m, std::make_integer_sequence<int, lanes>{});
}

template <class V, int... L>
WEFT_INLINE Mask narrowed_masks(V low, V high, std::integer_sequence<int, L...> /*lanes*/) {
  return {__builtin_shufflevector((Register<std::int32_t>)low, (Register<std::int32_t>)high,
                                  (2 * L)...)};
}

template <Op op, class T>
WEFT_INLINE Mask compare(Pack<T> a, Pack<T> b) {
  const auto low = compare_vectors<op>(a.part[0], b.part[0]);
  if constexpr (sizeof(T) < 8)
    return {low};
  else
    return narrowed_masks(low, compare_vectors<op>(a.part[1], b.part[1]),
                          std::make_integer_sequence<int, lanes>{});
}

// M is Mask. nvcc's front end crashes on these vector operations if it can check them early.
template <class T, class M>
WEFT_INLINE Pack<T> blend(M m, Pack<T> yes, Pack<T> no) {
  if constexpr (sizeof(T) < 8)
    return {{m.lane < 0 ? yes.part[0] : no.part[0]}};
  else {
    WEFT_BY_PART(Pack<T>, half_mask<k>(m) < 0 ? yes.part[k] : no.part[k]);
  }
}

/// a * 2^power, in two steps so that the result may be subnormal.
template <class V>
WEFT_INLINE V scaled(V a, V power) {
  using T = std::remove_cvref_t<decltype(a[0])>;
  using Bits = Register<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  constexpr int fraction = std::numeric_limits<T>::digits - 1;
  // Adding this leaves an integer, biased as an exponent is, in the low bits.
  constexpr T shifter =
      T(std::uint64_t{1} << fraction) + (std::numeric_limits<T>::max_exponent - 1);
  const V first = power * T(0.5) + shifter;
  const V second = power - (first - shifter) + shifter;
  return a * (V)((Bits)first << fraction) * (V)((Bits)second << fraction);
}

template <class To, class V>
WEFT_INLINE Register<To> widen_half(V half) {
  return __builtin_convertvector(half, Register<To>);
}
