// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "exerciser.h"
#include "request.h"

#define NR_SLOTS 24
#define NR_CHILDREN 2
#define MAX_EXERCISERS 8
#define CGROUP_ROOT "/sys/fs/cgroup"
#define CGROUP CGROUP_ROOT "/stress"

/* Generous, but a counter's width added by mistake is far more. */
#define MAX_EVENTS_PER_NS 64
#define SLACK (1 << 28)

/* Every system call that counts towards the total goes through this. */
#define call(expression) (calls++, (expression))

struct target {
	pid_t pid;
	int cpu;
	unsigned long flags;
};

static struct slot {
	void *ring;
	size_t ring_size;
	struct target target;
	struct reading last;
	struct perf_event_attr attr;
	int fd; /* 0 while the slot is empty */
	bool leads;
} slots[NR_SLOTS];

struct totals *totals;
static pid_t exercisers[MAX_EXERCISERS], children[NR_CHILDREN];
static int nr_exercisers, cpus, cgroup;
static struct exercise self;
static long calls;

/* A random slot that is in use, or else an empty one. */
static struct slot *some_event(void)
{
	int first = below(NR_SLOTS);

	for (int i = 0; i < NR_SLOTS; i++)
		if (slots[(first + i) % NR_SLOTS].fd)
			return &slots[(first + i) % NR_SLOTS];
	return &slots[first];
}

static void unmap(struct slot *slot)
{
	if (slot->ring)
		must(call(munmap(slot->ring, slot->ring_size)));
	slot->ring = NULL;
}

static void close_event(struct slot *slot)
{
	must(call(close(slot->fd)));
	/* The mapping keeps the event alive, and so drops the last reference. */
	unmap(slot);
	*slot = (struct slot){};
}

static struct target random_target(void)
{
	struct target target = { .cpu = one_in(4) ? (int)below(cpus) : -1 };

	if (one_in(3)) {
		target.pid = pick(children);
	} else if (one_in(self.privileged ? 4 : 16)) {
		target.cpu = below(cpus);
		target.flags = one_in(3) ? PERF_FLAG_PID_CGROUP : 0;
		target.pid = target.flags ? cgroup : -1;
	}
	return target;
}

static bool needs_privilege(const struct slot *slot)
{
	return !slot->attr.exclude_kernel || slot->target.pid < 0 ||
	       slot->target.flags;
}

static void check_refusal(int error)
{
	static const int expected[] = {
		EINVAL, EOPNOTSUPP, EBUSY,
		EACCES, ESRCH, /* the child has exited */
		ENODEV, /* the CPU is offline */
		ENOENT, /* the module is unloaded */
	};

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		if (error == expected[i])
			return;
	fail("perf_event_open: %s", strerror(error));
}

static void open_into(struct slot *slot, bool spoilt)
{
	struct slot *leader = some_event();
	bool joins = leader->leads && one_in(3);
	int fd;

	slot->attr = random_attr(joins ? &leader->attr : NULL, self.privileged);
	slot->target = joins && !one_in(32) ? leader->target : random_target();
	/* Either provokes one of the "Faults of the kernel" in docs/limits.md. */
	if (slot->target.flags && !is_ours(&slot->attr)) {
		slot->attr.pinned = 0;
		slot->attr.disabled = 1;
	}
	if (spoilt)
		spoil(&slot->attr);

	fd = call(syscall(SYS_perf_event_open, &slot->attr, slot->target.pid,
			  slot->target.cpu, joins ? leader->fd : -1,
			  slot->target.flags));
	if (fd < 0) {
		check_refusal(errno);
		totals->refused++;
		return;
	}
	check(!spoilt);
	check(self.privileged || !needs_privilege(slot));
	slot->fd = fd;
	slot->leads = !joins;
	totals->opened += is_ours(&slot->attr);
}

static void do_open_or_close(void)
{
	struct slot *slot = &pick(slots);

	if (!slot->fd)
		open_into(slot, false);
	else if (one_in(2))
		close_event(slot);
}

static void do_open_invalid(void)
{
	open_into(&(struct slot){}, true);
}

/* Returns false if there is no reading to be had. */
static bool try_read(int fd, struct reading *reading)
{
	uint64_t values[3 + NR_SLOTS * 4];
	ssize_t size = call(read(fd, values, sizeof(values)));

	/* The core refuses a group that has changed since it was inherited. */
	if ((size < 0 && errno == ECHILD) || !must(size))
		return false;
	*reading = (struct reading){ values[0], values[1], values[2] };
	return true;
}

static void do_read(struct slot *slot)
{
	struct reading now, *last = &slot->last;

	if (!try_read(slot->fd, &now) || !is_ours(&slot->attr))
		return;
	/* Its times are no times, but the halves of a spread, or a sketch. */
	if (slot->attr.config1 ==
	    (CUSTOM_PMU_CARRIED | CUSTOM_PMU_COMPANION_SLICES))
		return;
	/*
	 * On any PMU the core fetches the two times one after the other, with
	 * no lock, and another CPU can advance both in between.
	 */
	if (now.running > now.enabled) {
		totals->torn++;
		if (!try_read(slot->fd, &now))
			return;
	}
	check_range(now.running, 0, now.enabled);
	totals->readings++;
	/* A group's times are its leader's, which changes if that is closed. */
	if (slot->attr.read_format & PERF_FORMAT_GROUP)
		return;

	check_range(now.running, last->running, now.enabled);
	check(now.count >= last->count);
	if (!(slot->attr.config1 & CUSTOM_PMU_COMPANION_MASK))
		check_range(now.count, 0,
			    now.enabled * MAX_EVENTS_PER_NS + SLACK);
	*last = now;
}

static void do_enable(struct slot *slot)
{
	must(call(ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, one_in(4))));
}

static void do_disable(struct slot *slot)
{
	must(call(ioctl(slot->fd, PERF_EVENT_IOC_DISABLE, one_in(4))));
}

static void do_reset(struct slot *slot)
{
	bool whole_group = one_in(4);

	must(call(ioctl(slot->fd, PERF_EVENT_IOC_RESET, whole_group)));
	for (int i = 0; i < NR_SLOTS; i++)
		if (whole_group || &slots[i] == slot)
			slots[i].last.count = 0;
}

static void do_period(struct slot *slot)
{
	uint64_t period = slot->attr.freq ? up_to_bits(11) : random_period();

	call(ioctl(slot->fd, PERF_EVENT_IOC_PERIOD, &period));
}

static void do_refresh(struct slot *slot)
{
	call(ioctl(slot->fd, PERF_EVENT_IOC_REFRESH, below(4)));
}

static void do_redirect(struct slot *slot)
{
	if (one_in(2))
		call(ioctl(slot->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, one_in(4)));
	else
		call(ioctl(slot->fd, PERF_EVENT_IOC_SET_OUTPUT,
			   some_event()->fd));
}

static void do_signals(struct slot *slot)
{
	must(call(fcntl(slot->fd, F_SETOWN, getpid())));
	must(call(fcntl(slot->fd, F_SETFL, one_in(2) ? O_ASYNC : 0)));
}

static void do_poll(struct slot *slot)
{
	call(poll(&(struct pollfd){ slot->fd, POLLIN, 0 }, 1, 0));
}

static void do_map(struct slot *slot)
{
	struct perf_event_mmap_page *page;

	if (slot->ring) {
		unmap(slot);
		return;
	}
	slot->ring_size = (1 + below(3)) * getpagesize();
	page = call(mmap(NULL, slot->ring_size,
			 PROT_READ | (one_in(2) ? PROT_WRITE : 0), MAP_SHARED,
			 slot->fd, 0));
	if (page != MAP_FAILED)
		slot->ring = page;
}

static void do_all(void)
{
	must(call(prctl(one_in(3) ? PR_TASK_PERF_EVENTS_DISABLE :
				    PR_TASK_PERF_EVENTS_ENABLE)));
}

static void do_migrate(void)
{
	unsigned long mask = 1 + below((1UL << cpus) - 1);

	call(syscall(SYS_sched_setaffinity, one_in(3) ? pick(children) : 0,
		     sizeof(mask), &mask));
}

static void do_work(void)
{
	if (one_in(8))
		sched_yield();
	else
		spin(up_to_bits(17));
}

static void *run_thread(void *turns)
{
	spin(*(uint64_t *)turns);
	return NULL;
}

static void do_thread(void)
{
	uint64_t turns = up_to_bits(17);
	pthread_t thread;

	check_eq(call(pthread_create(&thread, NULL, run_thread, &turns)), 0);
	pthread_join(thread, NULL);
	totals->tasks++;
}

/* It holds copies of our descriptors, and so may be the last to close them. */
static __noreturn void run_child(void)
{
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	for (int naps = up_to_bits(7); naps; naps--) {
		spin(up_to_bits(16));
		usleep(20000 + up_to_bits(16));
	}
	if (one_in(2))
		execlp("true", "true", NULL);
	_exit(EXIT_SUCCESS);
}

static void end_child(pid_t *child)
{
	if (!*child)
		return;
	must(call(kill(*child, SIGKILL)));
	must(waitpid(*child, NULL, 0));
	*child = 0;
}

static void do_fork(void)
{
	pid_t *child = &pick(children);

	end_child(child);
	*child = must(call(fork()));
	if (!*child)
		run_child();
	totals->tasks++;
}

static void do_change_cgroup(void)
{
	if (self.privileged)
		call(try_write(one_in(2) ? CGROUP "/cgroup.procs" :
					   CGROUP_ROOT "/cgroup.procs",
			       "0"));
}

static void do_read_leases(void)
{
	int fd = open(CUSTOM_PMU_SYSFS "/leases", O_RDONLY);
	char text[256];

	if (fd < 0)
		return;
	call(read(fd, text, sizeof(text)));
	close(fd);
}

static void do_write_parameter(void)
{
	static const struct setting {
		const char *path, *value;
		bool valid;
	} settings[] = {
		{ PARAMETERS "max_counters", "0", true },
		{ PARAMETERS "max_counters", "0", true },
		{ PARAMETERS "max_counters", "1", true },
		{ PARAMETERS "max_counters", "2", true },
		{ PARAMETERS "max_counters", "6", true },
		{ PARAMETERS "max_counters", "-1", false },
		{ PARAMETERS "max_counters", "many", false },
		{ PARAMETERS "lease_cpus", "all", true },
		{ PARAMETERS "lease_cpus", "all", true },
		{ PARAMETERS "lease_cpus", "all", true },
		{ PARAMETERS "lease_cpus", "0", true },
		{ PARAMETERS "lease_cpus", "1-N", true },
		{ PARAMETERS "lease_cpus", "1-0", false },
		{ PARAMETERS "lease_cpus", "99999", false },
	};
	const struct setting *setting = &pick(settings);

	if (self.writes_parameters)
		check_eq(!call(try_write(setting->path, setting->value)),
			 setting->valid && self.privileged);
}

/*
 * An open costs a debug kernel as much as fifty reads. An action on an event is
 * left out while none is open.
 */
static const struct action {
	int weight;
	void (*run)(void);
	void (*run_on_event)(struct slot *slot);
} actions[] = {
	{ 200, do_open_or_close, NULL },
	{ 100, do_open_invalid, NULL },
	{ 5000, NULL, do_read },
	{ 600, NULL, do_enable },
	{ 120, NULL, do_disable },
	{ 1000, NULL, do_reset },
	{ 1000, NULL, do_period },
	{ 150, NULL, do_refresh },
	{ 300, NULL, do_redirect },
	{ 40, NULL, do_signals },
	{ 400, NULL, do_poll },
	{ 30, NULL, do_map },
	{ 5, do_all, NULL },
	{ 30, do_migrate, NULL },
	{ 300, do_work, NULL },
	{ 3, do_thread, NULL },
	{ 3, do_fork, NULL },
	{ 1, do_change_cgroup, NULL },
	{ 3, do_read_leases, NULL },
	{ 5, do_write_parameter, NULL },
};

static void take_step(void)
{
	const struct action *action = actions;
	struct slot *slot = some_event();
	int total = 0, point;

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		total += actions[i].weight;
	for (point = below(total); point >= action->weight; action++)
		point -= action->weight;

	if (action->run)
		action->run();
	else if (slot->fd)
		action->run_on_event(slot);
}

/* Each step has its own numbers, so one that goes another way shifts none. */
static void run_burst(long *step)
{
	at_round("exerciser", self.stream);
	for (calls = 0; calls < self.calls; ++*step) {
		reseed(self.stream, *step);
		if (calls < self.first_opens)
			do_open_or_close();
		else
			take_step();
	}
	for (int i = 0; i < NR_CHILDREN; i++)
		end_child(&children[i]);
	totals->calls += calls;
	totals->user_calls += self.privileged ? 0 : calls;
}

/* Returns whether any event was open. */
static bool close_all(void)
{
	bool any = false;

	for (int i = 0; i < NR_SLOTS; i++) {
		if (slots[i].fd) {
			close_event(&slots[i]);
			any = true;
		}
	}
	return any;
}

static void on_signal(int signal)
{
	(void)signal;
}

static __noreturn void run_exerciser(void)
{
	long step = 0;

	signal(SIGIO, on_signal);
	if (!self.privileged)
		become_user();

	run_burst(&step);
	while (self.repeats && !totals->stop) {
		/* While the module is away, keep knocking. */
		usleep(below(close_all() ? 200000 : 10000));
		run_burst(&step);
	}
	_exit(EXIT_SUCCESS);
}

void prepare_exercisers(void)
{
	totals = shared_memory(sizeof(*totals));
	cpus = nr_cpus();
	prepare_requests();
	mkdir(CGROUP, 0755);
	cgroup = must(open(CGROUP, O_RDONLY));
}

void start_exerciser(struct exercise exercise)
{
	pid_t child;

	check(nr_exercisers < MAX_EXERCISERS);
	totals->stop = false;
	self = exercise;
	child = must(fork());
	if (!child)
		run_exerciser();
	exercisers[nr_exercisers++] = child;
}

void stop_exercisers(void)
{
	totals->stop = true;
	while (nr_exercisers)
		reap(exercisers[--nr_exercisers]);
}
