/*
 * admission.h
 *		Admission control for new streams and queries.
 */
#ifndef DSQOS_API_ADMISSION_H
#define DSQOS_API_ADMISSION_H

/* Warns or raises an error, by dsqos.admission, if no worker has room.  what is for the message. */
extern void admission_check(const char *what);

#endif
