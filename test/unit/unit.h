/*
 * unit.h
 *		cmocka, with the headers that it needs and a check on real numbers.
 */
#ifndef DSQOS_TEST_UNIT_H
#define DSQOS_TEST_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define MS INT64_C(1000)
#define SECOND INT64_C(1000000)
#define LENGTH(array) ((int) (sizeof(array) / sizeof((array)[0])))

/* The bounds are inclusive. */
#define assert_between(value, low, high)                                                           \
	check_between((double) (value), (double) (low), (double) (high), #value, __FILE__, __LINE__)

#define assert_near(value, expected, tolerance)                                                    \
	assert_between(value, (expected) - (tolerance), (expected) + (tolerance))

static inline void
check_between(double value, double low, double high, const char *text, const char *file, int line)
{
	if (value >= low && value <= high)
		return;
	print_error("%s is %g, not from %g to %g\n", text, value, low, high);
	_fail(file, line);
}

#endif
