// Lets plain loops use AVX2 where the processor has it. The baseline lacks products and minima of
// 32-bit words, and so runs modular arithmetic several times slower.

#pragma once

namespace ringsmith {

#ifdef __x86_64__
template <auto Function, typename... Arguments>
[[gnu::target("avx2")]] void withAvx2(Arguments &&...arguments) {
  Function(arguments...);
}
#endif

/// Calls a `RINGSMITH_INLINE` function, which is thus compiled once for each instruction set.
template <auto Function, typename... Arguments>
void vectorized(Arguments &&...arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return withAvx2<Function>(arguments...);
#endif
  Function(arguments...);
}

} // namespace ringsmith
