// Marks for functions whose loops the compiler should vectorise, and what those loops may call.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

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

namespace kernel {

INSIDE_SIMD double larger(double a, double b) { return a > b ? a : b; }
INSIDE_SIMD double smaller(double a, double b) { return a < b ? a : b; }

template <int N>
INSIDE_SIMD double horner(const double (&coefficients)[N], double x) {
  double sum = coefficients[0];
#pragma GCC unroll 16
  for (int n = 1; n < N; ++n) sum = sum * x + coefficients[n];
  return sum;
}

// exp(x) for x <= 0, to 3e-13 relative, floored at exp(-100). Unlike std::exp, it vectorises.
INSIDE_SIMD double exp_of_negative(double x) {
  static constexpr double TAYLOR[] = {1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
                                      1. / 720,     1. / 120,    1. / 24,    1. / 6,
                                      1. / 2,       1.,          1.};
  // Adding this rounds to an integer k, and leaves the exponent field of 2^k in the low bits.
  constexpr double ROUNDER = 0x1.8p52 + 1023;
  x = larger(x, -100.0);
  double power = x * M_LOG2E + ROUNDER;
  const double remainder = x - (power - ROUNDER) * M_LN2;
  std::uint64_t bits;
  std::memcpy(&bits, &power, sizeof bits);
  bits <<= 52;
  std::memcpy(&power, &bits, sizeof bits);
  return power * horner(TAYLOR, remainder);
}

// log(x) for a finite x > 0, to the last bits. Unlike std::log, it vectorises.
INSIDE_SIMD double log_of_positive(double x) {
  static constexpr double ATANH[] = {2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                                     2. / 9,  2. / 7,  2. / 5,  2. / 3,  2.};
  // Split x into 2^k and a factor between the roots of 1/2 and 2.
  constexpr std::uint64_t ROOT_HALF = 0x3fe6a09e667f3bcd, ONE = 0x3ff0000000000000;
  std::uint64_t bits;
  std::memcpy(&bits, &x, sizeof bits);
  bits += ONE - ROOT_HALF;
  const std::uint64_t exponent = (bits >> 52) | 0x4330000000000000;
  const std::uint64_t fraction = (bits & 0x000fffffffffffff) + ROOT_HALF;
  double k, factor;
  std::memcpy(&k, &exponent, sizeof k);
  std::memcpy(&factor, &fraction, sizeof factor);
  const double ratio = (factor - 1) / (factor + 1);
  return (k - (0x1p52 + 1023)) * M_LN2 + ratio * horner(ATANH, ratio * ratio);
}

}  // namespace kernel
