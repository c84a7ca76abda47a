// SPDX-License-Identifier: GPL-2.0-only
#include "random.h"
#include "spread.h"

/* Binary places of rates and shares, of counts, and of squares of counts */
#define RATIO_SHIFT 28
#define COUNT_SHIFT CUSTOM_PMU_SKETCH_SHIFT
#define TERM_SHIFT (2 * COUNT_SHIFT)

#define ONE BIT_ULL(RATIO_SHIFT)

/* Results stop here, so that a few can be added. */
#define LIMIT BIT_ULL(60)

#define SLICES_PER_BLOCK 32

/* How far @low may rise, so that its sum over threads and days cannot wrap. */
#define LOW_AT_FIRST BIT_ULL(36)
#define LOW_PER_SLICE BIT_ULL(24)

static u64 smaller(u64 a, u64 b)
{
	return a < b ? a : b;
}

static u64 distance(u64 a, u64 b)
{
	return a > b ? a - b : b - a;
}

/* This and product() round to the nearest, or rare events would drift. */
static u64 ratio(u64 a, u64 b)
{
	while (a >= LIMIT >> RATIO_SHIFT) {
		a /= 2;
		b /= 2;
	}
	return ((a << RATIO_SHIFT) + b / 2) / (b ? b : 1);
}

static u64 product(u64 a, u64 b, unsigned int shift)
{
	unsigned __int128 exact =
		((unsigned __int128)a * b + (1ULL << shift) / 2) >> shift;

	return exact < LIMIT ? exact : LIMIT;
}

static u64 part(u64 value, u64 share)
{
	return product(value, share, RATIO_SHIFT);
}

static u64 events_in(u64 time, u64 rate)
{
	return product(time, rate, RATIO_SHIFT - COUNT_SHIFT);
}

static u64 square(u64 count)
{
	return product(count, count, 0);
}

/* A group's members end their slices at the same @now, and so draw alike. */
static void sketch(struct cpmu_spread *spread, u64 root, bool rose, u64 now)
{
	struct cpmu_random random = { now };
	u32 draw;

	if (!__atomic_load_n(&spread->sketched, __ATOMIC_RELAXED))
		return;
	/* One step alone is linear in the time, and would beat with the slices. */
	cpmu_random_below(&random, 1);
	random.state ^= random.state >> 32;
	draw = cpmu_random_below(&random, 2 * CUSTOM_PMU_SKETCH_SUMS);
	spread->sums[draw / 2] += draw % 2 == rose ? root : -root;
}

/*
 * A thread's first turn is an independent draw, so how far its rate lies from
 * the mean of all threads counts in full.
 */
static u64 first_term(struct cpmu_spread *spread, struct cpmu_family *family,
		      u64 count, u64 time, u64 rate, u64 now)
{
	u64 all_count = __atomic_load_n(&family->count, __ATOMIC_RELAXED) +
			count;
	u64 all_time = __atomic_load_n(&family->time, __ATOMIC_RELAXED) + time;
	u64 mean = ratio(all_count, all_time);
	u64 root = events_in(time, distance(rate, mean));

	/* A slice that is lost in a race hardly moves the mean. */
	__atomic_store_n(&family->count, all_count, __ATOMIC_RELAXED);
	__atomic_store_n(&family->time, all_time, __ATOMIC_RELAXED);
	sketch(spread, root, rate > mean, now);
	return square(root);
}

/*
 * Scaling takes turns to be evenly spread. This is how far it differs, over
 * @stretch, from filling each gap at the rate of its neighbours.
 */
static u64 imbalance_of(const struct cpmu_stretch *stretch,
			const struct cpmu_stretch *all)
{
	u64 rate = ratio(all->seen >> COUNT_SHIFT, all->on);
	u64 share = ratio(all->on, all->on + all->off);
	u64 scaled = part(stretch->seen, ONE - share) +
		     part(events_in(stretch->off, rate), share);
	u64 filled = part(stretch->missed, share) +
		     part(events_in(stretch->on, rate), ONE - share);

	if (!all->off)
		return 0;
	return part(square(distance(scaled, filled)),
		    ratio(all->on + all->off, all->off));
}

static u64 block_term(struct cpmu_spread *spread)
{
	struct cpmu_stretch *block = &spread->block, *past = &spread->past;
	u64 term, least;

	past->seen += block->seen;
	past->on += block->on;
	past->missed += block->missed;
	past->off += block->off;
	term = imbalance_of(block, past);
	*block = (struct cpmu_stretch){};

	/*
	 * If the share has changed for good, the blocks all err the same way. A
	 * third of a square is enough: the margin is twice the root.
	 */
	least = imbalance_of(past, past) / 3;
	if (least > spread->imbalance + term)
		term = least - spread->imbalance;
	spread->imbalance = smaller(spread->imbalance + term, LIMIT);
	return term;
}

/*
 * Turns are a systematic sample of the run, so the steps in the rate from one to
 * the next show its error. A lasting step leaves only its time in doubt. A step
 * that is taken back was a burst, and as many of those fall in the gaps.
 */
static u64 later_term(struct cpmu_spread *spread, u64 time, u64 rate, u64 gap,
		      u64 now)
{
	u64 step = events_in((spread->last.time + time) / 2,
			     distance(rate, spread->last.rate));
	bool rose = rate > spread->last.rate;
	u64 term = square(step) / 8, burst = 0;

	if (rose != spread->last.rose) {
		burst = smaller(step, spread->last.step);
		term += square(burst) / 4 * 3;
	}
	/* This is the term's root, or up to a quarter more. */
	sketch(spread, (6 * step + 9 * burst) / 16, rose, now);
	spread->last.step = step;
	spread->last.rose = rose;
	spread->block.missed += events_in(gap, (spread->last.rate + rate) / 2);
	return term;
}

static void add_term(struct cpmu_spread *spread, u64 term)
{
	const unsigned int high_shift = CUSTOM_PMU_SPREAD_SHIFT + TERM_SHIFT;
	u64 room = LOW_AT_FIRST + spread->slices * LOW_PER_SLICE - spread->low;
	u64 carry = spread->carry + term, low;

	spread->high += carry >> high_shift;
	carry &= (1ULL << high_shift) - 1;
	low = smaller(carry >> TERM_SHIFT, room);
	spread->low += low;
	spread->carry = carry - (low << TERM_SHIFT);
}

void cpmu_spread_add(struct cpmu_spread *spread, u64 count, u64 time, u64 now,
		     struct cpmu_family *family)
{
	u64 gap = cpmu_spread_gap(spread, time, now);
	u64 rate, term;

	if (!time)
		return;
	rate = ratio(count, time);
	spread->block.seen += count << COUNT_SHIFT;
	spread->block.on += time;
	spread->block.off += gap;
	if (likely(spread->slices)) {
		term = later_term(spread, time, rate, gap, now);
	} else {
		term = first_term(spread, family, count, time, rate, now);
		spread->block.missed = events_in(gap, rate);
	}
	spread->slices++;
	spread->summary++;
	if (spread->slices % SLICES_PER_BLOCK == 0)
		term += block_term(spread);
	add_term(spread, term);

	spread->last.time = time;
	spread->last.end = now;
	spread->last.rate = rate;
	spread->last.blind = 0;
}

void cpmu_spread_end_block(struct cpmu_spread *spread)
{
	add_term(spread, block_term(spread));
}

void cpmu_spread_add_blind(struct cpmu_spread *spread, u64 gap)
{
	u64 units = (gap + CUSTOM_PMU_BLIND_NS / 2) / CUSTOM_PMU_BLIND_NS;

	if (units <= spread->last.blind)
		return;
	spread->summary += (units - spread->last.blind)
			   << CUSTOM_PMU_BLIND_SHIFT;
	spread->last.blind = units;
}
