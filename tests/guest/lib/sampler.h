/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling events and their ring buffers. An error fails the case. */
#ifndef TESTS_GUEST_SAMPLER_H
#define TESTS_GUEST_SAMPLER_H

#include "event.h"
#include "loops.h"

struct sampler {
	int fd;
	struct perf_event_mmap_page *ring;
};

struct sampler_reading {
	uint64_t count, enabled, running, lost;
};

struct sample {
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t cpu;
	uint64_t period;
	struct sampler_reading reading; /* unless the event is inherited */
};

/* As event_attr(OURS, "instructions"). */
struct perf_event_attr sampler_attr(uint64_t period);

struct sampler sampler_open(struct perf_event_attr attr, pid_t pid, int cpu,
			    int leader);
void sampler_close(struct sampler *sampler);
struct sampler_reading sampler_read(const struct sampler *sampler);

/* Takes the oldest sample out of the ring, if there is one. */
bool next_sample(struct sampler *sampler, struct sample *sample);

/* Empties the ring. Unless @tid is 0, every sample must be that thread's. */
uint64_t take_samples(struct sampler *sampler, pid_t tid);

/*
 * Empties the ring of a stopped event, and checks that each @period of its count
 * gave a sample, of which the last may still be owed. Returns their number.
 */
uint64_t check_every_period_sampled(struct sampler *sampler, uint64_t period);

/* Opens a group that needs every counter, so that it rotates with all others. */
int open_rival(pid_t pid, int cpu);

/* Unlike emu_retire(), this takes time. */
static inline void run_for(uint64_t instructions)
{
	straight(instructions / STRAIGHT_INSTRUCTIONS);
}

#endif
