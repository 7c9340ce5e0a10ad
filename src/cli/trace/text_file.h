/*
 * text_file.h
 *		The lines of a file or of standard input, whatever their packing.
 *
 * Undoes gzip, a byte-order mark and UTF-16, and knows all three kinds of line end.
 * A file that cannot be read ends the program with a message.
 */
#ifndef DSQOS_CLI_TRACE_TEXT_FILE_H
#define DSQOS_CLI_TRACE_TEXT_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/buffer.h"

/* No line or record may be longer, which bounds the memory that a damaged file can take. */
#define MAX_RECORD_BYTES ((size_t) 16 * 1024 * 1024)

typedef struct TextFile TextFile;

/* "-" is standard input.  A pipe is first copied to a temporary file, so that it can be reread. */
extern TextFile *text_file_open(const char *path);
extern void text_file_close(TextFile *file);
extern void text_file_rewind(TextFile *file);

/* The next line, ending in "\n" whatever it ended in; NULL at the end.  Valid until the next. */
extern const Buffer *text_file_next(TextFile *file);

extern const char *text_file_name(const TextFile *file);
extern int64_t text_file_line(const TextFile *file); /* of the last line returned, from 1 */
extern double text_file_share_read(const TextFile *file);

/* True if a byte-order mark showed that the lines returned are UTF-8. */
extern bool text_file_is_unicode(const TextFile *file);

#endif
