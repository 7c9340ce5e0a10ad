/*
 * text_file.c
 *		The lines of a file or of standard input, whatever their packing.
 */
#include "cli/trace/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_BYTES 32768

struct TextFile
{
	const char *name;
	gzFile input;
	off_t size_bytes;
	int mark_bytes; /* length of the byte-order mark */
	bool utf16;
	iconv_t decoder;
	char raw[CHUNK_BYTES]; /* UTF-16 that is not decoded yet */
	size_t raw_length;
	char chunk[2 * CHUNK_BYTES];
	size_t chunk_length;
	size_t chunk_at;
	bool after_cr;
	Buffer line;
	int64_t line_number;
};

static _Noreturn void
fail_to_read(const char *name, const char *cause)
{
	cli_fatal("could not read \"%s\": %s", name, cause);
}

/* Returns a descriptor for a nameless copy of all that is left in the pipe. */
static int
spool(int pipe_fd, const char *name)
{
	const char *directory = getenv("TMPDIR");
	char *path = cli_format("%s/dsqos.XXXXXX", directory && directory[0] ? directory : "/tmp");
	int fd = mkstemp(path);
	char bytes[CHUNK_BYTES];
	ssize_t length;

	if (fd < 0)
		cli_fatal("could not create the temporary file \"%s\": %s", path, strerror(errno));
	unlink(path);
	while ((length = read(pipe_fd, bytes, sizeof(bytes))) > 0)
	{
		errno = ENOSPC; /* a short write sets none */
		if (write(fd, bytes, (size_t) length) != length)
			cli_fatal("could not write the temporary file \"%s\": %s", path, strerror(errno));
	}
	if (length < 0 || lseek(fd, 0, SEEK_SET) != 0)
		fail_to_read(name, strerror(errno));
	free(path);
	close(pipe_fd);
	return fd;
}

static size_t
read_bytes(TextFile *file, char *into, size_t room)
{
	int length = gzread(file->input, into, (unsigned) room);
	int status;

	gzerror(file->input, &status);
	if (status == Z_ERRNO)
		fail_to_read(file->name, strerror(errno));
	if (length < 0 || status != Z_OK)
		fail_to_read(file->name, "its compressed data is damaged or cut short");
	return (size_t) length;
}

static void
detect_encoding(TextFile *file)
{
	char start[4] = {0};

	read_bytes(file, start, sizeof(start));
	if (memcmp(start, "PK\3\4", 4) == 0)
		fail_to_read(file->name, "it is a zip archive or a workbook; save it as CSV");
	if (memcmp(start, "\xEF\xBB\xBF", 3) == 0)
		file->mark_bytes = 3;
	if (memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0)
	{
		file->mark_bytes = 2;
		file->utf16 = true;
		file->decoder = iconv_open("UTF-8", start[0] == '\xFF' ? "UTF-16LE" : "UTF-16BE");
		if ((intptr_t) file->decoder == -1)
			fail_to_read(file->name, "this system cannot decode UTF-16; save it as UTF-8");
	}
}

TextFile *
text_file_open(const char *path)
{
	TextFile *file = cli_alloc(sizeof(TextFile));
	bool standard_input = strcmp(path, "-") == 0;
	int fd = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY);
	struct stat status;

	file->name = standard_input ? "standard input" : path;
	if (fd < 0 || fstat(fd, &status) != 0)
		cli_fatal("could not open \"%s\": %s", file->name, strerror(errno));
	if (!S_ISREG(status.st_mode))
		fd = spool(fd, file->name);
	if (fstat(fd, &status) != 0 || (file->input = gzdopen(fd, "rb")) == NULL)
		fail_to_read(file->name, strerror(errno));
	file->size_bytes = status.st_size;
	detect_encoding(file);
	text_file_rewind(file);
	return file;
}

void
text_file_close(TextFile *file)
{
	if (file->utf16)
		iconv_close(file->decoder);
	gzclose(file->input);
	free(file->line.data);
	free(file);
}

void
text_file_rewind(TextFile *file)
{
	if (gzrewind(file->input) != 0)
		fail_to_read(file->name, strerror(errno));
	read_bytes(file, file->raw, (size_t) file->mark_bytes);
	file->raw_length = file->chunk_length = file->chunk_at = 0;
	file->after_cr = false;
	file->line_number = 0;
}

/* A character may straddle two reads, so what iconv() leaves is kept for the next. */
static size_t
decode_chunk(TextFile *file)
{
	char *from = file->raw;
	char *to = file->chunk;
	size_t room = sizeof(file->chunk);

	file->raw_length += read_bytes(file, from + file->raw_length, CHUNK_BYTES - file->raw_length);
	iconv(file->decoder, &from, &file->raw_length, &to, &room);
	if (to == file->chunk && file->raw_length > 0)
		cli_fatal("%s, line %" PRId64 ": invalid UTF-16", file->name, file->line_number + 1);
	memmove(file->raw, from, file->raw_length);
	return (size_t) (to - file->chunk);
}

static bool
fill_chunk(TextFile *file)
{
	if (file->chunk_at < file->chunk_length)
		return true;
	file->chunk_at = 0;
	file->chunk_length =
		file->utf16 ? decode_chunk(file) : read_bytes(file, file->chunk, CHUNK_BYTES);
	file->chunk[file->chunk_length] = '\0';
	return file->chunk_length > 0;
}

const Buffer *
text_file_next(TextFile *file)
{
	bool ended = false;

	file->line.length = 0;
	if (file->after_cr && fill_chunk(file) && file->chunk[file->chunk_at] == '\n')
		file->chunk_at++;
	while (!ended && fill_chunk(file))
	{
		const char *start = file->chunk + file->chunk_at;
		size_t length = strcspn(start, "\r\n");

		buffer_append(&file->line, start, length);
		file->chunk_at += length;
		ended = file->chunk_at < file->chunk_length;
		if (ended && start[length] == '\0')
			cli_fatal("%s, line %" PRId64 ": found a NUL byte; save the file as UTF-8 text",
					  file->name, file->line_number + 1);
		if (file->line.length > MAX_RECORD_BYTES)
			cli_fatal("%s, line %" PRId64 ": the line is longer than %zu bytes", file->name,
					  file->line_number + 1, MAX_RECORD_BYTES);
	}
	if (!ended && file->line.length == 0)
		return NULL;
	file->after_cr = ended && file->chunk[file->chunk_at++] == '\r';
	file->line_number++;
	buffer_append(&file->line, "\n", 1);
	return &file->line;
}

const char *
text_file_name(const TextFile *file)
{
	return file->name;
}

int64_t
text_file_line(const TextFile *file)
{
	return file->line_number;
}

double
text_file_share_read(const TextFile *file)
{
	return file->size_bytes > 0 ? (double) gzoffset(file->input) / (double) file->size_bytes : 1;
}

bool
text_file_is_unicode(const TextFile *file)
{
	return file->mark_bytes > 0;
}
