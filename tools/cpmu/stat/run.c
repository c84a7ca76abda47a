// SPDX-License-Identifier: GPL-2.0-only
#include "run.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../util.h"

/* As shells have them */
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

/* How often we look whether tasks that are not our children have ended */
#define WATCH_NS (50 * NS_PER_MS)

/* How long the command has between SIGTERM and SIGKILL, once we have failed */
#define GRACE_NS (2 * NS_PER_SECOND)

/* What the child may add to its memory on the way to its exec */
#define EXEC_KIB 1024

/* The default of fs.nr_open */
#define MANY_FILES (1024 * 1024)

/* What we were started with, and so what the command gets. */
static struct {
	bool saved;
	bool ignores_hangup; /* as under nohup */
	sigset_t mask;
	sighandler_t on_child;
	struct rlimit files;
} inherited;

/* The command, from its start until its run is over */
static pid_t running;

static sigset_t awaited_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	if (!inherited.ignores_hangup)
		sigaddset(&signals, SIGHUP);
	return signals;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ ns / NS_PER_SECOND, ns % NS_PER_SECOND };
}

static bool any_alive(const struct id_list *list, bool processes)
{
	for (size_t i = 0; list && i < list->count; i++) {
		if (target_alive(list->ids[i], processes))
			return true;
	}
	return false;
}

/*
 * A shell that dies of a signal leaves its children running, so they get it too.
 * Those that have been found are kept in @descendants.
 */
static void signal_all(struct id_list *descendants, int number)
{
	if (running) {
		target_descendants(descendants, running);
		kill(running, number);
	}
	for (size_t i = 0; i < descendants->count; i++)
		kill(descendants->ids[i], number);
}

static void leave_no_command(void)
{
	const struct timespec pause = timespec_of(WATCH_NS);
	uint64_t deadline = now_ns() + GRACE_NS;
	struct id_list descendants = {};

	signal_all(&descendants, SIGTERM);
	while (now_ns() < deadline + GRACE_NS) {
		if (running && waitpid(running, NULL, WNOHANG))
			running = 0;
		if (!running && !any_alive(&descendants, true))
			break;
		if (now_ns() > deadline)
			signal_all(&descendants, SIGKILL);
		nanosleep(&pause, NULL);
	}
	id_list_free(&descendants);
}

static void hang_up(void)
{
	struct id_list descendants = {};

	signal_all(&descendants, SIGHUP);
	id_list_free(&descendants);
}

void run_init(void)
{
	struct sigaction on_hangup;
	struct rlimit files;
	sigset_t signals;

	if (inherited.saved)
		return;
	inherited.saved = true;
	atexit(leave_no_command);
	sigaction(SIGHUP, NULL, &on_hangup);
	inherited.ignores_hangup = on_hangup.sa_handler == SIG_IGN;
	signals = awaited_signals();
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, &inherited.mask);
	inherited.on_child = signal(SIGCHLD, SIG_DFL);
	getrlimit(RLIMIT_NOFILE, &inherited.files);
	/* Only root may raise the hard limit. */
	files.rlim_max = MAX(inherited.files.rlim_max, MANY_FILES);
	files.rlim_cur = files.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_max = inherited.files.rlim_max;
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static _Noreturn void become_command(char **command, int channel)
{
	struct rusage usage;
	char go;
	int err;

	signal(SIGCHLD, inherited.on_child);
	setrlimit(RLIMIT_NOFILE, &inherited.files);
	getrusage(RUSAGE_SELF, &usage);
	send(channel, &usage, sizeof(usage), MSG_NOSIGNAL);
	if (read(channel, &go, 1) != 1)
		_exit(EXIT_TROUBLE);
	sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
	execvp(command[0], command);
	err = errno;
	send(channel, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(EXIT_NOT_FOUND);
}

void run_prepare(struct run *run)
{
	int channel[2];

	run_init();
	if (!run->command)
		return;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		die("cannot start the command: %m");
	run->child = fork();
	if (run->child < 0)
		die("cannot start the command: %m");
	if (!run->child) {
		close(channel[0]);
		if (run->before_exec)
			run->before_exec();
		become_command(run->command, channel[1]);
	}
	close(channel[1]);
	run->channel = channel[0];
	recv(run->channel, &run->forked, sizeof(run->forked), MSG_WAITALL);
}

void run_start(struct run *run)
{
	int err;

	run->start_ns = now_ns();
	if (!run->command)
		return;
	send(run->channel, "", 1, MSG_NOSIGNAL);
	if (read(run->channel, &err, sizeof(err)) == sizeof(err)) {
		errno = err;
		complain("cannot run '%s': %m", run->command[0]);
		exit(err == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
	}
	close(run->channel);
	running = run->child;
}

static bool watches_tasks(const struct run *run)
{
	return !run->command && ((run->processes && run->processes->count) ||
				 (run->threads && run->threads->count));
}

static uint64_t ns_between(struct timeval from, struct timeval to)
{
	timersub(&to, &from, &to);
	return to.tv_sec < 0 ? 0 :
			       to.tv_sec * NS_PER_SECOND + to.tv_usec * 1000ULL;
}

/* The kernel's figures are of the process, so from before the exec too. */
static struct report_usage usage_of(const struct run *run,
				    const struct rusage *end)
{
	const struct rusage *forked = &run->forked;

	return (struct report_usage){
		.known = true,
		.user_ns = ns_between(forked->ru_utime, end->ru_utime),
		.system_ns = ns_between(forked->ru_stime, end->ru_stime),
		.life_ns = now_ns() - run->start_ns,
		.peak_bytes = end->ru_maxrss * 1024ULL,
		.peak_is_bound = end->ru_maxrss <= forked->ru_maxrss + EXEC_KIB,
	};
}

static bool has_ended(struct run *run)
{
	struct rusage usage;
	int status;

	if (!run->command)
		return watches_tasks(run) && !any_alive(run->processes, true) &&
		       !any_alive(run->threads, false);
	if (wait4(run->child, &status, WNOHANG, &usage) <= 0)
		return false;
	run->usage = usage_of(run, &usage);
	run->status = WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) :
					    WEXITSTATUS(status);
	if (run->terminated && !run->interrupted && WIFSIGNALED(status) &&
	    WTERMSIG(status) == SIGTERM)
		run->status = 0;
	return true;
}

/* The command gets one chance to end by itself. Returns true if we are done. */
static bool interrupt(struct run *run, const siginfo_t *info)
{
	bool again = run->interrupted;
	struct sigaction action;

	run->interrupted = true;
	if (!run->command)
		return true;
	/* A script's background jobs ignore SIGINT. */
	sigaction(info->si_signo, NULL, &action);
	if (again || action.sa_handler == SIG_IGN)
		kill(run->child, SIGTERM);
	/* The terminal has told it of Ctrl-C, but may tell only us of a hangup. */
	else if (info->si_signo == SIGHUP)
		hang_up();
	else if (info->si_code != SI_KERNEL)
		kill(run->child, info->si_signo);
	run->status = EXIT_SIGNALLED + info->si_signo;
	return again;
}

/* Until the watched descriptor is ready, or one of @signals is pending. */
static void await_input(struct run *run, const sigset_t *signals,
			const struct timespec *timeout)
{
	struct pollfd fds[] = {
		{ .fd = run->watched->fd, .events = run->watched->events },
		{ .fd = signalfd(-1, signals, SFD_CLOEXEC), .events = POLLIN },
	};

	if (fds[1].fd < 0)
		die("cannot wait for signals: %m");
	ppoll(fds, ARRAY_SIZE(fds), timeout, NULL);
	run->watched->revents = fds[0].revents;
	close(fds[1].fd);
}

/* Returns true if a signal ends the run. */
static bool await_signal(struct run *run, uint64_t ns)
{
	struct timespec timeout = timespec_of(ns);
	sigset_t signals = awaited_signals();
	siginfo_t info;

	if (run->watched) {
		await_input(run, &signals, &timeout);
		timeout = timespec_of(0);
	}
	return sigtimedwait(&signals, &info, &timeout) > 0 &&
	       info.si_signo != SIGCHLD && interrupt(run, &info);
}

bool run_wait(struct run *run, uint64_t deadline)
{
	uint64_t longest = watches_tasks(run) ? WATCH_NS : 3600 * NS_PER_SECOND;

	do {
		uint64_t now = now_ns();

		/* Lower numbers come first, so no SIGINT hides behind SIGCHLD. */
		if (await_signal(run, now < deadline ?
					      MIN(deadline - now, longest) :
					      0) ||
		    has_ended(run)) {
			running = 0;
			return true;
		}
	} while (now_ns() < deadline &&
		 !(run->watched && run->watched->revents));
	return false;
}

void run_terminate(struct run *run)
{
	run->terminated = true;
	if (run->command)
		kill(run->child, SIGTERM);
}

void run_finish(struct run *run)
{
	run->watched = NULL;
	if (run->command)
		run_wait(run, RUN_FOREVER);
}

int run_take_signal(void)
{
	sigset_t signals = awaited_signals();
	int number;

	sigdelset(&signals, SIGCHLD);
	number = sigtimedwait(&signals, NULL, &(struct timespec){});
	return number > 0 ? EXIT_SIGNALLED + number : 0;
}
