/*
 * exits.c
 *		Runs code that may call exit(), and releases what it held if it does.
 *
 * mk/fuzz.mk renames the client's calls of exit(), free() and so on to the functions here.
 */
#include "exits.h"

#include <csv.h>
#include <iconv.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_HELD 16384

typedef struct Held
{
	void *object;
	void (*release)(void *object);
} Held;

extern _Noreturn void fuzz_exit(int status);
extern void *fuzz_realloc(void *memory, size_t bytes);
extern void fuzz_free(void *memory);
extern int fuzz_vasprintf(char **text, const char *format, va_list values)
	__attribute__((format(printf, 2, 0)));
extern gzFile fuzz_gzdopen(int fd, const char *mode);
extern int fuzz_gzclose(gzFile file);
extern iconv_t fuzz_iconv_open(const char *to, const char *from);
extern int fuzz_iconv_close(iconv_t decoder);
extern int fuzz_csv_init(struct csv_parser *parser, unsigned char options);
extern void fuzz_csv_free(struct csv_parser *parser);

static Held held[MAX_HELD];
static int held_count;
static jmp_buf on_exit_call;

static void *
hold(void *object, void (*release)(void *))
{
	if (held_count == MAX_HELD)
		abort();
	held[held_count++] = (Held){object, release};
	return object;
}

/* Keeps the order, because a parser must be released before the memory that it lies in. */
static void
forget(const void *object)
{
	for (int i = held_count - 1; i >= 0; i--)
	{
		if (held[i].object != object)
			continue;
		held_count--;
		memmove(&held[i], &held[i + 1], (size_t) (held_count - i) * sizeof(Held));
		return;
	}
}

static void
release_file(void *file)
{
	gzclose(file);
}

static void
release_decoder(void *decoder)
{
	iconv_close(decoder);
}

static void
release_parser(void *parser)
{
	csv_free(parser);
}

void
fuzz_exit(int status)
{
	longjmp(on_exit_call, 1);
}

void *
fuzz_realloc(void *memory, size_t bytes)
{
	forget(memory);
	return hold(realloc(memory, bytes), free);
}

void
fuzz_free(void *memory)
{
	forget(memory);
	free(memory);
}

int
fuzz_vasprintf(char **text, const char *format, va_list values)
{
	int length = vasprintf(text, format, values);

	hold(*text, free);
	return length;
}

gzFile
fuzz_gzdopen(int fd, const char *mode)
{
	return hold(gzdopen(fd, mode), release_file);
}

int
fuzz_gzclose(gzFile file)
{
	forget(file);
	return gzclose(file);
}

iconv_t
fuzz_iconv_open(const char *to, const char *from)
{
	return hold(iconv_open(to, from), release_decoder);
}

int
fuzz_iconv_close(iconv_t decoder)
{
	forget(decoder);
	return iconv_close(decoder);
}

int
fuzz_csv_init(struct csv_parser *parser, unsigned char options)
{
	return csv_init(hold(parser, release_parser), options);
}

void
fuzz_csv_free(struct csv_parser *parser)
{
	forget(parser);
	csv_free(parser);
}

void
run_catching_exit(void (*function)(const char *), const char *text)
{
	if (setjmp(on_exit_call) == 0)
	{
		function(text);
		if (held_count > 0)
			abort();
	}
	while (held_count > 0)
	{
		held_count--;
		held[held_count].release(held[held_count].object);
	}
}
