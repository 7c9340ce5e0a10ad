/*
 * delete_triggers.h
 *		Gives a view the triggers through which DELETE reaches what it stores.
 */
#ifndef DSQOS_VIEW_DELETE_TRIGGERS_H
#define DSQOS_VIEW_DELETE_TRIGGERS_H

/* Adds those that it lacks, unless the installed extension is too old to have their function. */
extern void view_add_delete_triggers(Oid view);

#endif
