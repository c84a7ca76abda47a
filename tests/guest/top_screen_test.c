// SPDX-License-Identifier: GPL-2.0-only
// guest: arm64 icount
// guest-all: amd64 icount
// guest-all: icount no-module
/* cpmu top on a pseudo-terminal: keys, resizing, and what it leaves behind. */
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <utmp.h>

#include "lib/guest.h"

#define ENTER_FULL_SCREEN "\033[?1049h"
#define LEAVE_FULL_SCREEN "\033[?1049l"

static int master, slave;
static struct termios original;
static pid_t top;

/* All that it has written since the last expect() */
static char output[1 << 16];

static void expect(const char *text)
{
	struct pollfd readable = { .fd = master, .events = POLLIN };
	size_t length = 0;

	output[0] = '\0';
	while (!strstr(output, text)) {
		if (length == sizeof(output) - 1 ||
		    poll(&readable, 1, 20000) != 1 ||
		    read(master, &output[length], 1) != 1)
			fail("it never wrote '%s'", text);
		output[++length] = '\0';
	}
}

static void resize(int lines, int columns)
{
	struct winsize size = { .ws_row = lines, .ws_col = columns };

	check(!ioctl(master, TIOCSWINSZ, &size));
}

/* ncurses writes only what changes, but all of it after a resize. */
static void type(const char *keys)
{
	static int extra;

	check(write(master, keys, strlen(keys)) > 0);
	sleep_ms(50);
	resize(24, 100 + ++extra);
}

static void start(void)
{
	check(!openpty(&master, &slave, NULL, NULL, NULL));
	check(!tcgetattr(slave, &original));
	resize(24, 100);
	top = fork();
	if (!top) {
		close(master);
		login_tty(slave);
		setenv("TERM", "xterm", 1);
		execlp("cpmu", "cpmu", "top", "-I", "100", NULL);
		_exit(127);
	}
	expect(ENTER_FULL_SCREEN);
}

static void check_restored(void)
{
	struct termios now;

	expect(LEAVE_FULL_SCREEN);
	reap(top);
	check(!tcgetattr(slave, &now));
	check(now.c_lflag == original.c_lflag);
}

TEST(keys_sort_and_group)
{
	start();
	expect("[total]");
	type(">");
	expect("sorted by instructions");
	type("<<r");
	expect("sorted by %CPU, reversed");
	type("t");
	expect("TID");
	type("c");
	expect("cgroup ran");
	type("q");
	check_restored();
}

TEST(survives_resizing_and_ctrl_c)
{
	static const int sizes[][2] = {
		{ 1, 1 }, { 3, 200 }, { 50, 12 }, { 5, 40 }, { 0, 0 },
	};

	prctl(PR_SET_NAME, "\033]0;owned\a");
	start();
	expect("[total]");
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		resize(sizes[i][0], sizes[i][1]);
		sleep_ms(40);
	}
	resize(40, 120);
	/* The help goes on the new last line. */
	expect("\033[40dq quit");
	check(strstr(output, "\\x1b]0;owned\\x07"));
	check(!strstr(output, "\033]"));
	type("\003");
	check_restored();
}

TEST(ends_with_its_terminal)
{
	start();
	close(slave);
	close(master);
	reap(top);
}
