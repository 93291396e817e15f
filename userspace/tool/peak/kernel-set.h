/* SPDX-License-Identifier: MIT */
/*
 * One struct kernels. kernels.c includes this once for each instruction set, after defining
 * SET (its identifier), NAME, TARGET (for the compiler), VECTOR_BYTES, SUPPORTED and STORE_NT.
 */
#define KERNEL		static __attribute__((target(TARGET)))
#define VECTOR(type)	type __attribute__((vector_size(VECTOR_BYTES)))
#define LANES(type)	(VECTOR_BYTES / sizeof(type))

/* Vector @n of the cache lines that start at array[i]. */
#define AT(array, n)	(((VECTOR(double) *)&(array)[i])[n])
#define STEP_VECTORS	8
#define for_each_step(length) \
	for (size_t i = 0; i < (length); i += STEP_VECTORS * LANES(double))
#define for_each_unrolled(n, count) \
	_Pragma("GCC unroll 16") for (size_t (n) = 0; (n) < (count); (n)++)

KERNEL double IN_SET(load)(double *a, const double *b, const double *c, double s, size_t length)
{
	VECTOR(double) sums[STEP_VECTORS] = { 0 }, all = { 0 };
	double sum = 0;

	(void)b, (void)c, (void)s;
	for_each_step(length)
		for_each_unrolled(n, STEP_VECTORS)
			sums[n] += AT(a, n);
	for_each_unrolled(n, STEP_VECTORS)
		all += sums[n];
	for_each_unrolled(lane, LANES(double))
		sum += all[lane];
	return sum;
}

KERNEL double IN_SET(update)(double *a, const double *b, const double *c, double s, size_t length)
{
	(void)b, (void)c;
	for_each_step(length)
		for_each_unrolled(n, STEP_VECTORS)
			AT(a, n) *= s;
	return 0;
}

KERNEL double IN_SET(triad)(double *a, const double *b, const double *c, double s, size_t length)
{
	for_each_step(length)
		for_each_unrolled(n, STEP_VECTORS)
			AT(a, n) = AT(b, n) + s * AT(c, n);
	return 0;
}

KERNEL double IN_SET(triad_nt)(double *a, const double *b, const double *c, double s, size_t length)
{
	for_each_step(length)
		for_each_unrolled(n, STEP_VECTORS)
			STORE_NT(&a[i + n * LANES(double)], AT(b, n) + s * AT(c, n));
	_mm_sfence();
	return 0;
}

/* The compiler fuses the multiplication and the addition where the target can. */
#define FLOP_KERNEL(name, type)								\
	KERNEL double IN_SET(name)(double factor, double addend, size_t steps)		\
	{										\
		VECTOR(type) x[FLOP_CHAINS], all = { 0 };				\
		double sum = 0;								\
											\
		for_each_unrolled(n, FLOP_CHAINS)					\
			x[n] = all + (type)n;						\
		for (size_t step = 0; step < steps; step++)				\
			for_each_unrolled(n, FLOP_CHAINS)				\
				x[n] = x[n] * (type)factor + (type)addend;		\
		for_each_unrolled(n, FLOP_CHAINS)					\
			all += x[n];							\
		for_each_unrolled(lane, LANES(type))					\
			sum += all[lane];						\
		return sum;								\
	}

FLOP_KERNEL(flop_double, double)
FLOP_KERNEL(flop_single, float)

static bool IN_SET(supported)(void)
{
	return SUPPORTED;
}

static const struct kernels SET = {
	.name = NAME,
	.vector_bytes = VECTOR_BYTES,
	.supported = IN_SET(supported),
	.stream = { IN_SET(load), IN_SET(update), IN_SET(triad), IN_SET(triad_nt) },
	.flop = { IN_SET(flop_double), IN_SET(flop_single) },
};

#undef SET
#undef NAME
#undef TARGET
#undef VECTOR_BYTES
#undef SUPPORTED
#undef STORE_NT
