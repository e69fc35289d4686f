// Picks among the versions of a function that Highway has compiled. Highway's own HWY_DYNAMIC_DISPATCH needs its shared
// library, which calibrates a timer for some milliseconds whenever a program starts. Include it after highway.h.
#pragma once

#include <hwy/highway.h>

namespace trident {

// A version is null if it was not compiled.
template <typename Function>
Function* BestVersion(Function* portable, [[maybe_unused]] std::type_identity_t<Function*> sse4,
                      [[maybe_unused]] std::type_identity_t<Function*> avx2,
                      [[maybe_unused]] std::type_identity_t<Function*> avx3) {
#if HWY_ARCH_X86_64
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("pclmul")) return portable;
  if (avx3 != nullptr && __builtin_cpu_supports("x86-64-v4")) return avx3;
  if (avx2 != nullptr && __builtin_cpu_supports("x86-64-v3")) return avx2;
  if (sse4 != nullptr && __builtin_cpu_supports("x86-64-v2")) return sse4;
#endif
  return portable;
}

}  // namespace trident

#define TRIDENT_DISPATCH(name)                                                                         \
  [] {                                                                                                 \
    static const auto best = ::trident::BestVersion(&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_SSE4(name), \
                                                    HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name));     \
    return best;                                                                                       \
  }()
