// SPDX-License-Identifier: MIT
/* The loops that `pmcgate peak` times. The Makefile optimises this file whatever CFLAGS says. */
#include <immintrin.h>

#include "kernels.h"

/* Without "#pragma GCC unroll", the accumulators would live in memory and lower the roofs. */
#if __GNUC__ < 8 && !defined(__clang__)
#pragma GCC optimize("peel-loops")
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#endif

#define JOIN_NOW(a, b)	a##_##b
#define JOIN(a, b)	JOIN_NOW(a, b)
#define IN_SET(name)	JOIN(SET, name)

#define SET		avx512
#define NAME		"AVX-512"
#define TARGET		"avx512f,fma"
#define VECTOR_BYTES	64
#define SUPPORTED	__builtin_cpu_supports("avx512f")
#define STORE_NT	_mm512_stream_pd
#include "kernel-set.h"

#define SET		avx2
#define NAME		"AVX2 with FMA"
#define TARGET		"avx2,fma"
#define VECTOR_BYTES	32
#define SUPPORTED	(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define STORE_NT	_mm256_stream_pd
#include "kernel-set.h"

#define SET		avx
#define NAME		"AVX"
#define TARGET		"avx"
#define VECTOR_BYTES	32
#define SUPPORTED	__builtin_cpu_supports("avx")
#define STORE_NT	_mm256_stream_pd
#include "kernel-set.h"

#define SET		sse2
#define NAME		"SSE2"
#define TARGET		"sse2"
#define VECTOR_BYTES	16
#define SUPPORTED	true
#define STORE_NT	_mm_stream_pd
#include "kernel-set.h"

const struct kernels *const kernel_sets[] = { &avx512, &avx2, &avx, &sse2, NULL };

static const struct kernels *widest_up_to(size_t vector_bytes)
{
	const struct kernels *const *set = kernel_sets;

	while ((*set)->vector_bytes > vector_bytes || !(*set)->supported())
		set++;
	return *set;
}

const struct kernels *kernels_widest(void)
{
	return widest_up_to(avx512.vector_bytes);
}

const struct kernels *kernels_up_to_256_bits(void)
{
	return widest_up_to(avx2.vector_bytes);
}
