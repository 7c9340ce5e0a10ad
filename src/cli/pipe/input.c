/*
 * input.c
 *		Cuts standard input into lines, in bounded memory.
 *
 * It is read only while a batch is being gathered, so a slow server makes the producer wait.
 */
#include "cli/pipe/input.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/pipe/stop.h"

#define MAX_LINE_BYTES ((size_t) 16 * 1024 * 1024)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

void
input_open(Input *input, bool is_utf8)
{
	struct stat file;

	input->is_file = fstat(STDIN_FILENO, &file) == 0 && S_ISREG(file.st_mode);
	input->bytes_left = -1;
	input->is_utf8 = is_utf8;
	if (is_utf8 && (intptr_t) (input->decoder = iconv_open("WCHAR_T", "UTF-8")) == -1)
		cli_fatal("cannot read UTF-8: %s", strerror(errno));
}

static bool
is_valid_utf8(iconv_t decoder, char *text, size_t length)
{
	unsigned char all_bits = 0;

	for (size_t i = 0; i < length; i++)
		all_bits |= (unsigned char) text[i];
	while (all_bits > 127 && length > 0)
	{
		char decoded[4096];
		char *out = decoded;
		size_t room = sizeof(decoded);

		if (iconv(decoder, &text, &length, &out, &room) == (size_t) -1 && errno != E2BIG)
			return false;
	}
	return true;
}

/* Why the line cannot be a value of type text, or NULL. */
static const char *
find_fault(const Input *input, char *text, size_t length)
{
	if (length > MAX_LINE_BYTES)
		return "longer than 16 MB";
	if (memchr(text, '\0', length) != NULL)
		return "holds a NUL byte";
	if (input->is_utf8 && !is_valid_utf8(input->decoder, text, length))
		return "not valid UTF-8";
	return NULL;
}

static bool
starts_with(const Buffer *line, const char *prefix)
{
	return strncmp(line->data, prefix, strlen(prefix)) == 0;
}

/* In these forms every line would be rejected. */
static void
check_first_line(const Buffer *line)
{
	if (starts_with(line, "\xFF\xFE") || starts_with(line, "\xFE\xFF"))
		cli_fatal("the input is in UTF-16: pass it through \"iconv -f UTF-16 -t UTF-8\"");
	if (starts_with(line, "\x1F\x8B"))
		cli_fatal("the input is compressed: pass it through \"gunzip\"");
}

static void
end_line(Input *input, LineBatch *batch)
{
	Buffer *line = &input->line;
	size_t mark = starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	char *text = line->data + mark;
	size_t length = line->length - mark;

	if (++input->line_count == 1)
		check_first_line(line);
	if (length > 0 && text[length - 1] == '\r')
		length--;
	line->length = 0;
	if (length <= MAX_LINE_BYTES && strspn(text, " \t\r") >= length)
		return;

	const char *fault = find_fault(input, text, length);
	BatchLine *added = batch_add(batch, input->line_count, text, length);

	if (fault != NULL)
		batch_refuse(batch, added, fault);
}

/* Uses the chunk up to its next newline. */
static void
cut_line(Input *input, LineBatch *batch)
{
	const char *start = input->chunk + input->chunk_used;
	size_t available = input->chunk_length - input->chunk_used;
	const char *newline = memchr(start, '\n', available);
	size_t length = newline != NULL ? (size_t) (newline - start) : available;

	/* What is kept of a line that is too long is still too long without a mark and a CR. */
	if (input->line.length <= MAX_LINE_BYTES + strlen(BYTE_ORDER_MARK "\r"))
		buffer_append(&input->line, start, length);
	input->chunk_used += length + (newline != NULL);
	if (newline != NULL)
		end_line(input, batch);
}

/* A producer takes what it has written to a pipe as delivered.  A file can be read again. */
static int64_t
bytes_in_transit(const Input *input)
{
	int bytes;

	return !input->is_file && ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 ? bytes : 0;
}

/* Reads a chunk if one comes in time.  A negative timeout_ms has no limit. */
static void
read_chunk(Input *input, LineBatch *batch, int timeout_ms)
{
	struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {stop_descriptor(), POLLIN, 0}};

	if (poll(waits, CLI_LENGTH(waits), timeout_ms) <= 0)
		return;
	if (waits[1].revents != 0 && input->bytes_left < 0)
	{
		input->bytes_left = bytes_in_transit(input);
		return;
	}

	/* If the producer has gone too, read on to its end, which may finish a line. */
	if (waits[0].revents == 0 || (input->bytes_left == 0 && !(waits[0].revents & POLLHUP)))
	{
		input->ended = true;
		input->cut_short = input->line.length > 0 && !input->is_file;
		return;
	}

	ssize_t length = read(STDIN_FILENO, input->chunk, sizeof(input->chunk));

	if (length < 0 && errno != EINTR && errno != EAGAIN)
	{
		cli_error("could not read the input: %s", strerror(errno));
		input->failed = true;
	}
	input->ended = input->failed || length == 0;
	input->chunk_length = length > 0 ? (size_t) length : 0;
	input->chunk_used = 0;
	if (input->bytes_left > 0 && length > 0)
		input->bytes_left -= length < input->bytes_left ? length : input->bytes_left;
	if (length == 0 && input->line.length > 0)
		end_line(input, batch);
}

void
input_gather(Input *input, LineBatch *batch, int64_t tick_us)
{
	int64_t due_us = 0;

	while (!batch_is_full(batch) && !input->ended)
	{
		if (input->chunk_used < input->chunk_length)
		{
			cut_line(input, batch);
			continue;
		}
		if (batch->count == 0)
		{
			read_chunk(input, batch, -1);
			continue;
		}

		int64_t now_us = cli_now_us();

		if (due_us == 0)
			due_us = now_us + tick_us;
		if (now_us >= due_us)
			return;

		int64_t wait_ms = (due_us - now_us + 999) / 1000;

		read_chunk(input, batch, wait_ms < INT_MAX ? (int) wait_ms : INT_MAX);
	}
}
