// SPDX-License-Identifier: MIT
#include "ledger.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"

/* Change it with the layout of the ledger, of a record or of a read's words. */
#define FORMAT "cpmu regions 2"

/* Only the pages that are used take memory. */
#define LEDGER_BYTES (128L << 20)

/* A change takes nanoseconds, unless its thread is preempted or has died. */
#define QUICK_TRIES 1000
#define PATIENT_TRIES 200
#define PATIENCE_US 1000

bool cpmu_record_copy(struct cpmu_record *copy, struct cpmu_record *record,
		      size_t size)
{
	bool whole = false;

	for (int i = 0; i < QUICK_TRIES + PATIENT_TRIES && !whole; i++) {
		unsigned int before;

		if (i >= QUICK_TRIES)
			usleep(PATIENCE_US);
		before = atomic_load(&record->sequence);
		memcpy(copy, record, size);
		atomic_thread_fence(memory_order_acquire);
		whole = !(before & 1) &&
			before == atomic_load(&record->sequence);
	}
	copy->torn = !whole;
	copy->comm[sizeof(copy->comm) - 1] = '\0';
	copy->name[sizeof(copy->name) - 1] = '\0';
	copy->why[sizeof(copy->why) - 1] = '\0';
	return copy->sequence || copy->calls;
}

/* FNV-1a */
static uint64_t mix(uint64_t hash, const char *text)
{
	do {
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	} while (*text++);
	return hash;
}

/* The names show whether the kernel was left out. */
static uint64_t signature_of(const struct cpmu_plan *plan)
{
	uint64_t hash = mix(plan->nr_words, cpmu_pmu(plan->set));

	for (size_t i = 0; i < plan->count; i++)
		hash = mix(hash, cpmu_get(plan->set, i)->name);
	return hash;
}

static struct cpmu_ledger *map(int fd)
{
	void *ledger = mmap(NULL, LEDGER_BYTES, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);

	if (ledger == MAP_FAILED)
		return NULL;
	madvise(ledger, LEDGER_BYTES, MADV_DONTDUMP);
	return ledger;
}

struct cpmu_ledger *cpmu_ledger_create(int fd, const char *events,
				       unsigned int flags,
				       const struct cpmu_plan *plan,
				       struct cpmu_error *error)
{
	struct cpmu_ledger *ledger = ftruncate(fd, LEDGER_BYTES) ? NULL :
								   map(fd);

	if (!ledger) {
		cpmu_set_error(error, CPMU_ERROR_SYSTEM,
			       "cannot make room for the regions: %m");
		return NULL;
	}
	cpmu_append(ledger->format, sizeof(ledger->format), FORMAT);
	cpmu_append(ledger->events, sizeof(ledger->events), "%s", events);
	ledger->flags = flags;
	ledger->signature = signature_of(plan);
	return ledger;
}

static struct cpmu_ledger *open_ledger(const char *path,
				       struct cpmu_error *error)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct cpmu_ledger *ledger = NULL;
	struct stat file;

	if (fd < 0) {
		cpmu_set_error(
			error, CPMU_ERROR_SYSTEM,
			"cannot open $" CPMU_LEDGER_VARIABLE
			", %.200s: %m; 'cpmu stat --regions' must be running as this user, with this /proc",
			path);
		return NULL;
	}
	if (!fstat(fd, &file) && file.st_size == LEDGER_BYTES) {
		ledger = map(fd);
		if (!ledger) {
			cpmu_set_error(error, CPMU_ERROR_SYSTEM,
				       "cannot map %.200s: %m", path);
			close(fd);
			return NULL;
		}
	}
	close(fd);
	if (ledger && !memcmp(ledger->format, FORMAT, sizeof(FORMAT)))
		return ledger;
	cpmu_ledger_close(ledger);
	cpmu_set_error(
		error, CPMU_ERROR_INVALID,
		"$" CPMU_LEDGER_VARIABLE
		", %.200s, is not from a 'cpmu stat --regions' of this library's version",
		path);
	return NULL;
}

static int open_plan(const struct cpmu_ledger *ledger, struct cpmu_plan *plan,
		     struct cpmu_error *error)
{
	int ret = cpmu_plan_open(plan, ledger->events, ledger->flags, error);

	if (ret || signature_of(plan) == ledger->signature)
		return ret;
	cpmu_plan_close(plan);
	return cpmu_fail(
		error, CPMU_ERROR_NO_COUNTER,
		"the program has other privileges or free counters than cpmu had");
}

struct cpmu_ledger *cpmu_ledger_join(const char *path, struct cpmu_plan *plan,
				     struct cpmu_error *error)
{
	struct cpmu_ledger *ledger = open_ledger(path, error);
	struct cpmu_error failure;

	if (!ledger)
		return NULL;
	if (!open_plan(ledger, plan, &failure)) {
		ledger->profiles++;
		return ledger;
	}
	/* The program may well ignore the error. */
	if (!atomic_exchange(&ledger->failed, true))
		memcpy(ledger->failure, failure.text, sizeof(failure.text));
	if (error)
		*error = failure;
	cpmu_ledger_close(ledger);
	return NULL;
}

void cpmu_ledger_close(struct cpmu_ledger *ledger)
{
	if (ledger)
		munmap(ledger, LEDGER_BYTES);
}

struct cpmu_record *cpmu_ledger_record(struct cpmu_ledger *ledger,
				       const struct cpmu_plan *plan,
				       size_t number)
{
	size_t size = cpmu_record_size(plan);

	if (number >= (LEDGER_BYTES - sizeof(*ledger)) / size)
		return NULL;
	return (struct cpmu_record *)((char *)ledger->records + number * size);
}
