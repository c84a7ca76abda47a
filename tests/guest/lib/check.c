// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "guest.h"

#define MAX_TESTS 64

static struct test {
	const char *name;
	void (*run)(void);
} tests[MAX_TESTS];
static int nr_tests;

/* Under main() below, all processes of a case share one. */
static struct outcome {
	bool checked, failed;
	char skipped[128];
} own_outcome, *outcome = &own_outcome;

static char attempt[128];

void add_test(const char *name, void (*run)(void))
{
	if (nr_tests == MAX_TESTS)
		fail("more than %d cases in one program", MAX_TESTS);
	tests[nr_tests++] = (struct test){ name, run };
}

void note(const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dprintf(STDOUT_FILENO, "# %s\n", text);
}

void trying(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(attempt, sizeof(attempt), format, args);
	va_end(args);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	char text[384];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	note("%s:%d: %s%s%s", basename(file), line, attempt,
	     *attempt ? ": " : "", text);
	outcome->failed = true;
	_exit(EXIT_FAILURE);
}

void skip(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(outcome->skipped, sizeof(outcome->skipped), format, args);
	va_end(args);
	_exit(EXIT_SUCCESS);
}

void count_check(void)
{
	outcome->checked = true;
}

void check_range_at(const char *file, int line, const char *what, int64_t value,
		    int64_t low, int64_t high)
{
	if (value < low || value > high)
		fail_at(file, line,
			"%s is %" PRId64 ", not from %" PRId64 " to %" PRId64,
			what, value, low, high);
	count_check();
}

void check_near_at(const char *file, int line, const char *what, int64_t value,
		   int64_t expected, int64_t margin)
{
	if (!margin && value != expected)
		fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, what,
			value, expected);
	check_range_at(file, line, what, value, expected - margin,
		       expected + margin);
}

void check_str_at(const char *file, int line, const char *what,
		  const char *text, const char *expected)
{
	if (strcmp(text, expected) != 0)
		fail_at(file, line, "%s is '%s', not '%s'", what, text,
			expected);
	count_check();
}

long must_at(const char *file, int line, const char *what, long result)
{
	if (result < 0)
		fail_at(file, line, "%s: %s", what, strerror(errno));
	return result;
}

static void run_in_child(const struct test *test)
{
	pid_t child = must(fork());
	int status;

	if (!child) {
		setpgid(0, 0);
		test->run();
		exit(EXIT_SUCCESS);
	}
	must(waitpid(child, &status, 0));
	if (WIFSIGNALED(status))
		note("killed by %s", strsignal(WTERMSIG(status)));
	if (status)
		outcome->failed = true;

	/* Children that the case left behind would keep its events open. */
	kill(-child, SIGKILL);
	while (wait(NULL) > 0)
		;
}

/* Returns whether the case ran. */
static bool run_test(int number, const struct test *test)
{
	*outcome = (struct outcome){};
	run_in_child(test);
	undo_tweaks();

	if (!outcome->failed && !outcome->checked && !*outcome->skipped) {
		note("nothing was checked");
		outcome->failed = true;
	}
	if (outcome->failed || !*outcome->skipped) {
		printf("%sok %d - %s\n", outcome->failed ? "not " : "", number,
		       test->name);
		return true;
	}
	printf("ok %d - %s # SKIP %s\n", number, test->name, outcome->skipped);
	return false;
}

static const struct test *find_test(const char *name)
{
	for (int i = 0; i < nr_tests; i++)
		if (!strcmp(tests[i].name, name))
			return &tests[i];
	fail("no case is named '%s'", name);
}

/* Weak, so that a workload can use the library and have its own. */
__attribute__((weak)) int main(int argc, char **argv)
{
	int planned = argc > 1 ? argc - 1 : nr_tests;
	bool ran = false, failed = false;

	setlinebuf(stdout);
	outcome = shared_memory(sizeof(*outcome));
	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	record_tweaks();

	printf("1..%d\n", planned);
	for (int i = 1; i <= planned; i++) {
		ran |= run_test(i,
				argc > 1 ? find_test(argv[i]) : &tests[i - 1]);
		failed |= outcome->failed;
	}
	if (!ran)
		note("every case was skipped");
	return ran && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
