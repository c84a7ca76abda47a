// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks that samples go to the thread that earned them. Two threads take turns
 * on one CPU and share the work 3:1. The period is one round of both, so if
 * they shared one residual, one of them would get every sample.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "doctor.h"
#include "loop.h"

#define TOPIC "samples"
#define ROUNDS 100
#define QUARTER_TURNS 5000
#define SLACK 2

struct worker {
	pthread_t thread;
	pid_t tid;
	int quarters;
	sem_t turn;
	struct worker *other;
	int samples;
};

struct sample {
	struct perf_event_header header;
	uint32_t pid, tid;
};

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->tid = gettid();
	for (int round = 0; round < ROUNDS; round++) {
		sem_wait(&worker->turn);
		known_loop(worker->quarters * QUARTER_TURNS);
		sem_post(&worker->other->turn);
	}
	return NULL;
}

static void run_workers(struct worker *workers)
{
	for (int i = 0; i < 2; i++) {
		workers[i].other = &workers[!i];
		sem_init(&workers[i].turn, 0, !i);
	}
	for (int i = 0; i < 2; i++) {
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			die("cannot start a thread");
	}
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i].thread, NULL);
}

/* Nothing is consumed meanwhile, so the records never wrap. */
static void tally(const struct perf_event_mmap_page *page,
		  struct worker *workers)
{
	const char *data = (const char *)page + page->data_offset;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t at = 0; at < head;) {
		const struct sample *sample = (const void *)(data + at);

		for (int i = 0; i < 2; i++)
			workers[i].samples +=
				sample->header.type == PERF_RECORD_SAMPLE &&
				sample->tid == (uint32_t)workers[i].tid;
		at += sample->header.size;
	}
}

static void judge(struct doctor *doctor, const struct worker *workers)
{
	bool right = true;

	for (int i = 0; i < 2; i++)
		right &= abs(workers[i].samples -
			     workers[i].quarters * ROUNDS / 4) <= SLACK;
	doctor_find(
		doctor, TOPIC, right ? VERDICT_OK : VERDICT_ADVICE,
		"threads that shared the work 75:25 got %d and %d of %d samples",
		workers[0].samples, workers[1].samples, ROUNDS);
	if (!right)
		doctor_fix(
			doctor,
			"if kernel.perf_event_max_sample_rate is 20000 or more, " DOCTOR_REPORT_IT);
}

void doctor_examine_samples(struct doctor *doctor, uint64_t config)
{
	struct worker workers[2] = { { .quarters = 3 }, { .quarters = 1 } };
	struct perf_event_attr attr = {
		.type = doctor->machine->type,
		.config = config,
		.sample_period = 4 * QUARTER_TURNS * TURN_INSTRUCTIONS,
		.sample_type = PERF_SAMPLE_TID,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	size_t size = (1 + 2) * sysconf(_SC_PAGESIZE);
	int fd = doctor_open_event(&attr, doctor->cpu);
	void *page = fd < 0 ? MAP_FAILED :
			      mmap(NULL, size, PROT_READ | PROT_WRITE,
				   MAP_SHARED, fd, 0);

	if (page == MAP_FAILED) {
		doctor_find(doctor, TOPIC, VERDICT_ADVICE, "cannot sample: %m");
		doctor_fix(doctor, DOCTOR_REPORT_IT);
	} else {
		run_workers(workers);
		tally(page, workers);
		judge(doctor, workers);
		munmap(page, size);
	}
	if (fd >= 0)
		close(fd);
}
