// Spares a sampler with thousands of parameters two costs that are not the model's. Neither
// changes a byte of its output, so this file is no part of a program's digest.
#pragma once

#include <algorithm>
#include <charconv>
#include <locale>

#ifdef __GLIBC__
#include <malloc.h>

// Otherwise glibc returns each gradient's arrays to the system, and the next faults them in again.
inline const bool keeps_memory =
    mallopt(M_TRIM_THRESHOLD, 256 << 20) && mallopt(M_MMAP_THRESHOLD, 32 << 20);
#endif

#ifdef __cpp_lib_to_chars
// Streams format numbers through printf, which takes a quarter of a joint model's time.
struct QuickNumbers : std::num_put<char> {
  using num_put::do_put;

  iter_type do_put(iter_type out, std::ios_base& stream, char fill, double value) const override {
    const bool plain = stream.flags() == (stream.dec | stream.skipws) && !stream.width();
    if (!plain || stream.precision() > 18) return num_put::do_put(out, stream, fill, value);
    char text[32];
    const auto end =
        std::to_chars(text, text + 32, value, std::chars_format::general, stream.precision()).ptr;
    return std::copy(text, end, out);
  }
};

inline const std::locale earlier_locale = std::locale::global({std::locale(), new QuickNumbers});
#endif
