/*
 * capture_columns.h
 *		Gives a capture's stream the columns and the owner of its source, and keeps them so.
 *
 * The two have one owner, so whoever alters the source has the right to alter the stream.
 */
#ifndef DSQOS_API_CAPTURE_COLUMNS_H
#define DSQOS_API_CAPTURE_COLUMNS_H

#include "nodes/parsenodes.h"

#include "catalog/captures.h"

/* As in CREATE TABLE: no constraints or defaults, and a domain's base type. */
extern char *capture_columns(Oid source, bool is_signed);

extern void capture_follow_owner(Oid source, Oid stream);

/* Reports, at that level, if the source's owner lacks a right to make the stream follow. */
extern void capture_check_reach(const Capture *capture, int level);

/* After a CASCADE has taken the column from the source. */
extern void capture_follow_cascade(const Capture *capture, const char *column);

/* After the command has run on the capture's table. */
extern void capture_follow_alter(const Capture *capture, const AlterTableStmt *alter);
extern void capture_follow_rename(const Capture *capture, const RenameStmt *rename);

/* Refuses a command that changes a capturing stream's columns, unless it follows the source. */
extern void capture_guard_stream(Oid table, const Node *command);

#endif
