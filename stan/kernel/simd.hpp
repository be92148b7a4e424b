// Marks for functions whose loops the compiler should vectorise.
#pragma once

// Compiled twice, with the AVX2 and FMA version chosen at run time, so that one executable serves
// every machine that shares a cache. -march=native is no option: CmdStan's prebuilt objects align
// Eigen's arrays for SSE.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define WIDEST_SIMD __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define WIDEST_SIMD
#endif

// For what such a loop calls.
#define INSIDE_SIMD inline __attribute__((always_inline))
