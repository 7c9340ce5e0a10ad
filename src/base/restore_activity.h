/*
 * restore_activity.h
 *		Tells a restore that is going on from one whose session has merely stayed connected.
 */
#ifndef DSQOS_BASE_RESTORE_ACTIVITY_H
#define DSQOS_BASE_RESTORE_ACTIVITY_H

/* pid has restored streams.  Whether it, or a job beside it, has been at work lately. */
extern bool restore_is_active(int pid);

#endif
