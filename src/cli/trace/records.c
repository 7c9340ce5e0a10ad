/*
 * records.c
 *		Splits the lines of a text file into CSV records, with libcsv.
 *
 * The parser is fed a line at a time, so a call ends at most one record and each
 * record's line number is known.
 */
#include "cli/trace/records.h"

#include <csv.h>
#include <stdlib.h>

struct RecordReader
{
	TextFile *file;
	struct csv_parser parser;
	struct csv_parser strict; /* sees only the records that span lines */
	Buffer text;              /* the fields, each with its NUL */
	size_t offsets[MAX_FIELDS];
	Buffer source;              /* the record's lines */
	struct csv_parser verbatim; /* splits them again on demand, and trims nothing */
	Buffer verbatim_text;
	size_t verbatim_offsets[MAX_FIELDS];
	int verbatim_count; /* 0 until they are split */
	bool complete;
	Record record;
};

static void
end_field(void *bytes, size_t length, void *argument)
{
	RecordReader *reader = argument;
	Record *record = &reader->record;

	if (record->count == MAX_FIELDS)
	{
		if (length > 0)
			record->problem = "the row has more fields than a table can have columns";
		return;
	}
	reader->offsets[record->count++] = reader->text.length;
	buffer_append(&reader->text, bytes, length);
	buffer_append(&reader->text, "", 1);
	if (length > 0)
		record->width = record->count;
}

static void
end_verbatim_field(void *bytes, size_t length, void *argument)
{
	RecordReader *reader = argument;

	if (reader->verbatim_count == MAX_FIELDS)
		return;
	reader->verbatim_offsets[reader->verbatim_count++] = reader->verbatim_text.length;
	buffer_append(&reader->verbatim_text, bytes, length);
	buffer_append(&reader->verbatim_text, "", 1);
}

static int
never_space(unsigned char byte)
{
	(void) byte;
	return false;
}

static void
end_record(int terminator, void *argument)
{
	(void) terminator;
	((RecordReader *) argument)->complete = true;
}

static void
start_parser(struct csv_parser *parser, unsigned char options, char delimiter)
{
	csv_init(parser, options);
	csv_set_delim(parser, (unsigned char) delimiter);
	csv_set_blk_size(parser, 65536);
}

RecordReader *
records_open(TextFile *file, char delimiter)
{
	RecordReader *reader = cli_alloc(sizeof(RecordReader));

	reader->file = file;
	start_parser(&reader->parser, CSV_REPALL_NL, delimiter);
	start_parser(&reader->strict, CSV_STRICT, delimiter);
	start_parser(&reader->verbatim, 0, delimiter);
	csv_set_space_func(&reader->verbatim, never_space);
	text_file_rewind(file);
	return reader;
}

void
records_close(RecordReader *reader)
{
	csv_free(&reader->parser);
	csv_free(&reader->strict);
	csv_free(&reader->verbatim);
	free(reader->source.data);
	free(reader->verbatim_text.data);
	free(reader->text.data);
	free(reader);
}

/* A stray quote, as in 5" disk, is harmless unless it makes a field swallow the next rows. */
static void
parse_line(RecordReader *reader, const Buffer *line)
{
	Record *record = &reader->record;
	size_t length = line->length;

	buffer_append(&reader->source, line->data, length);
	if (csv_parse(&reader->parser, line->data, length, end_field, end_record, reader) != length)
		record->problem = csv_strerror(csv_error(&reader->parser));
	else if ((!reader->complete || text_file_line(reader->file) > record->line) &&
			 csv_parse(&reader->strict, line->data, length, NULL, NULL, NULL) != length)
		record->problem = "a quote is out of place; inside a quoted field, write it twice";
}

/* Returns false at the end of the file. */
static bool
read_record(RecordReader *reader)
{
	Record *record = &reader->record;
	size_t record_bytes = 0;

	record->line = text_file_line(reader->file) + 1;
	record->count = record->width = 0;
	reader->text.length = reader->source.length = reader->verbatim_text.length = 0;
	reader->verbatim_count = 0;
	reader->complete = false;
	while (!reader->complete && record->problem == NULL)
	{
		const Buffer *line = text_file_next(reader->file);

		if (line == NULL && record_bytes == 0)
			return false;
		if (line == NULL || (record_bytes += line->length) > MAX_RECORD_BYTES + 1)
			record->problem = "a quoted field is never closed";
		else
			parse_line(reader, line);
	}
	return true;
}

const Record *
records_next(RecordReader *reader)
{
	Record *record = &reader->record;

	if (record->problem != NULL)
		return NULL;
	do
	{
		if (!read_record(reader))
			return NULL;
	} while (record->width == 0 && record->problem == NULL);
	for (int i = 0; i < record->count; i++)
		record->fields[i] = reader->text.data + reader->offsets[i];
	return record;
}

const char *
records_verbatim(RecordReader *reader, int field)
{
	const char *trimmed = reader->record.fields[field];

	if (reader->verbatim_count == 0)
	{
		csv_parse(&reader->verbatim, reader->source.data, reader->source.length, end_verbatim_field,
				  NULL, reader);
		csv_fini(&reader->verbatim, end_verbatim_field, NULL, reader);
	}

	/* A space outside a field's quotes makes the two parsers disagree; it is only padding. */
	if (reader->verbatim_count != reader->record.count)
		return trimmed;

	const char *text = reader->verbatim_text.data + reader->verbatim_offsets[field];

	return strncmp(text + strspn(text, " \t"), trimmed, strlen(trimmed)) == 0 &&
				   text[strspn(text, " \t")] != '"' &&
				   (strchr(text, '"') == NULL || strchr(trimmed, '"') != NULL)
			   ? text
			   : trimmed;
}
