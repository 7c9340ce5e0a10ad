/*
 * batch.c
 *		The lines that "dsqos pipe" has read and not yet committed.
 */
#include "cli/pipe/batch.h"

#include <arpa/inet.h>
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TEXT_TYPE_OID 25
#define MAX_QUOTED_BYTES 1000

bool
batch_is_full(const LineBatch *batch)
{
	return batch->count == BATCH_MAX_LINES || batch->text.length >= BATCH_FULL_BYTES;
}

void
batch_clear(LineBatch *batch)
{
	batch->count = 0;
	batch->text.length = 0;
}

static const char *
skip_space(const char *text)
{
	return text + strspn(text, " \t\r");
}

/* Counts an array's elements.  Whether the text is JSON is for the server to judge. */
static int
count_rows(const char *text)
{
	int rows = 1;
	int depth = 0;
	bool in_string = false;

	text = skip_space(text);
	if (*text != '[')
		return 1;
	text = skip_space(text + 1);
	if (*text == ']' && *skip_space(text + 1) == '\0')
		return 0;
	for (; *text != '\0'; text++)
	{
		if (*text == '\\' && text[1] != '\0')
			text++;
		else if (*text == '"')
			in_string = !in_string;
		else if (!in_string)
		{
			depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
			rows += *text == ',' && depth == 0;
		}
	}
	return rows;
}

BatchLine *
batch_add(LineBatch *batch, int64_t number, const char *text, size_t length)
{
	assert(!batch_is_full(batch));

	BatchLine *line = &batch->lines[batch->count++];

	*line = (BatchLine){.number = number, .offset = batch->text.length, .length = length};
	buffer_append(&batch->text, text, length);
	line->rows = count_rows(batch->text.data + line->offset);
	return line;
}

static void
append_as_ascii(Buffer *note, const char *text, size_t length)
{
	for (size_t i = 0; i < length && i < MAX_QUOTED_BYTES; i++)
	{
		unsigned char byte = (unsigned char) text[i];
		char shown[sizeof("\\xff")];

		snprintf(shown, sizeof(shown), byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
		buffer_append_text(note, shown);
	}
	if (length > MAX_QUOTED_BYTES)
		buffer_append_text(note, "...");
}

void
batch_refuse(LineBatch *batch, BatchLine *line, const char *cause)
{
	char *place = cli_format("dsqos pipe, line %" PRId64 ": ", line->number);
	Buffer note = {0};

	buffer_append_text(&note, place);
	append_as_ascii(&note, cause, strlen(cause));
	buffer_append_text(&note, ": ");
	append_as_ascii(&note, batch->text.data + line->offset, line->length);

	line->offset = batch->text.length;
	line->length = note.length;
	line->rows = 1;
	line->refused = true;
	buffer_append(&batch->text, note.data, note.length);
	free(note.data);
	free(place);
}

static void
append_word(Buffer *array, uint32_t value)
{
	uint32_t word = htonl(value);

	buffer_append(array, &word, sizeof(word));
}

void
batch_encode(const LineBatch *batch, int first, int count, Buffer *array)
{
	array->length = 0;
	append_word(array, 1); /* dimensions */
	append_word(array, 0); /* no NULLs */
	append_word(array, TEXT_TYPE_OID);
	append_word(array, (uint32_t) count);
	append_word(array, 1); /* the lower bound */
	for (const BatchLine *line = batch->lines + first; count-- > 0; line++)
	{
		append_word(array, (uint32_t) line->length);
		buffer_append(array, batch->text.data + line->offset, line->length);
	}
}
