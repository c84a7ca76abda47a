// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "guest.h"
#include "sampler.h"

#define RING_BYTES (1 << 20)

struct perf_event_attr sampler_attr(uint64_t period)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	attr.read_format |= PERF_FORMAT_LOST;
	return attr;
}

struct sampler sampler_open(struct perf_event_attr attr, pid_t pid, int cpu,
			    int leader)
{
	struct sampler sampler;

	if (!attr.inherit)
		attr.sample_type |= PERF_SAMPLE_READ;
	sampler.fd = event_open(attr, pid, cpu, leader);
	sampler.ring = mmap(NULL, getpagesize() + RING_BYTES,
			    PROT_READ | PROT_WRITE, MAP_SHARED, sampler.fd, 0);
	if (sampler.ring == MAP_FAILED)
		fail("cannot map the ring: %m");
	return sampler;
}

void sampler_close(struct sampler *sampler)
{
	must(munmap(sampler->ring, getpagesize() + RING_BYTES));
	must(close(sampler->fd));
}

struct sampler_reading sampler_read(const struct sampler *sampler)
{
	struct sampler_reading reading;

	if (must(read(sampler->fd, &reading, sizeof(reading))) !=
	    sizeof(reading))
		fail("the event is in the error state");
	return reading;
}

/* A record is made of 64-bit words, and may wrap between any two. */
static void copy_out(const struct perf_event_mmap_page *ring, uint64_t from,
		     void *to, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;

	for (size_t done = 0; done < size; done += sizeof(uint64_t))
		memcpy((char *)to + done, data + (from + done) % RING_BYTES,
		       sizeof(uint64_t));
}

bool next_sample(struct sampler *sampler, struct sample *sample)
{
	struct perf_event_mmap_page *ring = sampler->ring;
	struct perf_event_header header = {};

	while (header.type != PERF_RECORD_SAMPLE) {
		uint64_t tail = ring->data_tail;

		if (tail == __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
			return false;
		copy_out(ring, tail, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE)
			copy_out(ring, tail + sizeof(header), sample,
				 header.size - sizeof(header));
		__atomic_store_n(&ring->data_tail, tail + header.size,
				 __ATOMIC_RELEASE);
	}
	return true;
}

uint64_t take_samples(struct sampler *sampler, pid_t tid)
{
	struct sample sample = {};
	uint64_t samples = 0;

	for (; next_sample(sampler, &sample); samples++)
		if (tid)
			check_eq(sample.tid, tid);
	return samples;
}

uint64_t check_every_period_sampled(struct sampler *sampler, uint64_t period)
{
	struct sampler_reading reading = sampler_read(sampler);
	int64_t periods = reading.count / period;
	uint64_t samples = take_samples(sampler, 0);

	check_eq(reading.lost, 0);
	check_range(samples, periods - 1, periods);
	return samples;
}

int open_rival(pid_t pid, int cpu)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	int first = event_open(attr, pid, cpu, -1);
	int leader = open_group(attr, pid, cpu, leases_on(0).capacity);

	close(first);
	return leader;
}
