// SPDX-License-Identifier: GPL-2.0-only
#include "request.h"

/* A bit of config that is reserved on both architectures */
#define FIRST_RESERVED_BIT 36

#ifdef __aarch64__
#define CONFIG_BITS CUSTOM_PMU_ARM_EVENT
#define EVENT_OWN_KIND EVENT_CYCLES
#define EVENT_JOINING 0x1e /* CHAIN */
#else
#define CONFIG_BITS                                                        \
	(CUSTOM_PMU_AMD_EVENT_LOW | CUSTOM_PMU_AMD_UMASK |                 \
	 CUSTOM_PMU_AMD_EDGE | CUSTOM_PMU_AMD_INV | CUSTOM_PMU_AMD_CMASK | \
	 CUSTOM_PMU_AMD_EVENT_HIGH)
#define EVENT_OWN_KIND 0xff03 /* FLOPs, on a pair */
#define EVENT_JOINING 0xf000000ff /* Merge */
#endif

static const uint64_t configs[] = {
	EVENT_INSTRUCTIONS, EVENT_INSTRUCTIONS, EVENT_INSTRUCTIONS,
	EVENT_CYCLES,	    EVENT_BRANCHES,	EVENT_OWN_KIND,
	EVENT_SILENT,
};

static const uint64_t software_configs[] = {
	PERF_COUNT_SW_TASK_CLOCK,
	PERF_COUNT_SW_CONTEXT_SWITCHES,
	PERF_COUNT_SW_DUMMY,
};

#define SAMPLE_FIELDS                                                \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |       \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |       \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT | \
	 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_IDENTIFIER)

static uint32_t our_type;

void prepare_requests(void)
{
	our_type = raw_attr(OURS, 0).type;
}

bool is_ours(const struct perf_event_attr *attr)
{
	return attr->type == our_type;
}

uint64_t random_period(void)
{
	if (one_in(16))
		return up_to_bits(62);
	return one_in(16) ? up_to_bits(8) : 50000 + up_to_bits(24);
}

static void choose_event(struct perf_event_attr *attr, bool member)
{
	attr->type = our_type;
	attr->config = one_in(16) ? random_bits() & CONFIG_BITS : pick(configs);

	if (one_in(member ? 4 : 64)) {
		attr->config = 0;
		attr->config1 = 1 + below(CUSTOM_PMU_COMPANION_SPREAD_HIGH);
		if (one_in(2)) {
			attr->config = below(CUSTOM_PMU_SKETCH_HALVES + 1);
			attr->config1 = CUSTOM_PMU_CARRIED |
					CUSTOM_PMU_COMPANION_SLICES;
		}
	} else if (one_in(member ? 3 : 64)) {
		attr->config1 = CUSTOM_PMU_CARRIED |
				(one_in(2) ? CUSTOM_PMU_NEW_GROUP : 0);
	} else if (one_in(12)) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = pick(software_configs);
	} else if (one_in(20)) {
		attr->type = PERF_TYPE_RAW;
		attr->config = pick(configs);
	}
}

static void choose_sampling(struct perf_event_attr *attr)
{
	attr->freq = one_in(4);
	attr->sample_period = attr->freq ? up_to_bits(10) : random_period();
	attr->sample_type = random_bits() & SAMPLE_FIELDS;
	if (one_in(4))
		attr->sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (one_in(16))
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (one_in(8)) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = 0xff;
	}
	attr->sample_id_all = one_in(2);
	attr->write_backward = one_in(16);
	attr->wakeup_events = below(4);
}

struct perf_event_attr random_attr(const struct perf_event_attr *leader,
				   bool privileged)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	choose_event(&attr, leader);
	if (is_ours(&attr) && !attr.config1 && one_in(3))
		choose_sampling(&attr);
	if (one_in(4))
		attr.read_format |= PERF_FORMAT_GROUP;

	attr.disabled = attr.config1 & CUSTOM_PMU_CARRIED ? !one_in(32) :
							    one_in(4);
	attr.inherit = leader && !one_in(32) ? leader->inherit : one_in(3);
	attr.inherit_stat = one_in(8);
	attr.pinned = one_in(leader ? 64 : 12);
	attr.enable_on_exec = one_in(8);
	attr.remove_on_exec = one_in(32);
	attr.exclude_user = one_in(8);
	attr.exclude_kernel = one_in(2) || (!privileged && !one_in(8));
	attr.exclude_hv = one_in(2);
	attr.exclude_host = one_in(16);
	attr.exclude_guest = one_in(2);
	return attr;
}

void spoil(struct perf_event_attr *attr)
{
	attr->type = our_type;
	switch (below(8)) {
	case 0:
		attr->config |= 1ULL << (FIRST_RESERVED_BIT +
					 below(64 - FIRST_RESERVED_BIT));
		break;
	case 1:
		attr->config = EVENT_JOINING;
		break;
	case 2:
		attr->config1 = (CUSTOM_PMU_CARRIED | CUSTOM_PMU_NEW_GROUP) +
				up_to_bits(62);
		attr->config1 += attr->config1 == CUSTOM_PMU_INVENTORY;
		break;
	case 3:
		attr->precise_ip = 1 + below(3);
		break;
	case 4:
		attr->exclude_idle = one_in(2);
		attr->exclusive = !attr->exclude_idle;
		break;
	case 5:
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
		break;
	case 6:
		attr->sigtrap = 1;
		attr->remove_on_exec = 1;
		attr->enable_on_exec = 0;
		break;
	default:
		attr->config = 0;
		attr->config1 = CUSTOM_PMU_COMPANION_SLICES;
		attr->freq = 0;
		attr->sample_period = random_period();
	}
}
