// SPDX-License-Identifier: GPL-2.0-only
/*
 * A pipe is not copied for replay: it may never end, and the command would do
 * other work on a file.
 */
#include "input.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../util.h"

void input_init(struct input *input, int fd)
{
	struct stat file;

	*input = (struct input){ .fd = -1, .start = -1 };
	if (fstat(fd, &file))
		return;
	if (S_ISREG(file.st_mode) || S_ISBLK(file.st_mode))
		input->start = lseek(fd, 0, SEEK_CUR);
	if (input->start >= 0 || S_ISFIFO(file.st_mode) ||
	    S_ISSOCK(file.st_mode))
		input->fd = fd;
}

static bool is_dry(int fd)
{
	struct pollfd end = { .fd = fd, .events = POLLRDHUP };
	int pending;

	return poll(&end, 1, 0) > 0 && !ioctl(fd, FIONREAD, &pending) &&
	       !pending;
}

void input_restore(struct input *input)
{
	if (input->fd < 0)
		return;
	if (input->start >= 0) {
		if (lseek(input->fd, input->start, SEEK_SET) < 0)
			die("cannot rewind standard input: %m");
	} else if (is_dry(input->fd)) {
		input->exhausted = input->had_more;
	} else {
		input->had_more = true;
	}
}
