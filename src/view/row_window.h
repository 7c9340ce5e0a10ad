/*
 * row_window.h
 *		Slides a view over its stream's last window_rows rows.
 */
#ifndef DSQOS_VIEW_ROW_WINDOW_H
#define DSQOS_VIEW_ROW_WINDOW_H

#include "view/methods.h"

extern const ViewWindow window_of_rows;

#endif
