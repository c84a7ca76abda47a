/* SPDX-License-Identifier: GPL-2.0-only */
/* --control: commands from another program, in perf's protocol. */
#ifndef CPMU_CONTROL_H
#define CPMU_CONTROL_H

#include <poll.h>
#include <stddef.h>

enum control_command {
	CONTROL_NONE, /* no whole command has come */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_PING,
};

struct control {
	struct pollfd input; /* its descriptor is -1 once it has ended */
	int ack; /* or -1 */
	char line[64]; /* the command so far */
	size_t length;
};

/* @text is "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". Dies if it is wrong. */
struct control *control_open(const char *text);

/* The next command, without waiting. Each wants a control_ack() once it is done. */
enum control_command control_take(struct control *control);
void control_ack(const struct control *control);

#endif /* CPMU_CONTROL_H */
