/*
 * buffer.h
 *		A growing string of bytes.  All zeroes is empty.
 */
#ifndef DSQOS_CLI_BUFFER_H
#define DSQOS_CLI_BUFFER_H

#include <string.h>

#include "cli/options.h"

typedef struct Buffer
{
	char *data; /* ends in a NUL after any append */
	size_t length;
	size_t capacity;
} Buffer;

static inline void
buffer_append(Buffer *buffer, const void *bytes, size_t length)
{
	if (buffer->data == NULL || buffer->length + length >= buffer->capacity)
	{
		buffer->capacity = 2 * (buffer->length + length) + 64;
		buffer->data = cli_realloc(buffer->data, buffer->capacity);
	}
	if (length > 0)
		memcpy(buffer->data + buffer->length, bytes, length);
	buffer->length += length;
	buffer->data[buffer->length] = '\0';
}

static inline void
buffer_append_text(Buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

#endif
