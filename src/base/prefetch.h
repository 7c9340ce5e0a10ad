/*
 * prefetch.h
 *		Asks the CPU for memory that will soon be read.
 */
#ifndef DSQOS_BASE_PREFETCH_H
#define DSQOS_BASE_PREFETCH_H

#define CACHE_LINE_BYTES 64

static inline void
prefetch_memory(const void *address)
{
#ifdef __GNUC__
	__builtin_prefetch(address);
#endif
}

static inline void
prefetch_range(const void *start, Size bytes)
{
	for (Size at = 0; at < bytes; at += CACHE_LINE_BYTES)
		prefetch_memory((const char *) start + at);
}

#endif
