// SPDX-License-Identifier: MIT
#include "user_read.h"

#include <string.h>
#include <ucontext.h>

/* A debugger's single steps would spoil every try. */
#define TRIES 4

/* The linker gives the bounds of the section that holds all reads of counters. */
extern const char reads_start[] __asm__("__start_cpmu_user_reads");
extern const char reads_end[] __asm__("__stop_cpmu_user_reads");

#define INLINE static inline __attribute__((always_inline))

static inline bool is_ours(uintptr_t address)
{
	return address >= (uintptr_t)reads_start &&
	       address < (uintptr_t)reads_end;
}

#if defined(__x86_64__)

/* Intel's top-down metrics come as packed fractions, which are no counts. */
#define INTEL_METRICS (1U << 29)

static bool is_plain(uint32_t counter)
{
	return !(counter & INTEL_METRICS);
}

INLINE void fence(void)
{
	__asm__ volatile("lfence" ::: "memory");
}

/* Only a fault tells: neither a register nor the page shows a change of "rdpmc". */
INLINE bool may_read(void)
{
	return true;
}

/* A fault sets @faulted, through RSI. */
INLINE uint64_t read_counter(uint32_t counter, uint64_t *faulted)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc"
			 : "=a"(low), "=d"(high), "+S"(*faulted)
			 : "c"(counter));
	return high << 32 | low;
}

bool cpmu_view_recover(void *context)
{
	static const unsigned char rdpmc[] = { 0x0f, 0x33 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t address = registers[REG_RIP];

	if (!is_ours(address) ||
	    memcmp(reads_start + (address - (uintptr_t)reads_start), rdpmc,
		   sizeof(rdpmc)))
		return false;
	registers[REG_RIP] += sizeof(rdpmc);
	registers[REG_RSI] = 1;
	return true;
}

#elif defined(__aarch64__)

#define CYCLE_COUNTER 31
#define INSTRUCTION_BYTES 4

static bool is_plain(uint32_t counter)
{
	return counter <= CYCLE_COUNTER;
}

INLINE void fence(void)
{
	__asm__ volatile("isb" ::: "memory");
}

/* It can change before the read, so this only makes a fault rare. */
INLINE bool may_read(void)
{
	uint64_t allowed;

	__asm__ volatile("mrs %0, pmuserenr_el0" : "=r"(allowed));
	return allowed;
}

/* Each counter has its own instruction. A fault sets @faulted, through X9. */
INLINE uint64_t read_counter(uint32_t counter, uint64_t *faulted)
{
	register uint64_t flag __asm__("x9") = *faulted;
	uint64_t value;

	/* "hint 36" is BTI J, for systems that check where a jump lands. */
	__asm__ volatile(
		"	adr %0, 1f\n"
		"	add %0, %0, %w2, uxtw #4\n"
		"	br %0\n"
		"1:	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		"	hint 36\n"
		"	mrs %0, pmevcntr\\n\\()_el0\n"
		"	b 2f\n"
		"	nop\n"
		"	.endr\n"
		"	hint 36\n"
		"	mrs %0, pmccntr_el0\n"
		"	b 2f\n"
		"2:"
		: "=&r"(value), "+r"(flag)
		: "r"(counter & CYCLE_COUNTER));
	*faulted = flag;
	return value;
}

bool cpmu_view_recover(void *context)
{
	mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;

	if (!is_ours(registers->pc))
		return false;
	registers->pc += INSTRUCTION_BYTES;
	registers->regs[9] = 1;
	return true;
}

#else
#error "libcpmu is for x86-64 and arm64"
#endif

bool cpmu_page_is_readable(const volatile struct perf_event_mmap_page *page)
{
	uint32_t index = page->index;

	return page->cap_user_rdpmc && index && is_plain(index - 1);
}

uint64_t cpmu_page_idle_count(const volatile struct perf_event_mmap_page *page)
{
	uint32_t lock = page->lock;
	uint64_t count = page->index ? 0 : page->offset;

	return page->lock == lock ? count : 0;
}

/*
 * The kernel changes a page's lock when it moves the event or reloads its counter. It
 * does so on the thread's own CPU, so no barrier is needed. A counter starts below
 * zero, so with its sign it runs on through a wrap whose interrupt is late.
 */
INLINE enum cpmu_view_result read_event(const struct cpmu_view_event *event,
					uint64_t *count, uint64_t *faulted)
{
	const volatile struct perf_event_mmap_page *page = event->page;
	uint32_t lock = page->lock, index = page->index;
	int64_t value;

	if (!index)
		return CPMU_VIEW_STALE;
	value = (int64_t)(read_counter(index - 1, faulted)
			  << event->unused_bits) >>
		event->unused_bits;
	*count = event->elsewhere + page->offset + value;
	return page->lock == lock ? CPMU_VIEW_READ : CPMU_VIEW_STALE;
}

INLINE enum cpmu_view_result try_once(const struct cpmu_view *view,
				      uint64_t *count)
{
	const struct cpmu_view_event *event = view->events;
	const struct cpmu_view_event *end = event + view->count;
	const volatile struct perf_event_mmap_page *leader = view->leader;
	uint32_t lock = leader->lock;
	uint64_t faulted = !may_read();

	if (!leader->index ||
	    leader->time_enabled - leader->time_running != view->time_away)
		return CPMU_VIEW_STALE;
	if (!faulted) {
		fence();
		do {
			if (!event->page)
				*count = 0;
			else if (read_event(event, count, &faulted))
				return CPMU_VIEW_STALE;
			count++;
		} while (++event < end);
		fence();
	}
	/* After a move, the counter may be one that this core lacks. */
	if (leader->lock != lock)
		return CPMU_VIEW_STALE;
	return faulted ? CPMU_VIEW_FORBIDDEN : CPMU_VIEW_READ;
}

__attribute__((noinline, section("cpmu_user_reads"))) enum cpmu_view_result
cpmu_view_read(const struct cpmu_view *view, uint64_t *counts)
{
	enum cpmu_view_result result;
	int tries = TRIES;

	do
		result = try_once(view, counts);
	while (result == CPMU_VIEW_STALE && --tries);
	return result;
}
