// SPDX-License-Identifier: MIT
#include "user_read.h"

#include <string.h>
#include <ucontext.h>

/* A debugger's single steps would spoil every try. */
#define TRIES 3

/* The linker gives the bounds of the section that holds all reads of counters. */
extern const char reads_start[] __asm__("__start_cpmu_user_reads");
extern const char reads_end[] __asm__("__stop_cpmu_user_reads");

#define READS __attribute__((noinline, section("cpmu_user_reads")))
#define INLINE static inline __attribute__((always_inline))

static inline bool is_ours(uintptr_t address)
{
	return address >= (uintptr_t)reads_start &&
	       address < (uintptr_t)reads_end;
}

#if defined(__x86_64__)

/* Intel's top-down metrics come as packed fractions, which are no counts. */
#define INTEL_METRICS (1U << 29)

static bool is_plain(uint32_t counter, unsigned int width)
{
	return !(counter & INTEL_METRICS) && width && width <= 64;
}

void cpmu_view_set_width(struct cpmu_view *view, unsigned int width)
{
	view->bias = 1ULL << (width - 1);
	view->mask = 2 * view->bias - 1;
}

/* The counter as a signed number, plus the view's bias. */
INLINE uint64_t extend(const struct cpmu_view *view, uint64_t value)
{
	return (value & view->mask) ^ view->bias;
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
INLINE uint64_t read_counter(uint32_t index, uint64_t *faulted)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc"
			 : "=a"(low), "=d"(high), "+S"(*faulted)
			 : "c"(index - 1));
	return high << 32 | low;
}

bool cpmu_view_recover(void *context)
{
	static const unsigned char rdpmc[] = { 0x0f, 0x33 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t address = registers[REG_RIP];

	if (!is_ours(address) ||
	    memcmp(reads_start + (address - (uintptr_t)reads_start), rdpmc,
		   sizeof(rdpmc)) != 0)
		return false;
	registers[REG_RIP] += sizeof(rdpmc);
	registers[REG_RSI] = 1;
	return true;
}

#elif defined(__aarch64__)

#define CYCLE_COUNTER 31
#define INSTRUCTION_BYTES 4

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define ENTRY(name) "bti j; mrs %0, " name "; b 2f; nop\n"
#define ENTRY_SHIFT "4"
#else
#define ENTRY(name) "mrs %0, " name "; b 2f\n"
#define ENTRY_SHIFT "3"
#endif

/* An event that does not ask to be long has 32 bits, whatever its counter has. */
static bool is_plain(uint32_t counter, unsigned int width)
{
	return counter <= CYCLE_COUNTER && width == 32;
}

void cpmu_view_set_width(struct cpmu_view *view, unsigned int width)
{
	(void)width;
	view->bias = 0;
}

INLINE uint64_t extend(const struct cpmu_view *view, uint64_t value)
{
	(void)view;
	return (int32_t)value;
}

INLINE void fence(void)
{
	__asm__ volatile("isb" ::: "memory");
}

/* It can change before the read, so this only makes a fault rare. */
INLINE bool may_read(void)
{
	uint64_t allowed;

	__asm__ volatile("mrs %0, pmuserenr_el0" : "=r"(allowed)::"memory");
	return allowed;
}

/* Each counter has its own instruction. A fault sets @faulted, through X9. */
INLINE uint64_t read_counter(uint32_t index, uint64_t *faulted)
{
	register uint64_t flag __asm__("x9") = *faulted;
	uint64_t value;

	/* The cycle counter's index is 32, and so it comes first. */
	// clang-format off
	__asm__ volatile("adr %0, 1f\n"
			 "add %0, %0, %w2, uxtw #" ENTRY_SHIFT "\n"
			 "br %0\n"
			 "1:\n"
			 ENTRY("pmccntr_el0")
			 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			 ENTRY("pmevcntr\\n\\()_el0")
			 ".endr\n"
			 "2:"
			 : "=&r"(value), "+r"(flag)
			 : "r"(index % (CYCLE_COUNTER + 1)));
	// clang-format on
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

	return page->cap_user_rdpmc && index &&
	       is_plain(index - 1, page->pmc_width);
}

uint64_t cpmu_page_idle_count(const volatile struct perf_event_mmap_page *page)
{
	uint32_t lock = page->lock;
	uint64_t count = page->index ? 0 : page->offset;

	return page->lock == lock ? count : 0;
}

INLINE void barrier(void)
{
	__asm__ volatile("" ::: "memory");
}

/*
 * The kernel changes a page's lock when it moves the event or reloads its counter. It
 * does so on the thread's own CPU, so only the compiler needs barriers. A counter
 * starts below zero, so with its sign it runs on through a wrap whose interrupt is late.
 */
INLINE bool read_event(const struct cpmu_view *view,
		       const struct cpmu_view_event *event, uint64_t *count,
		       uint64_t *faulted)
{
	const struct perf_event_mmap_page *page = event->page;
	uint32_t lock = page->lock, index;
	uint64_t base = event->base;

	barrier();
	index = *(const volatile uint32_t *)&page->index;
	if (!index)
		return false;
	*count = base + page->offset +
		 extend(view, read_counter(index, faulted));
	barrier();
	return page->lock == lock;
}

INLINE enum cpmu_view_result try_once(const struct cpmu_view *view,
				      uint64_t *word)
{
	const struct cpmu_view_event *event = view->events, *end = view->end;
	const struct perf_event_mmap_page *leader = view->leader;
	uint32_t lock = leader->lock;
	uint64_t faulted = 0;

	fence();
	if (leader->time_enabled - leader->time_running != view->time_away)
		return CPMU_VIEW_STALE;
	if (!may_read()) {
		bool is_on = leader->index;

		barrier();
		return is_on && leader->lock == lock ? CPMU_VIEW_FORBIDDEN :
						       CPMU_VIEW_STALE;
	}
	do {
		if (!read_event(view, event, word++, &faulted))
			return CPMU_VIEW_STALE;
	} while (++event != end);
	*word = view->last_word;
	fence();

	/* After a move, a fault may only mean that this core lacks the counter. */
	if (leader->lock != lock)
		return CPMU_VIEW_STALE;
	return faulted ? CPMU_VIEW_FORBIDDEN : CPMU_VIEW_READ;
}

static READS int try_again(struct cpmu_view *view, uint64_t *words)
{
	enum cpmu_view_result result = CPMU_VIEW_STALE;

	for (int i = 0; i < TRIES && result == CPMU_VIEW_STALE; i++)
		result = try_once(view, words);
	return result ? view->otherwise(view, words, result) : 0;
}

READS int cpmu_view_read(struct cpmu_view *view, uint64_t *words)
{
	return try_once(view, words) ? try_again(view, words) : 0;
}
