// SPDX-License-Identifier: MIT
/* Opening, reading and closing a profile of named regions. */
#include "profile.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "inputs.h"
#include "message.h"

/* A variable that is empty or blank is as good as unset. */
static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

/* The place of the event that counts @input, or the size of @set. */
static size_t find_input(const struct cpmu_set *set, size_t nr_given,
			 size_t input)
{
	const struct cpmu_event *events = set->list.events;
	const struct cpmu_event *wanted = &events[nr_given + input];

	for (size_t i = 0; i < nr_given; i++) {
		if (events[i].absent || wanted->absent ?
			    !strcmp(events[i].name, wanted->name) :
			    cpmu_events_alike(&events[i], wanted))
			return i;
	}
	return set->list.count;
}

/* Adds to the list in @text the inputs that it lacks, and sets the places of all. */
static void add_inputs(struct cpmu_profile *profile, const struct cpmu_set *all,
		       char *text, size_t size)
{
	const struct cpmu_selection *selection = &profile->selection;
	size_t nr_given = all->list.count - selection->nr_events;
	size_t count = nr_given;

	for (size_t i = 0; i < selection->nr_events; i++) {
		size_t place = find_input(all, nr_given, i);

		if (place == all->list.count) {
			cpmu_append(text, size, "%s%s", count ? "," : "",
				    selection->events[i]->text);
			place = count++;
		}
		for (size_t use = 0; use < selection->nr_uses; use++) {
			if (selection->uses[use] == i)
				profile->places[use] = place;
		}
	}
}

static int plan_with_inputs(struct cpmu_profile *profile, const char *given,
			    struct cpmu_error *error)
{
	char *text = cpmu_list_inputs(&profile->selection, given, error);
	struct cpmu_set *all = text ? cpmu_create(text, 0, error) : NULL;
	int ret = CPMU_ERROR_INVALID;

	if (all) {
		size_t size = strlen(text) + 1;

		text[given ? strlen(given) : 0] = '\0';
		add_inputs(profile, all, text, size);
		ret = cpmu_plan_open(&profile->plan, text, 0, error);
	}
	cpmu_close(all);
	free(text);
	return ret;
}

static int plan_metrics(struct cpmu_profile *profile, const char *events,
			const char *metrics, struct cpmu_error *error)
{
	const struct cpmu_vocabulary vocabulary = { .machine =
							    &profile->machine };
	char *given = NULL;
	int ret;

	if ((events && cpmu_check_length(events, error)) ||
	    cpmu_machine_load(&profile->machine, error) ||
	    cpmu_select(&profile->selection, &vocabulary, metrics, error))
		return CPMU_ERROR_INVALID;
	profile->places = calloc(profile->selection.nr_uses + 1,
				 sizeof(*profile->places));
	if (events)
		given = strndup(events, cpmu_list_length(events));
	ret = profile->places && (given || !events) ?
		      plan_with_inputs(profile, given, error) :
		      cpmu_fail_memory(error);
	free(given);
	return ret;
}

/* Only the program's own, which comes first: a library may be unloaded. */
static int find_literals(struct dl_phdr_info *program, size_t size, void *data)
{
	struct cpmu_profile *profile = data;

	(void)size;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uintptr_t start = program->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_flags & PF_W)
			break;
		/* The last before the data has the constants. */
		profile->literals = start;
		profile->literals_end = start + segment->p_memsz;
	}
	return 1;
}

static int make_process(struct cpmu_profile *profile, struct cpmu_error *error)
{
	size_t size = sizeof(*profile->process);
	void *process = mmap(NULL, size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (process == MAP_FAILED)
		return cpmu_fail_memory(error);
	if (madvise(process, size, MADV_WIPEONFORK)) {
		cpmu_set_error(error, CPMU_ERROR_SYSTEM,
			       "cannot prepare for a fork: madvise: %m");
	} else if (pthread_key_create(&profile->key, cpmu_registry_leave)) {
		cpmu_set_error(
			error, CPMU_ERROR_SYSTEM,
			"a profile needs a key for thread-specific data, and the process has none left");
	} else {
		profile->process = process;
		cpmu_registry_add(profile);
		return 0;
	}
	munmap(process, size);
	return CPMU_ERROR_SYSTEM;
}

static int start(struct cpmu_profile *profile, const char *events,
		 const char *metrics, struct cpmu_error *error)
{
	const char *ledger = NULL;
	int ret;

	if (!events && !metrics) {
		ledger = variable(CPMU_LEDGER_VARIABLE);
		events = variable("CPMU_EVENTS");
		metrics = variable("CPMU_METRICS");
	}
	if (ledger) {
		profile->ledger = cpmu_ledger_join(ledger, &profile->plan,
						   error);
		ret = !profile->ledger;
	} else if (metrics) {
		ret = plan_metrics(profile, events, metrics, error);
	} else if (events) {
		ret = cpmu_plan_open(&profile->plan, events, 0, error);
	} else {
		return 0;
	}
	if (ret)
		return ret;
	dl_iterate_phdr(find_literals, profile);
	ret = make_process(profile, error);
	if (ret)
		cpmu_plan_close(&profile->plan);
	return ret;
}

struct cpmu_profile *cpmu_profile_create(const char *events,
					 const char *metrics,
					 struct cpmu_error *error)
{
	struct cpmu_profile *profile = events || metrics ?
					       NULL :
					       cpmu_registry_share();

	if (profile)
		return profile;
	profile = calloc(1, sizeof(*profile));
	if (!profile)
		(void)cpmu_fail_memory(error);
	else if (!start(profile, events, metrics, error))
		return profile;
	cpmu_profile_close(profile);
	return NULL;
}

struct cpmu_profile *cpmu_profile_open(const char *events,
				       struct cpmu_error *error)
{
	return cpmu_profile_create(events, NULL, error);
}

static void stop(struct cpmu_profile *profile)
{
	struct cpmu_record *next;
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	cpmu_registry_remove(profile);
	for (struct cpmu_record *record = profile->process->records;
	     record && !profile->ledger; record = next) {
		next = record->next;
		free(record);
	}
	munmap(profile->process, sizeof(*profile->process));
	cpmu_plan_close(&profile->plan);
	pthread_setcancelstate(cancel, NULL);
}

void cpmu_profile_close(struct cpmu_profile *profile)
{
	if (!profile || (profile->process && !cpmu_registry_release(profile)))
		return;
	if (profile->process)
		stop(profile);
	cpmu_ledger_close(profile->ledger);
	cpmu_selection_free(&profile->selection);
	free(profile->places);
	free(profile);
}

struct cpmu_record *cpmu_profile_add_record(struct cpmu_profile *profile)
{
	struct cpmu_process *process = profile->process;
	struct cpmu_ledger *ledger = profile->ledger;
	size_t size = cpmu_record_size(&profile->plan);
	size_t order = ledger ? ledger->taken++ : process->nr_records++;
	struct cpmu_record *record =
		ledger ? cpmu_ledger_record(ledger, &profile->plan, order) :
			 malloc(size);

	if (!record)
		return NULL;
	/* Unlike calloc(), it keeps the page faults out of the regions. */
	explicit_bzero(record, size);
	record->order = order;
	record->next = process->records;
	while (!atomic_compare_exchange_weak(&process->records, &record->next,
					     record))
		continue;
	return record;
}

void cpmu_profile_lose_call(struct cpmu_profile *profile)
{
	profile->process->lost++;
	if (profile->ledger)
		profile->ledger->lost++;
}

static const struct cpmu_results *judge(struct cpmu_profile *profile,
					const struct cpmu_sources *sources,
					struct cpmu_error *error)
{
	const struct cpmu_results *results;
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_mutex_lock(&profile->process->lock);
	results = cpmu_results_make(sources, error);
	pthread_mutex_unlock(&profile->process->lock);
	pthread_setcancelstate(cancel, NULL);
	return results;
}

const struct cpmu_results *cpmu_profile_read(struct cpmu_profile *profile,
					     struct cpmu_error *error)
{
	const struct cpmu_results *results = NULL;
	struct cpmu_sources sources = {};
	struct cpmu_record *first;
	size_t count = 0;

	if (!profile || !profile->process)
		return cpmu_results_make(&sources, error);
	first = profile->process->records;
	for (struct cpmu_record *record = first; record; record = record->next)
		count++;
	sources = (struct cpmu_sources){
		.plan = &profile->plan,
		.selection = &profile->selection,
		.places = profile->places,
		.records = calloc(count + 1, sizeof(void *)),
		.lost = profile->process->lost,
	};
	if (!sources.records) {
		(void)cpmu_fail_memory(error);
		return NULL;
	}
	for (struct cpmu_record *record = first; record; record = record->next)
		sources.records[sources.nr_records++] = record;
	results = judge(profile, &sources, error);
	free(sources.records);
	return results;
}
