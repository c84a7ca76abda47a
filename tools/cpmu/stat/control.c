// SPDX-License-Identifier: GPL-2.0-only
#include "control.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../util.h"

/* perf sends the NUL too, and its clients read five bytes. */
static const char ack_text[] = "ack\n";

/* Open both ways, a FIFO lets the other side come and go. */
static int open_fifo(const char *path)
{
	struct stat file;
	int fd;

	if (!stat(path, &file) && !S_ISFIFO(file.st_mode))
		die("--control: %s is not a FIFO: make one with mkfifo", path);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		die("--control: cannot open %s: %m", path);
	return fd;
}

static int take_fd(const char *text, bool to_write)
{
	int fd = parse_number("--control fd:", text, 0, INT_MAX);
	int flags = fcntl(fd, F_GETFL);

	if (flags < 0 ||
	    (flags & O_ACCMODE) == (to_write ? O_RDONLY : O_WRONLY))
		die("--control: descriptor %d is not open for %s", fd,
		    to_write ? "writing" : "reading");
	return fd;
}

struct control *control_open(const char *text)
{
	struct control *control = zeroed(1, sizeof(*control));
	char *copy = formatted("%s", text), *ack = trimmed(copy);
	const char *kind = strsep(&ack, ":"), *input = strsep(&ack, ",");
	bool fifo = !strcasecmp(kind, "fifo");

	if (!input || !*input || (!fifo && strcasecmp(kind, "fd") != 0))
		die("--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'",
		    text);
	control->input.fd = fifo ? open_fifo(input) : take_fd(input, false);
	control->input.events = POLLIN;
	control->ack = -1;
	if (ack && *ack)
		control->ack = fifo ? open_fifo(ack) : take_fd(ack, true);
	free(copy);
	return control;
}

static enum control_command command_named(const char *name)
{
	if (!strcasecmp(name, "enable"))
		return CONTROL_ENABLE;
	if (!strcasecmp(name, "disable"))
		return CONTROL_DISABLE;
	/* Only perf record stops for it. */
	if (!strcasecmp(name, "ping") || !strcasecmp(name, "stop"))
		return CONTROL_PING;
	return CONTROL_NONE;
}

static bool perf_would_ack(const char *line)
{
	return !strncmp(line, "enable", strlen("enable")) ||
	       !strncmp(line, "disable", strlen("disable")) ||
	       !strncmp(line, "evlist", strlen("evlist"));
}

static enum control_command end_line(struct control *control)
{
	const char *line = trimmed(control->line);
	enum control_command command = command_named(line);

	if (!command && *line) {
		complain("--control takes enable, disable and ping, and has ignored '%s'",
			 line);
		if (perf_would_ack(line))
			command = CONTROL_PING;
	}
	memset(control->line, 0, sizeof(control->line));
	control->length = 0;
	return command;
}

/* A byte at a time, so that poll() tells of any command after this one. */
enum control_command control_take(struct control *control)
{
	while (poll(&control->input, 1, 0) > 0) {
		char byte;

		if (read(control->input.fd, &byte, 1) != 1) {
			control->input.fd = -1;
			return end_line(control);
		}
		if (byte == '\n' || !byte)
			return end_line(control);
		control->line[control->length++] = byte;
		if (control->length == sizeof(control->line) - 1)
			return end_line(control);
	}
	/* As in perf, a command needs no line end. */
	return command_named(control->line) ? end_line(control) : CONTROL_NONE;
}

/* A pipe that nobody empties must not stop us. */
void control_ack(const struct control *control)
{
	struct pollfd ack = { .fd = control->ack, .events = POLLOUT };

	if (poll(&ack, 1, 0) > 0 &&
	    write(ack.fd, ack_text, sizeof(ack_text)) < 0)
		complain("--control: cannot acknowledge: %m");
}
