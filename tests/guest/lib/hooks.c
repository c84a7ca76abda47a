// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdarg.h>

#include "guest.h"
#include "hooks.h"

static uint64_t id_of(int fd)
{
	uint64_t id = 0;

	must(ioctl(fd, PERF_EVENT_IOC_ID, &id));
	return id;
}

/* Returns the file that has the reply. */
static __printf(1, 2) int command(const char *format, ...)
{
	static int control = -1;
	char line[80];
	va_list args;

	if (control < 0)
		control = must(open(HOOKS "control", O_RDWR));
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (write(control, line, strlen(line)) < 0)
		fail("%s: %m", line);
	return control;
}

void hold_group(int leader, const char *how)
{
	command("hold %" PRIu64 " %s", id_of(leader), how);
}

struct residual get_residual(int fd, pid_t tid)
{
	int control = command("get %" PRIu64 " %d", id_of(fd), tid);
	char reply[80] = "", *rest = reply;
	struct residual residual;

	must(read(control, reply, sizeof(reply) - 1));
	residual.live = !strcmp(strsep(&rest, " "), "live");
	snprintf(residual.state, sizeof(residual.state), "%s",
		 strsep(&rest, " "));
	residual.left = strtoull(rest, NULL, 10);
	return residual;
}

void set_residual(int fd, pid_t tid, const char *state, uint64_t left)
{
	command("set %" PRIu64 " %d %s %" PRIu64, id_of(fd), tid, state, left);
}

long count_residuals(void)
{
	return read_number(HOOKS "residuals");
}
