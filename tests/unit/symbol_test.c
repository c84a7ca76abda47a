// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/function/symbol.c tools/cpmu/util.c tools/cpmu/text.c
// with: -ljson-c -lelf
/* Finding functions in files that the host's compiler makes for the test. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cpmu/function/symbol.h"
#include "tools/cpmu/util.h"

/* Each function is the text of its mark, so an offset is easy to check. */
static const char script[] =
	"set -e\n"
	"f() { echo \".text; .type $1, %${3:-function}; $1: .ascii \\\"$2\\\"\"; }\n"
	"g() { echo \".globl $1\"; f \"$@\"; }\n"
	"{ g main MAIN; g shared SHARED; f hidden HIDDEN; f twin FIRST\n"
	"  f cloned.isra.0 CLONE; f shared.cold COLD; g _setjmp TWICE\n"
	"  g chooser CHOOSER gnu_indirect_function\n"
	"  g old OLD; g new NEW; g retired RETIRED\n"
	"  echo '.data; .globl datum; .type datum, %object; datum: .quad puts'\n"
	"} >a.s\n"
	"f twin SECOND >b.s\n"
	"echo '.symver old, versioned@V1; .symver new, versioned@@V2' >c.s\n"
	"echo '.symver retired, legacy@V1' >>c.s\n"
	"cat a.s >>c.s\n"
	"echo 'V1 {}; V2 {} V1;' >versions\n"
	"echo '.section .go.buildinfo, \"a\"; .ascii \"Go\"' >go.s\n"
	"cc='cc -z noexecstack'\n"
	"$cc -pie -o pie a.s b.s\n"
	"$cc -no-pie -o fixed a.s b.s\n"
	"$cc -shared -o library c.s -Wl,--version-script,versions\n"
	"$cc -o go a.s go.s\n"
	"$cc -c -o object a.s\n"
	"strip -o stripped pie\n"
	"strip library go\n"
	"objcopy --only-keep-debug pie debug\n"
	"echo '#!/bin/sh' >script\n"
	": >empty\n"
	"mkfifo fifo\n";

static char directory[] = "/tmp/symbol_test.XXXXXX";

static int make_files(void **state)
{
	return !mkdtemp(directory) || chdir(directory) || system(script);
}

static int remove_files(void **state)
{
	char *command = formatted("rm -r %s", directory);
	int status = system(command);

	free(command);
	return status;
}

static char *load(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	struct stat status;
	char *bytes;

	assert_int_equal(fstat(fd, &status), 0);
	*size = status.st_size;
	bytes = zeroed(*size, 1);
	assert_int_equal(read(fd, bytes, *size), *size);
	close(fd);
	return bytes;
}

static void store(const char *path, const char *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	assert_int_equal(write(fd, bytes, size), size);
	assert_int_equal(ftruncate(fd, size), 0);
	close(fd);
}

static struct symbol expect_code(const char *path, const char *name,
				 const char *mark)
{
	struct symbol symbol;
	size_t size;
	char *bytes = load(path, &size);

	if (symbol_find(&symbol, path, name, false))
		fail_msg("%s", symbol.problem);
	assert_in_range(symbol.offset, 0, size - strlen(mark));
	assert_memory_equal(bytes + symbol.offset, mark, strlen(mark));
	free(bytes);
	return symbol;
}

static struct symbol expect_problem(const char *path, const char *name,
				    enum symbol_status status,
				    const char *words)
{
	struct symbol symbol;

	assert_int_equal(symbol_find(&symbol, path, name, false), status);
	if (!strstr(symbol.problem, words) || !strstr(symbol.problem, path))
		fail_msg("'%s' lacks '%s' or the file", symbol.problem, words);
	return symbol;
}

static void finds_functions_in_programs(void **state)
{
	assert_false(expect_code("pie", "shared", "SHARED").in_library);
	assert_false(expect_code("fixed", "shared", "SHARED").in_library);
	expect_code("pie", "hidden", "HIDDEN");
	expect_code("fixed", "hidden", "HIDDEN");
	expect_code("pie", "cloned.isra.0", "CLONE");
}

static void finds_exports_of_a_stripped_library(void **state)
{
	assert_true(expect_code("library", "shared", "SHARED").in_library);
	expect_problem("library", "hidden", SYMBOL_STRIPPED, "stripped");
}

static void prefers_the_default_version(void **state)
{
	expect_code("library", "versioned", "NEW");
	expect_code("library", "legacy", "RETIRED");
}

static void can_keep_to_exports(void **state)
{
	struct symbol symbol;

	assert_int_equal(symbol_find(&symbol, "library", "shared", true),
			 SYMBOL_FOUND);
	assert_int_not_equal(symbol_find(&symbol, "pie", "hidden", true),
			     SYMBOL_FOUND);
}

static void says_why_a_name_is_absent(void **state)
{
	expect_problem("pie", "share", SYMBOL_MISSING, "no function 'share'");
	expect_problem("pie", "cloned", SYMBOL_MISSING, "'cloned.isra.0'");
	expect_problem("pie", "datum", SYMBOL_NOT_FUNCTION, "not a function");
	expect_problem("pie", "puts", SYMBOL_IMPORTED, "from a library");
	expect_problem("stripped", "shared", SYMBOL_STRIPPED, "stripped");
}

static void offers_a_choice_between_namesakes(void **state)
{
	struct symbol symbol = expect_problem("pie", "twin", SYMBOL_AMBIGUOUS,
					      "ambiguous");
	char *choices = strstr(symbol.problem, "twin@");

	expect_code("pie", strsep(&choices, " "), "FIRST");
	expect_code("pie", choices, "SECOND");
	expect_problem("pie", "twin@0x1", SYMBOL_MISSING, "at 0x1");
}

static void refuses_an_ifunc(void **state)
{
	expect_problem("pie", "chooser", SYMBOL_IFUNC, "IFUNC");
	expect_problem("library", "chooser", SYMBOL_IFUNC, "IFUNC");
}

static void refuses_what_a_return_probe_would_crash(void **state)
{
	expect_problem("go", "main", SYMBOL_GO, "Go program");
	expect_problem("pie", "_start", SYMBOL_UNSAFE, "not called");
	expect_problem("pie", "shared.cold", SYMBOL_UNSAFE, "not called");
	expect_problem("pie", "_setjmp", SYMBOL_UNSAFE, "return twice");
}

static void refuses_other_kinds_of_file(void **state)
{
	size_t size;
	char *bytes = load("pie", &size);

	((Elf64_Ehdr *)bytes)->e_machine = EM_RISCV;
	store("foreign", bytes, size);
	free(bytes);

	expect_problem("foreign", "main", SYMBOL_FOREIGN, "this machine");
	expect_problem("object", "main", SYMBOL_FOREIGN, "program or library");
	expect_problem("debug", "main", SYMBOL_DAMAGED, "debugging data");
	expect_problem("absent", "main", SYMBOL_UNREADABLE, "No such file");
	expect_problem("script", "main", SYMBOL_NOT_ELF, "not an ELF");
	expect_problem("empty", "main", SYMBOL_NOT_ELF, "not an ELF");
	expect_problem("fifo", "main", SYMBOL_NOT_ELF, "not an ELF");
	expect_problem("/", "main", SYMBOL_NOT_ELF, "not an ELF");
}

static void knows_the_loader(void **state)
{
	char *loader = symbol_loader("pie");

	assert_non_null(loader);
	assert_int_equal(access(loader, X_OK), 0);
	free(loader);
	assert_null(symbol_loader("library"));
	assert_null(symbol_loader("script"));
	assert_null(symbol_loader("absent"));
}

static void calls_a_truncated_file_damaged(void **state)
{
	size_t size;
	char *bytes = load("pie", &size);

	for (size_t length = SELFMAG; length < size; length += 13) {
		store("cut", bytes, length);
		expect_problem("cut", "shared", SYMBOL_DAMAGED, "damaged");
		free(symbol_loader("cut"));
	}
	free(bytes);
}

/* Most of a small file is padding: the tables are at its two ends. */
static void corrupt(char *bytes, size_t size, unsigned int *seed)
{
	for (int flips = 1 + rand_r(seed) % 8; flips; flips--) {
		size_t at = rand_r(seed) % (64 << rand_r(seed) % 7);

		bytes[rand_r(seed) % 2 ? at : size - 1 - at] =
			rand_r(seed) % 3 ? rand_r(seed) : 0xff;
	}
}

static void survives_random_damage(void **state)
{
	unsigned int seed = 1, found = 0, damaged = 0;

	for (int round = 0; round < 4000; round++) {
		enum symbol_status status;
		struct symbol symbol;
		size_t size;
		char *bytes = load(round % 2 ? "pie" : "library", &size);

		corrupt(bytes, size, &seed);
		store("hurt", bytes, size);
		status = symbol_find(&symbol, "hurt", "shared", false);
		if (status == SYMBOL_FOUND)
			assert_in_range(symbol.offset, 0, size - 1);
		else
			assert_non_null(strstr(symbol.problem, "hurt"));
		found += status == SYMBOL_FOUND;
		damaged += status == SYMBOL_DAMAGED;
		free(symbol_loader("hurt"));
		free(bytes);
	}
	assert_true(found > 100 && damaged > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_functions_in_programs),
		cmocka_unit_test(finds_exports_of_a_stripped_library),
		cmocka_unit_test(prefers_the_default_version),
		cmocka_unit_test(can_keep_to_exports),
		cmocka_unit_test(says_why_a_name_is_absent),
		cmocka_unit_test(offers_a_choice_between_namesakes),
		cmocka_unit_test(refuses_an_ifunc),
		cmocka_unit_test(refuses_what_a_return_probe_would_crash),
		cmocka_unit_test(refuses_other_kinds_of_file),
		cmocka_unit_test(knows_the_loader),
		cmocka_unit_test(calls_a_truncated_file_damaged),
		cmocka_unit_test(survives_random_damage),
	};

	return cmocka_run_group_tests(tests, make_files, remove_files);
}
