/* SPDX-License-Identifier: GPL-2.0-only */
/* The full-screen form of `cpmu top`. */
#ifndef CPMU_TOP_SCREEN_H
#define CPMU_TOP_SCREEN_H

#include "view.h"

enum screen_request {
	SCREEN_NOTHING,
	SCREEN_REFILL, /* the sheet's grouping or order has been changed */
	SCREEN_QUIT,
};

/* Dies if the terminal is unknown. Any exit restores the terminal. */
void screen_open(void);
void screen_close(void);

void screen_draw(const struct view *view);

/* Acts on the keys that have been typed, without waiting for any. */
enum screen_request screen_read_keys(struct sheet *sheet);

#endif /* CPMU_TOP_SCREEN_H */
