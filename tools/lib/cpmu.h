/* SPDX-License-Identifier: MIT */
/*
 * libcpmu: count events on custom_pmu or, without that module, on the kernel's own
 * PMU. See libcpmu(3).
 *
 * The library prints nothing. A handle belongs to one thread at a time; different
 * handles are independent. While it reads counters from user mode it has a handler
 * for SIGSEGV (on Arm, SIGILL), which passes on all signals but its own.
 *
 * A call that fails returns NULL or a negative enum cpmu_error_code, and fills
 * in @error unless that is NULL. Structures that the library returns are its
 * own, and may gain members at the end.
 */
#ifndef CPMU_H
#define CPMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Limits of an event string */
#define CPMU_MAX_BYTES 65536
#define CPMU_MAX_EVENTS 1024

/* Limits of a list of metrics, which has at most CPMU_MAX_BYTES too */
#define CPMU_MAX_METRICS 512
#define CPMU_MAX_EXPRESSION 4096 /* bytes */
#define CPMU_MAX_NESTING 32 /* of brackets, and of metrics in metrics */
#define CPMU_MAX_OPERATIONS 1024 /* with operands, and with the metrics in it */
#define CPMU_MAX_INPUTS 32 /* different events in one metric */

/* Limit of cpmu_measure() */
#define CPMU_MAX_CALLS 1000000

/* Limits of named regions */
#define CPMU_MAX_NAME 255 /* bytes */
#define CPMU_MAX_DEPTH 65536 /* regions that one thread is in */

enum cpmu_error_code {
	CPMU_ERROR_SYSTEM = -1, /* a system call failed */
	CPMU_ERROR_INVALID = -2, /* a malformed event string or argument */
	CPMU_ERROR_UNKNOWN_EVENT = -3,
	CPMU_ERROR_NO_MODULE = -4,
	CPMU_ERROR_PERMISSION = -5,
	CPMU_ERROR_NO_COUNTER = -6, /* others hold the counters */
	CPMU_ERROR_TOO_MANY = -7, /* a group does not fit on the counters */
	CPMU_ERROR_NO_TARGET = -8, /* no such thread, or the CPU is offline */
	CPMU_ERROR_UNKNOWN_METRIC = -9,
};

struct cpmu_error {
	enum cpmu_error_code code;
	char text[1020]; /* the cause and, where there is one, the remedy */
};

enum cpmu_status {
	CPMU_EXACT, /* on a counter all the time, and so not scaled */
	CPMU_ESTIMATED, /* on a counter some of the time, and scaled */
	CPMU_NOT_COUNTED,
	CPMU_NOT_SUPPORTED,
};

#define CPMU_SKETCH_SUMS 6

/* How an estimate errs, alone and with those of its group. It serves the metrics. */
struct cpmu_sketch {
	double up, down; /* its margins, as one input among several */
	double apart; /* the part of them that no other input shares */
	unsigned int group; /* counted from 1 */
	bool known; /* the sums are: see CPMU_COVARIANCE */
	double sums[CPMU_SKETCH_SUMS]; /* their dot products are covariances */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is ABI */
struct cpmu_value {
	const char *name;
	const char *unit; /* "ns" for a clock, else "" */
	enum cpmu_status status;
	bool has_count; /* the status is exact or estimated */
	bool has_interval; /* low and high are set */
	uint64_t count;
	uint64_t low, high; /* the 95% interval of an estimated count */
	uint64_t raw; /* before scaling */
	uint64_t time_enabled, time_running; /* in nanoseconds */
	const char *reason; /* why a count or an interval is absent, or NULL */
	const char *note; /* a caveat about the event or its count, or NULL */
	/*
	 * Part of the target, or of the time, is missing from the count. The status
	 * is then estimated, with no interval, and the reason begins "incomplete: ".
	 */
	bool incomplete;
	struct cpmu_sketch sketch;
};

/* "exact", "estimated", "not counted" or "not supported" */
const char *cpmu_status_name(enum cpmu_status status);

/* Counting */

struct cpmu_set;

/*
 * Opens @events, such as "{cycles,instructions}:u", for the calling thread. If
 * the caller may not watch the kernel, events that name no mode count in user
 * mode alone, and their names and notes say so.
 */
struct cpmu_set *cpmu_open(const char *events, struct cpmu_error *error);
void cpmu_close(struct cpmu_set *set);

/* A set begins stopped. Counts add up over all the times that it ran. */
int cpmu_start(struct cpmu_set *set, struct cpmu_error *error);
int cpmu_stop(struct cpmu_set *set, struct cpmu_error *error);

/* Updates the values, whether or not the set is stopped. */
int cpmu_read(struct cpmu_set *set, struct cpmu_error *error);

/* Makes the next cpmu_read() count from now. */
int cpmu_reset(struct cpmu_set *set, struct cpmu_error *error);

/* Makes the next cpmu_read() count from the last, so that nothing is missed. */
void cpmu_next_interval(struct cpmu_set *set);

size_t cpmu_size(const struct cpmu_set *set);

/*
 * The PMU that counts: "custom_pmu" if the module is loaded, else the kernel's, such
 * as "cpu" or "cpu_atom+cpu_core", else "software". It lasts as long as the set.
 */
const char *cpmu_pmu(const struct cpmu_set *set);

/*
 * The value of an event, numbered from 0 in the order given, summed over the
 * targets; NULL past the last. It lasts as long as the set.
 */
const struct cpmu_value *cpmu_get(const struct cpmu_set *set, size_t event);

/* Short routines */

/*
 * Calls @routine @calls times for each batch of @events that fits on the
 * counters, and returns a set that serves only cpmu_size(), cpmu_get(),
 * cpmu_get_distribution(), cpmu_pmu() and cpmu_close(). Each count is the median for one
 * call, less the median for a call of an empty routine. Nothing is rotated or scaled.
 */
struct cpmu_set *cpmu_measure(const char *events, void (*routine)(void *),
			      void *argument, unsigned int calls,
			      struct cpmu_error *error);

/* The counts of single calls, each less the median for the empty routine */
struct cpmu_distribution {
	uint64_t minimum, median, p90, p99, maximum; /* each is some call's */
	double mean;
	unsigned int calls; /* that had the counters throughout */
	bool user_mode; /* the counters were read with no system call */
	const char *why_not_user_mode; /* or NULL */
};

/* NULL unless cpmu_measure() counted the event. It lasts as long as the set. */
const struct cpmu_distribution *
cpmu_get_distribution(const struct cpmu_set *set, size_t event);

/* Other threads, CPUs and cgroups */

enum cpmu_flag {
	CPMU_INHERIT = 1 << 0, /* count the threads' future children too */
	CPMU_START_ON_EXEC = 1 << 1,
	CPMU_UNROTATED = 1 << 2, /* all the events form one pinned group */
	/*
	 * cpmu_fd() will not be called. With either of the first two flags, only
	 * then do all groups start and stop at once, at the cost of one.
	 */
	CPMU_NO_FD = 1 << 3,
	/*
	 * Where groups take turns, keep how the members of each vary together.
	 * It narrows the intervals of metrics, for two more descriptors an event.
	 */
	CPMU_COVARIANCE = 1 << 4,
	/* Fail rather than count with any other PMU: see cpmu_pmu(). */
	CPMU_MODULE_PMU = 1 << 5,
	CPMU_KERNEL_PMU = 1 << 6,
};

/* A set with no target yet. Names that this CPU lacks are marked already. */
struct cpmu_set *cpmu_create(const char *events, unsigned int flags,
			     struct cpmu_error *error);

/*
 * Confines @event to the cgroup whose directory is open as @fd; the members of
 * a group all need the same. Call it before cpmu_attach(), and keep @fd open
 * until the last of those.
 */
int cpmu_confine(struct cpmu_set *set, size_t event, int fd,
		 struct cpmu_error *error);

/*
 * Adds a target: @thread (0 for the caller, -1 for any) on @cpu (-1 for any).
 * Returns its number, counted from 0. A failure leaves the other targets open.
 */
int cpmu_attach(struct cpmu_set *set, pid_t thread, int cpu,
		struct cpmu_error *error);

/* As cpmu_get(), for one target. It lasts until the next cpmu_attach(). */
const struct cpmu_value *cpmu_get_target(const struct cpmu_set *set,
					 size_t target, size_t event);

/*
 * The event's perf descriptor, which the set owns, or -1 if it has none. From the
 * first call on, the target's groups start and stop one after another. Without the
 * module, a thread that may move between kinds of core has none.
 */
int cpmu_fd(const struct cpmu_set *set, size_t target, size_t event);

/* How many of @events, from the first on, fit on the counters together. */
int cpmu_fit(const char *events, struct cpmu_error *error);

/* Metrics */

struct cpmu_metric {
	const char *name, *unit;
	enum cpmu_status status;
	bool has_value; /* the status is exact or estimated */
	bool has_interval; /* low and high are set */
	bool incomplete; /* an input is */
	double value;
	double low, high; /* the 95% interval of an estimate */
	const char *reason; /* why a value or an interval is absent, or NULL */
	const char *note; /* a caveat, or NULL */

	/* Only for the shares of "topdown", each of which its parts follow */
	int level; /* 1 for a share of the whole, 2 for a part of one, ... */
	bool largest; /* of its siblings, and so are the shares that it is in */
	const char *alike; /* the next smaller sibling, unless surely smaller */
	const char *next; /* groups of metrics that would explain it, or NULL */
};

struct cpmu_metrics;

/* @list is as for `cpmu stat -M`, such as "ipc,topdown,cpi=1/ipc". */
struct cpmu_metrics *cpmu_metrics_create(const char *list,
					 struct cpmu_error *error);
void cpmu_metrics_free(struct cpmu_metrics *metrics);

/* Their inputs in groups that fit, for cpmu_create() with CPMU_COVARIANCE. */
const char *cpmu_metrics_events(const struct cpmu_metrics *metrics);

/*
 * Updates the metrics from the last read of @set, whose events begin with those
 * inputs. @elapsed_ns is for duration_time, or 0 if it is not known.
 */
int cpmu_metrics_evaluate(struct cpmu_metrics *metrics,
			  const struct cpmu_set *set, uint64_t elapsed_ns,
			  struct cpmu_error *error);

/* Numbered from 0; NULL past the last. It lasts as long as @metrics. */
const struct cpmu_metric *cpmu_metrics_get(const struct cpmu_metrics *metrics,
					   size_t metric);

/* Named regions */

/* Unlike other handles, it serves any number of threads at once. */
struct cpmu_profile;

/*
 * With NULL for @events, `cpmu stat --regions` chooses them, or else $CPMU_EVENTS and
 * $CPMU_METRICS do. Without any of those the markers do nothing.
 */
struct cpmu_profile *cpmu_profile_open(const char *events,
				       struct cpmu_error *error);

/* The same, with a list of @metrics as for `cpmu stat -M`. Either may be NULL. */
struct cpmu_profile *cpmu_profile_create(const char *events,
					 const char *metrics,
					 struct cpmu_error *error);

/* No thread may be in another call on it, or make one later. */
void cpmu_profile_close(struct cpmu_profile *profile);

/* Lazy binding would be counted in the first region. */
#ifdef __has_attribute
#if __has_attribute(noplt)
#define CPMU_MARKER __attribute__((noplt))
#endif
#endif
#ifndef CPMU_MARKER
#define CPMU_MARKER
#endif

/*
 * The markers. An end names the innermost region of its thread; any other is
 * CPMU_ERROR_INVALID, and ends nothing. In a thread that could not have counters both
 * fail, but the calls are counted and the results say why. @profile may be NULL.
 */
CPMU_MARKER int cpmu_region_begin(struct cpmu_profile *profile,
				  const char *name);
CPMU_MARKER int cpmu_region_end(struct cpmu_profile *profile, const char *name);

struct cpmu_region_counts {
	const struct cpmu_value *const *values; /* nr_events of them */
	const struct cpmu_metric *const *metrics; /* nr_metrics of them */
};

/* A region's calls that have ended, less the markers' own share */
struct cpmu_region {
	const char *name;
	pid_t thread; /* 0 in a total */
	const char *comm; /* the thread's name, or NULL in a total */
	uint64_t calls;
	uint64_t unended; /* begun, and still open or left so by their thread */
	uint64_t unmatched; /* ends that were errors */
	bool encloses; /* other regions, so that the next two differ */
	struct cpmu_region_counts inclusive; /* with the regions in it */
	struct cpmu_region_counts exclusive; /* without them */
	size_t nr_threads; /* of a total: those that have ended too */
	const struct cpmu_region *const *threads;
};

struct cpmu_results {
	const char *pmu; /* as from cpmu_pmu(); NULL if the markers do nothing */
	const char *reads; /* such as "user mode" or "read()"; likewise */
	const char *reads_reason; /* why not in user mode, or NULL */
	const char *warning; /* that some calls are in no row, or NULL */
	size_t nr_events, nr_metrics;
	size_t nr_regions;
	/* The totals, in the order of their first use */
	const struct cpmu_region *const *regions;
};

/* The results so far. Other threads may go on, and the results outlast the profile. */
const struct cpmu_results *cpmu_profile_read(struct cpmu_profile *profile,
					     struct cpmu_error *error);
void cpmu_results_free(const struct cpmu_results *results);

enum cpmu_report_flag {
	CPMU_REPORT_TABLE = 0,
	CPMU_REPORT_JSON = 1 << 0,
	CPMU_REPORT_CSV = 1 << 1,
	CPMU_REPORT_THREADS = 1 << 2, /* each thread's rows follow a total's */
};

/* Writes the results so far, or nothing if the markers do nothing. */
int cpmu_profile_report(struct cpmu_profile *profile, FILE *out,
			unsigned int flags, struct cpmu_error *error);

/* What this machine offers */

struct cpmu_event_info {
	const char *name;
	const char *kind; /* "generic", "alias", "vendor" or "software" */
	uint64_t config; /* for perf_event_attr */
	const char *encoding; /* such as "event=0xc2", or "" for software */
	const char *description;
	const char *hwpmc_name; /* or NULL */
	const char *note; /* or NULL */
	unsigned int type; /* for perf_event_attr */
};

struct cpmu_machine_info {
	const char *backend; /* "amd", "arm", or "generic" if we have no tables */
	const char *model; /* "zen2", "pmuv3p1", ... */
	const char *branches; /* "all", "taken" or "none" */
	unsigned int type; /* for perf_event_attr */
	unsigned int counters; /* programmable ones, whoever holds them */
	unsigned int counter_width; /* 0 without the module */
	size_t nr_events;
	const struct cpmu_event_info *const *events;
	const char *pmu; /* as from cpmu_pmu() */
};

const struct cpmu_machine_info *cpmu_describe(struct cpmu_error *error);
void cpmu_free_description(const struct cpmu_machine_info *info);

/*
 * Returns how many programmable counters the PMU can give us on a CPU now, and
 * says in @text who holds the others.
 */
int cpmu_capacity(char *text, size_t size, struct cpmu_error *error);

#ifdef __cplusplus
}

extern "C++" {
namespace cpmu
{
/* A region that lasts as long as the guard. So must the text of @name. */
class region
{
      public:
	region(cpmu_profile *profile, const char *name)
	    : profile_(profile), name_(name)
	{
		cpmu_region_begin(profile_, name_);
	}

	~region()
	{
		cpmu_region_end(profile_, name_);
	}

#if __cplusplus >= 201103L
	region(const region &) = delete;
	region &operator=(const region &) = delete;
#endif

      private:
	cpmu_profile *const profile_;
	const char *const name_;
};
} // namespace cpmu
}
#endif

#endif /* CPMU_H */
