// SPDX-License-Identifier: GPL-2.0-only
#include "phrase.h"

#include <math.h>
#include <stdlib.h>

/* Sides are about equal if the shorter is at least this share of the longer. */
#define EVEN_SIDES 0.8

/* So that the error of a division is not rounded up to a whole step */
#define SLACK 1e-6

const char *vphrase(const char *format, va_list arguments)
{
	char *text = vformatted(format, arguments);
	const char *lasting = interned(text);

	free(text);
	return lasting;
}

const char *phrase(const char *format, ...)
{
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = vphrase(format, arguments);
	va_end(arguments);
	return text;
}

const char *phrase_join(const char *first, const char *second)
{
	if (first && second)
		return phrase("%s; %s", first, second);
	return first ? first : second;
}

static const char *phrase_region(const struct report_scope *scope)
{
	const char *name = scope->thread ? phrase("%s in %s-%d", scope->region,
						  scope->comm, scope->thread) :
					   scope->region;

	return scope->exclusive ? phrase("%s (exclusive)", name) : name;
}

const char *phrase_scope(const struct report_scope *scope)
{
	if (scope->region)
		return phrase_region(scope);
	if (scope->has_cpu)
		return phrase("CPU%d%s%s", scope->cpu, scope->cgroup ? " " : "",
			      scope->cgroup ?: "");
	if (scope->place)
		return phrase("%s (%zu CPU%s)%s%s", scope->place,
			      scope->nr_cpus, scope->nr_cpus > 1 ? "s" : "",
			      scope->cgroup ? " " : "", scope->cgroup ?: "");
	if (scope->thread)
		return phrase("%s-%d%s%s", scope->comm, scope->thread,
			      scope->function ? " " : "",
			      scope->function ?: "");
	return scope->cgroup ?: scope->function;
}

static double rounded_up(double number, double step)
{
	return fabs(ceil(number / step - SLACK)) * step;
}

static const char *percent(double share)
{
	static const double steps[] = { 1, 0.1, 0.01 };
	int decimals = (share < 0.1) + (share < 0.01);

	return phrase("%.*f%%", decimals,
		      rounded_up(100 * share, steps[decimals]));
}

const char *phrase_interval(double value, double low, double high)
{
	const char *below, *above;

	/* A metric that is a difference can be 0 or less. */
	if (low < 0)
		return phrase("from %.3g to %.3g", low, high);
	if (high <= 0)
		return "none seen";
	if (value <= 0)
		return phrase("up to %.3g",
			      rounded_up(high,
					 pow(10, floor(log10(high)) - 2)));

	below = percent((value - low) / value);
	above = percent((high - value) / value);
	if (below != above &&
	    fmin(value - low, high - value) <
		    EVEN_SIDES * fmax(value - low, high - value))
		return phrase("-%s +%s", below, above);
	return phrase("± %s", value - low > high - value ? below : above);
}

const char *phrase_outliers(const struct report_spread *spread)
{
	double share = (double)spread->farthest;
	const char *run;

	if (!spread->outliers)
		return NULL;
	run = phrase("run %u", spread->farthest_run);
	if (isfinite(share))
		run = phrase("%s, %c%s", run, share < 0 ? '-' : '+',
			     percent(fabs(share)));
	if (spread->outliers == 1)
		return phrase("1 outlier: %s", run);
	return phrase("%u outliers, the farthest %s", spread->outliers, run);
}

static const char *variation(const struct report_spread *spread, double median)
{
	if (spread->runs < 2)
		return NULL;
	if (spread->min == spread->max)
		return "the same in all runs";
	if (spread->deviation == 0 || median == 0)
		return "the same in most runs";
	return phrase("%sruns vary by %s", spread->outliers ? "most " : "",
		      percent((double)spread->deviation / median));
}

const char *phrase_spread(const struct report_spread *spread, double median,
			  unsigned int runs)
{
	const char *text = phrase_join(variation(spread, median),
				       phrase_outliers(spread));

	if (spread->runs < runs)
		return phrase_join(text, phrase("counted in only %u of %u runs",
						spread->runs, runs));
	return text;
}

const char *phrase_passes(const struct report_passes *passes)
{
	if (passes->count < 2)
		return NULL;
	if (!passes->compared)
		return phrase("passes were not compared: %s", passes->reason);
	return phrase_join(passes->most == passes->fewest ?
				   phrase("passes are the same in %s",
					  passes->yardstick) :
				   phrase("passes differ by %s in %s",
					  percent(report_difference(passes)),
					  passes->yardstick),
			   passes->reason);
}
