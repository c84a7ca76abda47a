// SPDX-License-Identifier: GPL-2.0-only
#include "hotplug.h"

#include <linux/netlink.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../util.h"

#define KERNEL_UEVENTS 1
#define CPU_CAME "online@/devices/system/cpu/cpu"

struct hotplug {
	void (*came)(void *context, int cpu);
	void *context;
	int uevents, stop;
	pthread_t thread;
};

static void receive(const struct hotplug *hotplug)
{
	char text[64] = "";

	if (recv(hotplug->uevents, text, sizeof(text) - 1, MSG_DONTWAIT) > 0 &&
	    !strncmp(text, CPU_CAME, strlen(CPU_CAME)))
		hotplug->came(hotplug->context,
			      (int)strtol(text + strlen(CPU_CAME), NULL, 10));
}

static void *serve(void *argument)
{
	const struct hotplug *hotplug = argument;
	struct pollfd fds[] = { { .fd = hotplug->uevents, .events = POLLIN },
				{ .fd = hotplug->stop, .events = POLLIN } };

	while (poll(fds, ARRAY_SIZE(fds), -1) > 0 && !fds[1].revents)
		receive(hotplug);
	return NULL;
}

/* Signals are for the main thread. */
static bool start_thread(struct hotplug *hotplug)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&hotplug->thread, NULL, serve, hotplug);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !err;
}

static void release(struct hotplug *hotplug)
{
	if (hotplug->uevents >= 0)
		close(hotplug->uevents);
	if (hotplug->stop >= 0)
		close(hotplug->stop);
	free(hotplug);
}

struct hotplug *hotplug_listen(void (*came)(void *context, int cpu),
			       void *context)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK,
					    .nl_groups = KERNEL_UEVENTS };
	struct hotplug *hotplug = zeroed(1, sizeof(*hotplug));

	hotplug->came = came;
	hotplug->context = context;
	hotplug->stop = eventfd(0, EFD_CLOEXEC);
	hotplug->uevents = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
				  NETLINK_KOBJECT_UEVENT);
	if (hotplug->stop >= 0 && hotplug->uevents >= 0 &&
	    !bind(hotplug->uevents, (const struct sockaddr *)&kernel,
		  sizeof(kernel)) &&
	    start_thread(hotplug))
		return hotplug;
	release(hotplug);
	return NULL;
}

void hotplug_close(struct hotplug *hotplug)
{
	if (!hotplug)
		return;
	eventfd_write(hotplug->stop, 1);
	pthread_join(hotplug->thread, NULL);
	release(hotplug);
}
