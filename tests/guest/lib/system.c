// SPDX-License-Identifier: GPL-2.0-only
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "guest.h"

#define RTC "/sys/class/rtc/rtc0/"
#define NOBODY 65534
#define MAX_TWEAKS 32
#define SYSLOG_ACTION_READ_ALL 3
#define SYSLOG_ACTION_SIZE_BUFFER 10

/* Shared with main(), which is still root after the case has crashed. */
static struct undo_log {
	int length;
	struct undo {
		char path[128];
		char value[64];
	} entries[MAX_TWEAKS];
} * undo_log;

const char *read_text(const char *path)
{
	static __thread char text[4096];
	int fd = open(path, O_RDONLY);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (length < 0)
		fail("cannot read %s: %m", path);
	close(fd);
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return text;
}

long read_number(const char *path)
{
	const char *text = read_text(path);
	char *end;
	long number = strtol(text, &end, 0);

	if (end == text || *end)
		fail("%s holds '%s', not a number", path, text);
	return number;
}

int try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), result;

	if (fd < 0)
		return -errno;
	result = dprintf(fd, "%s\n", text) < 0 ? -errno : 0;
	close(fd);
	return result;
}

static void write_text(const char *path, const char *text)
{
	int error = try_write(path, text);

	if (error)
		fail("cannot write '%s' to %s: %s", text, path,
		     strerror(-error));
}

static void save_for_undo(const char *path)
{
	struct undo *undo;

	for (int i = 0; i < undo_log->length; i++)
		if (!strcmp(undo_log->entries[i].path, path))
			return;
	if (undo_log->length == MAX_TWEAKS)
		fail("more than %d settings changed", MAX_TWEAKS);
	undo = &undo_log->entries[undo_log->length];
	snprintf(undo->path, sizeof(undo->path), "%s", path);
	snprintf(undo->value, sizeof(undo->value), "%s", read_text(path));
	undo_log->length++;
}

static __printf(2, 0) void vtweak(const char *path, const char *format,
				  va_list args)
{
	char text[128];

	if (undo_log)
		save_for_undo(path);
	vsnprintf(text, sizeof(text), format, args);
	write_text(path, text);
}

void tweak(const char *path, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vtweak(path, format, args);
	va_end(args);
}

void need_module(void)
{
	if (access(PARAMETERS, F_OK))
		skip("needs the module");
}

void set_parameter(const char *name, const char *format, ...)
{
	char path[128];
	va_list args;

	need_module();
	wait_for_no_leases();
	snprintf(path, sizeof(path), PARAMETERS "%s", name);
	va_start(args, format);
	vtweak(path, format, args);
	va_end(args);
}

void set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online",
		 cpu);
	tweak(path, "%d", online);
}

void record_tweaks(void)
{
	undo_log = shared_memory(sizeof(*undo_log));
}

static void reset_emulator(void)
{
	cpu_set_t allowed;

	must(sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed)) {
			pin(cpu);
			emu_drop_interrupts(0);
			emu_interrupt_in(EMU_NEVER);
		}
	}
	must(sched_setaffinity(0, sizeof(allowed), &allowed));
	emu_set_skid(0);
	emu_freeze_counters(false);
	emu_clear_rates();
	emu_host_restore();
}

void undo_tweaks(void)
{
	while (undo_log->length) {
		struct undo *undo = &undo_log->entries[--undo_log->length];

		write_text(undo->path, undo->value);
	}
	reset_emulator();
	if (!access(CUSTOM_PMU_SYSFS, F_OK))
		wait_for_no_leases();
}

int count_log_lines(const char *text)
{
	int size = must(klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0)), lines = 0;
	char *log = calloc(size + 1, 1), *rest = log, *line;

	if (!log)
		fail("out of memory");
	must(klogctl(SYSLOG_ACTION_READ_ALL, log, size));
	while ((line = strsep(&rest, "\n")))
		lines += !!strstr(line, text);
	free(log);
	return lines;
}

bool cpu_is(const char *model)
{
	return !strcmp(getenv("CPU") ?: "", model);
}

int nr_cpus(void)
{
	return must(sysconf(_SC_NPROCESSORS_CONF));
}

void need_cpus(int cpus)
{
	if (nr_cpus() < cpus)
		skip("needs %d CPUs", cpus);
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

/*
 * An alarm that rings before the guest is asleep would leave it so for good.
 * Writing wakeup_count makes the kernel call off the attempt instead.
 */
static bool try_suspend(int seconds)
{
	char alarm[16];

	snprintf(alarm, sizeof(alarm), "+%d", seconds);
	check_eq(try_write(RTC "wakealarm", "0"), 0);
	if (try_write("/sys/power/wakeup_count",
		      read_text("/sys/power/wakeup_count")))
		return false;
	check_eq(try_write(RTC "wakealarm", alarm), 0);
	return !try_write("/sys/power/state", "mem");
}

void suspend_guest(void)
{
	int seconds = ON_ARM ? 2 : 6;

	while (!try_suspend(seconds))
		check((seconds *= 2) < 60);
}

void become_real_time(void)
{
	const struct sched_param lowest = { .sched_priority = 1 };

	must(sched_setscheduler(0, SCHED_FIFO, &lowest));
}

void become_user(void)
{
	must(setgroups(0, NULL));
	must(setgid(NOBODY));
	must(setuid(NOBODY));
	/* Or perf's ptrace check would deny us our own children. */
	must(prctl(PR_SET_DUMPABLE, 1));
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		fail("mmap: %m");
	return memory;
}

pid_t fork_held(void (*work)(void))
{
	pid_t child = must(fork());

	if (!child) {
		raise(SIGSTOP);
		work();
		_exit(EXIT_SUCCESS);
	}
	must(waitpid(child, NULL, WUNTRACED));
	return child;
}

void release(pid_t child)
{
	must(kill(child, SIGCONT));
}

void reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	if (status)
		fail("a child ended with wait status %#x", status);
}

uint64_t instructions_in(void (*call)(void), int runs)
{
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < runs; i++) {
		uint64_t start = emu_instructions(), length;

		call();
		length = emu_instructions() - start;
		if (length < shortest)
			shortest = length;
	}
	return shortest;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}
