// SPDX-License-Identifier: GPL-2.0-only
#include "bank.h"

#include <stdlib.h>

#include "../../lib/batch_room.h"
#include "../room.h"
#include "../util.h"

void bank_load(struct bank *bank, struct program *program)
{
	int nr_cpus = libbpf_num_possible_cpus();

	*bank = (struct bank){ .program = program };
	program_check(program, nr_cpus, "count the CPUs");
	bpf_map__set_max_entries(program_map(program, "counters"),
				 nr_cpus * MAX_COUNTERS);
	program_load(program);
}

static struct cpmu_set *create_set(const char *events)
{
	struct cpmu_error error;
	struct cpmu_set *set = cpmu_create(events, CPMU_UNROTATED, &error);

	if (!set)
		die("%s", error.text);
	return set;
}

static bool is_supported(const struct cpmu_set *set, size_t event)
{
	return cpmu_get(set, event)->status != CPMU_NOT_SUPPORTED;
}

static size_t supported_before(const struct cpmu_set *set, size_t end)
{
	size_t count = 0;

	for (size_t event = 0; event < end; event++)
		count += is_supported(set, event);
	return count;
}

char *bank_choose_events(const char *const *candidates, unsigned int spare)
{
	char *all = NULL, *chosen = NULL;
	struct cpmu_set *set;
	size_t fitting;

	for (size_t i = 0; candidates[i]; i++)
		append_item(&all, candidates[i]);
	set = create_set(all);
	fitting = room_fit(all, cpmu_room_taken() + spare) ?: 1;
	for (size_t i = 0; i < fitting; i++) {
		if (is_supported(set, i))
			append_item(&chosen, candidates[i]);
	}
	cpmu_close(set);
	if (!chosen)
		return all; /* to be refused, with the reason */
	free(all);
	return chosen;
}

static void refuse_unless_all_fit(const struct bank *bank)
{
	const struct cpmu_set *set = bank->set;
	const char *feature = bank->program->feature;
	size_t wanted = supported_before(set, cpmu_size(set)), fitting;
	char holders[512] = "";

	fitting = supported_before(set, room_fit(bank->events, 0));
	if (wanted > MAX_COUNTERS && fitting >= MAX_COUNTERS)
		die("%s does not rotate events, and only %d of these %zu fit: that is the most it takes",
		    feature, MAX_COUNTERS, wanted);
	if (fitting < wanted) {
		cpmu_capacity(holders, sizeof(holders), NULL);
		die("%s does not rotate events, and only %zu of these %zu fit: %s",
		    feature, fitting, wanted, holders);
	}
}

int bank_slot(const struct bank *bank, size_t event)
{
	if (!is_supported(bank->set, event))
		return NO_SLOT;
	return (int)supported_before(bank->set, event);
}

static void hand_over(const struct bank *bank, size_t target)
{
	int map = bpf_map__fd(program_map(bank->program, "counters"));
	__u32 place = bank->cpus.ids[target] * MAX_COUNTERS;

	for (size_t event = 0; event < cpmu_size(bank->set); event++) {
		int fd = cpmu_fd(bank->set, target, event);

		if (!is_supported(bank->set, event))
			continue;
		program_check(bank->program,
			      bpf_map_update_elem(map, &place, &fd, BPF_ANY),
			      "give the counters to BPF");
		place++;
	}
}

/* Where the driver has no counter, a read would succeed and never rise. */
static void hand_over_where_counting(struct bank *bank)
{
	struct id_list *counting = &bank->counting;

	bank_check(bank);
	counting->ids = zeroed(bank->cpus.count, sizeof(*counting->ids));
	for (size_t i = 0; i < bank->cpus.count; i++) {
		if (bank_status(bank, bank->cpus.ids[i]) == CPMU_NOT_COUNTED)
			continue;
		hand_over(bank, i);
		counting->ids[counting->count++] = bank->cpus.ids[i];
	}
}

bool bank_counts_kernel(const struct bank *bank, size_t number)
{
	const struct cpmu_event *event = &bank->set->list.events[number];
	unsigned int modes = event->modifiers & CPMU_MODES;

	return cpmu_event_is_clock(event) || (cpmu_event_takes_counter(event) &&
					      (!modes || modes & CPMU_KERNEL));
}

/* A set that names the kernel may be for a metric that compares the modes. */
static void prefer_user_mode(struct cpmu_event_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->events[i].modifiers & CPMU_KERNEL)
			return;
	}
	for (size_t i = 0; i < list->count; i++) {
		struct cpmu_event *event = &list->events[i];

		if (cpmu_event_takes_counter(event))
			event->modifiers |= CPMU_USER;
	}
}

static void start(struct bank *bank)
{
	struct cpmu_set *set = bank->set;
	struct cpmu_error error;
	__u32 nr_counters;

	if (bank->prefers_user_mode)
		prefer_user_mode(&set->list);
	target_online_cpus(&bank->cpus);
	for (size_t i = 0; i < bank->cpus.count; i++) {
		if (cpmu_attach(set, -1, bank->cpus.ids[i], &error) < 0)
			die("%s", error.text);
	}
	if (cpmu_start(set, &error))
		die("%s", error.text);
	nr_counters = supported_before(set, cpmu_size(set));
	if (!nr_counters)
		die("this CPU has none of these events: %s (%s)", bank->events,
		    cpmu_get(set, 0)->reason);
	program_set(bank->program, ".data.counters", &nr_counters,
		    sizeof(nr_counters));
	hand_over_where_counting(bank);
	if (!bank->counting.count)
		die("%s does not rotate events, and other pinned events leave no room for %s on any CPU",
		    bank->program->feature, bank->events);
}

static void refuse_package_events(const struct bank *bank)
{
	const struct cpmu_event_list *list = &bank->set->list;

	for (size_t i = 0; i < list->count; i++) {
		if (cpmu_event_is_read_elsewhere(&list->events[i], -1))
			die("%s cannot count '%s': its PMU counts for many CPUs at once",
			    bank->program->feature, list->events[i].name);
	}
}

void bank_open(struct bank *bank, const char *events)
{
	bank->events = formatted("%s", events);
	bank->set = create_set(bank->events);
	refuse_package_events(bank);
	refuse_unless_all_fit(bank);
	start(bank);
}

static void stop(struct bank *bank)
{
	const struct bpf_map *map = program_map(bank->program, "counters");

	/* The map would keep the events, and so their counters. */
	for (__u32 place = 0; place < bpf_map__max_entries(map); place++)
		bpf_map_delete_elem(bpf_map__fd(map), &place);
	cpmu_stop(bank->set, NULL);
	cpmu_close(bank->set);
	id_list_free(&bank->cpus);
	id_list_free(&bank->counting);
	bank->cpus = bank->counting = (struct id_list){};
}

void bank_renew(struct bank *bank)
{
	stop(bank);
	bank->set = create_set(bank->events);
	start(bank);
}

void bank_close(struct bank *bank)
{
	stop(bank);
	free(bank->events);
}

void bank_check(struct bank *bank)
{
	struct cpmu_error error;

	cpmu_next_interval(bank->set);
	if (cpmu_read(bank->set, &error))
		die("%s", error.text);
}

enum cpmu_status bank_status(const struct bank *bank, int cpu)
{
	size_t event = 0;

	/* The events are one group, so any that is open speaks for all. */
	while (!is_supported(bank->set, event))
		event++;
	for (size_t i = 0; i < bank->cpus.count; i++) {
		const struct cpmu_value *value = cpmu_get_target(bank->set, i,
								 event);

		if (bank->cpus.ids[i] != cpu)
			continue;
		/* BPF sees for itself that a CPU has returned without its events. */
		if (value->incomplete &&
		    value->time_running == value->time_enabled)
			return CPMU_EXACT;
		return value->status;
	}
	return CPMU_NOT_COUNTED;
}
