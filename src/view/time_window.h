/*
 * time_window.h
 *		Slides a view over the rows of the last window_time, by the watermark or by arrival.
 */
#ifndef DSQOS_VIEW_TIME_WINDOW_H
#define DSQOS_VIEW_TIME_WINDOW_H

#include "view/methods.h"

extern const ViewWindow window_of_time;

#endif
