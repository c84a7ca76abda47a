/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's files, CPUs, processes and users. An error fails the case. */
#ifndef TESTS_GUEST_SYSTEM_H
#define TESTS_GUEST_SYSTEM_H

#include <sys/types.h>

#include "check.h"

#define PARAMETERS "/sys/module/custom_pmu/parameters/"
#define SYSCTL "/proc/sys/kernel/"

#ifdef __aarch64__
#define ON_ARM true
#else
#define ON_ARM false
#endif

/* Without the last newline, in a buffer that the next call reuses. */
const char *read_text(const char *path);
long read_number(const char *path);

/* Returns 0 or -errno. */
int try_write(const char *path, const char *text);

/* Writes a setting. It gets its old value back when the case ends. */
__printf(2, 3) void tweak(const char *path, const char *format, ...);

/* Skips the case in a "no-module" guest. So does set_parameter(). */
void need_module(void);

/* A tweak that first waits for our leases to go back, and so applies now. */
__printf(2, 3) void set_parameter(const char *name, const char *format, ...);

/* A tweak. */
void set_cpu_online(int cpu, bool online);

/* For main(). Undoing also resets the emulator's injected faults. */
void record_tweaks(void);
void undo_tweaks(void);

/* The lines of the kernel's log that hold @text. */
int count_log_lines(const char *text);

/* By the name that was given to QEMU. */
bool cpu_is(const char *model);

int nr_cpus(void);

/* Skips the case on a smaller guest. */
void need_cpus(int cpus);

/* Moves the calling thread to @cpu and keeps it there. */
void pin(int cpu);

/* For some seconds. Under icount, amd64 needs hpet=disable to wake again. */
void suspend_guest(void);

/* Until it sleeps or yields, no ordinary task preempts the calling thread. */
void become_real_time(void);

/* For good: the process is then "nobody", with no capability. */
void become_user(void);

/* Zeroed, and shared with children forked later. */
void *shared_memory(size_t size);

/* Forks a child that stops at once, and runs @work when it is released. */
pid_t fork_held(void (*work)(void));
void release(pid_t child);

/* Waits for @child, which must exit with 0. */
void reap(pid_t child);

/* In all modes: the shortest of @runs, which no other work has lengthened. */
uint64_t instructions_in(void (*call)(void), int runs);

uint64_t now_ns(void);
void sleep_ms(unsigned int ms);

/* Polls for what the kernel does in the background, for up to 20 seconds. */
#define wait_until(condition)                                        \
	do {                                                         \
		uint64_t deadline = now_ns() + 20000000000ULL;       \
                                                                     \
		while (!(condition)) {                               \
			if (now_ns() > deadline)                     \
				fail("%s stayed false", #condition); \
			sleep_ms(2);                                 \
		}                                                    \
	} while (0)

#endif
