// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/function/symbol.c tools/cpmu/function/image.c
// with: tools/cpmu/function/name.c tools/cpmu/function/extent.c
// with: tools/cpmu/function/body.c tools/cpmu/function/flow.c
// with: tools/cpmu/function/decode_amd64.c tools/cpmu/function/decode_arm64.c
// with: tools/cpmu/function/objects.c tools/cpmu/util.c tools/cpmu/text.c
// with: tools/lib/word.c -ljson-c -lelf -lZydis -liberty
/* Finding functions, and their returns, in files that are made for the test. */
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

#include "tools/cpmu/function/flow.h"
#include "tools/cpmu/function/name.h"
#include "tools/cpmu/function/symbol.h"
#include "tools/cpmu/util.h"

/* Each function is the text of its mark, so an offset is easy to check. */
static const char script[] =
	"set -e\n"
	"f() { echo \".text; .type $1, %${3:-function}; $1: .ascii \\\"$2\\\"\"; }\n"
	"g() { echo \".globl $1\"; f \"$@\"; }\n"
	"{ g main MAIN; g shared SHARED; f hidden HIDDEN; f twin FIRST\n"
	"  f cloned.isra.0 CLONE; f shared.cold COLD; f main.Go GO\n"
	"  f _ZN2ns1fEi INT; f _ZN2ns1fEd DOUBLE; f _ZN2ns1gIilEEvv TEMPLATE\n"
	"  f _ZN2ns1hEv WHOLE; f _ZN2ns1hEv.cold PART\n"
	"  f _ZN3app3run17h0123456789abcdefE LEGACY; f _RNvCs1_3app4stop V0\n"
	"  g chooser CHOOSER gnu_indirect_function\n"
	"  g old OLD; g new NEW; g retired RETIRED\n"
	"  echo '.data; .globl datum; .type datum, %object; datum: .quad puts'\n"
	"} >a.s\n"
	"f twin SECOND >b.s\n"
	"echo '.symver old, versioned@V1; .symver new, versioned@@V2' >c.s\n"
	"echo '.symver retired, legacy@V1' >>c.s\n"
	"cat a.s >>c.s\n"
	"echo 'V1 {}; V2 {} V1;' >versions\n"
	"cc='cc -z noexecstack'\n"
	"$cc -pie -o pie a.s b.s\n"
	"$cc -no-pie -o fixed a.s b.s\n"
	"$cc -shared -o library c.s -Wl,--version-script,versions\n"
	"flows=$TOP/tests/unit/flows\n"
	"$cc -shared -nostdlib -I$flows -o amd64 $flows/amd64.s\n"
	"aarch64-linux-gnu-gcc -shared -nostdlib -I$flows -o arm64 $flows/arm64.s\n"
	"$cc -c -o object a.s\n"
	"strip -o stripped pie\n"
	"strip library\n"
	"objcopy --only-keep-debug pie debug\n"
	"echo '#!/bin/sh' >script\n"
	": >empty\n"
	"mkfifo fifo\n";

static char directory[] = "/tmp/symbol_test.XXXXXX";

static int make_files(void **state)
{
	char top[PATH_MAX];

	return !getcwd(top, sizeof(top)) || setenv("TOP", top, 1) ||
	       !mkdtemp(directory) || chdir(directory) || system(script);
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

static struct image *open_image(const char *path)
{
	return image_open(open(path, O_RDONLY | O_NONBLOCK), path,
			  strcmp(path, "arm64") ? EM_X86_64 : EM_AARCH64);
}

static enum symbol_status find(struct symbol *symbol, const char *path,
			       const char *name, enum symbol_scope scope)
{
	struct image *image = open_image(path);
	enum symbol_status status = symbol_find(symbol, image, name, scope);

	image_close(image);
	return status;
}

static char *loader_of(const char *path)
{
	struct image *image = open_image(path);
	char *loader = image_loader(image);

	image_close(image);
	return loader;
}

/* Closes @image, and returns whether it was a library. */
static bool expect_mark(struct image *image, const char *name, const char *mark)
{
	bool is_library = image_is_library(image);
	struct symbol symbol;
	uint64_t offset;

	if (symbol_find(&symbol, image, name, SYMBOL_ANY))
		fail_msg("%s", symbol.problem);
	assert_true(image_code_offset(image, symbol.address, 1, &offset));
	assert_memory_equal(image_bytes(image, offset, strlen(mark)), mark,
			    strlen(mark));
	image_close(image);
	return is_library;
}

static bool expect_code(const char *path, const char *name, const char *mark)
{
	return expect_mark(open_image(path), name, mark);
}

static struct symbol expect_problem(const char *path, const char *name,
				    enum symbol_status status,
				    const char *words)
{
	struct symbol symbol;

	assert_int_equal(find(&symbol, path, name, SYMBOL_ANY), status);
	if (!strstr(symbol.problem, words) || !strstr(symbol.problem, path))
		fail_msg("'%s' lacks '%s' or the file", symbol.problem, words);
	return symbol;
}

static void finds_functions_in_programs(void **state)
{
	assert_false(expect_code("pie", "shared", "SHARED"));
	assert_false(expect_code("fixed", "shared", "SHARED"));
	expect_code("pie", "hidden", "HIDDEN");
	expect_code("fixed", "hidden", "HIDDEN");
	expect_code("pie", "cloned.isra.0", "CLONE");
}

static void finds_exports_of_a_stripped_library(void **state)
{
	assert_true(expect_code("library", "shared", "SHARED"));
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

	assert_int_equal(find(&symbol, "library", "shared", SYMBOL_EXPORTED),
			 SYMBOL_FOUND);
	assert_int_not_equal(find(&symbol, "pie", "hidden", SYMBOL_EXPORTED),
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

	expect_code("pie", strsep(&choices, "'"), "FIRST");
	strsep(&choices, "'");
	expect_code("pie", strsep(&choices, "'"), "SECOND");
	expect_problem("pie", "twin@0x1", SYMBOL_MISSING, "at 0x1");
}

static void takes_names_as_perf_prints_them(void **state)
{
	expect_code("pie", "ns::h", "WHOLE");
	expect_code("pie", "_ZN2ns1hEv", "WHOLE");
	expect_code("pie", "ns::f(double)", "DOUBLE");
	expect_code("pie", "ns::g<int, long>", "TEMPLATE");
	expect_code("pie", "ns::g<int,long>", "TEMPLATE");
	expect_code("pie", "app::run", "LEGACY");
	expect_code("pie", "app::stop", "V0");
	expect_code("pie", "main.Go", "GO");
	expect_problem("pie", "shared.cold", SYMBOL_NOT_FUNCTION, "a part");
}

static void lists_candidates(void **state)
{
	expect_problem("pie", "ns::f", SYMBOL_AMBIGUOUS,
		       "'ns::f(int)', 'ns::f(double)'");
	expect_problem("pie", "ns::g", SYMBOL_MISSING, ": 'ns::g<int, long>'");
	expect_problem("pie", "ns::f(const char*)", SYMBOL_MISSING,
		       ": 'ns::f(int)', 'ns::f(double)'");
	expect_problem("pie", "ns::f(duble)", SYMBOL_MISSING,
		       ": 'ns::f(double)'");
	expect_problem("pie", "run", SYMBOL_MISSING, ": 'app::run'");
	expect_problem("pie", "HIDDEN", SYMBOL_MISSING, ": 'hidden'");
	expect_problem("pie", "mian", SYMBOL_MISSING, ": 'main'");
	expect_problem("library", "shard", SYMBOL_STRIPPED, ": 'shared'");
}

static void tells_the_file_from_the_name(void **state)
{
	char qualified[] = "libc:a::b[abi:cxx11]",
	     go[] = "type:.eq.net/url.URL";

	assert_ptr_equal(name_file_colon(qualified), qualified + 4);
	assert_null(name_file_colon(qualified + 5));
	assert_null(name_file_colon(go));
}

static void takes_symbols_only_from_the_same_build(void **state)
{
	struct image *image = open_image("stripped");

	image_offer_debug(image, open_image("fixed"));
	assert_null(image->debug);
	image_offer_debug(image, open_image("debug"));
	expect_mark(image, "hidden", "HIDDEN");
}

struct labelling {
	const struct point *point;
	const char *label;
};

static void find_label(const struct image_symbol *symbol, void *context)
{
	struct labelling *labelling = context;

	if (symbol->entry.st_value == labelling->point->address &&
	    *symbol->name && *symbol->name != '$' &&
	    (!labelling->label || !strncmp(symbol->name, "at_", 3)))
		labelling->label = symbol->name;
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The points as a sorted list of "ROLE:LABEL", or the problem. To be freed. */
static char *trace(struct image *image, const struct symbol *symbol)
{
	static const char *const roles[] = { "entry", "return",	 "escape",
					     "loop",  "reenter", "not-taken" };
	struct objects objects = { &image, 1, 0, true };
	char **words = NULL, *text = NULL;
	struct flow flow;
	size_t count = 0;

	if (!flow_trace(&flow, &objects, image, symbol->address,
			symbol->is_ifunc))
		text = formatted("%s", flow.problem);
	for (size_t i = 0; !text && i < flow.nr_points; i++) {
		struct labelling found = { .point = &flow.points[i] };

		image_each_symbol(image, image->symtab, find_label, &found);
		append_text(&words, &count,
			    formatted("%s:%s", roles[found.point->role],
				      found.label ?: "?"));
	}
	if (count)
		qsort(words, count, sizeof(*words), compare_words);
	for (size_t i = 0; i < count; i++) {
		append_item(&text, words[i]);
		free(words[i]);
	}
	free(words);
	flow_free(&flow);
	return text;
}

/* A refusal need only begin with @expected. */
static void expect_flow(const char *path, const char *name,
			const char *expected)
{
	struct image *image = open_image(path);
	struct symbol symbol;
	char *found;

	assert_int_equal(symbol_find(&symbol, image, name, SYMBOL_ANY), 0);
	found = trace(image, &symbol);
	if (!strchr(expected, ':') && strlen(found) > strlen(expected))
		found[strlen(expected)] = '\0';
	if (strcmp(found, expected) != 0)
		fail_msg("%s of %s: %s", name, path, found);
	free(found);
	image_close(image);
}

static void finds_where_calls_end(void **state)
{
	static const char *const flows[][2] = {
		{ "leaf", "entry:leaf,return:at_leaf" },
		{ "tail", "entry:tail,return:at_leaf,return:at_tail" },
		{ "imports", "entry:imports,return:at_exported" },
		{ "pointer", "entry:pointer,escape:at_pointer" },
		{ "interpreter", "entry:interpreter,return:at_case" },
		{ "catcher", "entry:catcher,return:at_catch,return:at_try" },
		{ "fatal", "entry:fatal" },
		{ "loop",
		  "entry:loop,loop:at_again,not-taken:at_done,return:at_done" },
		{ "ping", "entry:ping,reenter:at_back" },
		{ "awkward", "entry:at_easy,return:at_awkward" },
		{ "with_data", "entry:with_data,return:at_code" },
		{ "chooser",
		  "entry:leaf,entry:pointer,escape:at_pointer,return:at_leaf" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
		expect_flow("amd64", flows[i][0], flows[i][1]);
		expect_flow("arm64", flows[i][0], flows[i][1]);
	}
}

static void finds_cases_in_other_parts(void **state)
{
	expect_flow(
		"amd64", "split",
		"entry:split,return:at_leaf,return:at_likely,return:at_unlikely");
	expect_flow("amd64", "shy", "entry:shy,return:at_shy");
}

static void refuses_what_a_probe_could_harm_or_miss(void **state)
{
	expect_flow("amd64", "overlapping", "code cannot be told from data");
	expect_flow("amd64", "garbled", "code cannot be told from data");
	expect_flow("amd64", "locking", "entry:locking,return:at_locked");
	expect_flow("amd64", "asks_loader", "it is an IFUNC");
	expect_flow("arm64", "signed", "the kernel cannot probe");
	expect_flow("arm64", "patched", "entry:patched,return:at_patched");
}

static void refuses_other_kinds_of_file(void **state)
{
	size_t size;
	char *bytes = load("pie", &size);

	((Elf64_Ehdr *)bytes)->e_machine = EM_RISCV;
	store("foreign", bytes, size);
	free(bytes);

	expect_problem("foreign", "main", SYMBOL_BAD_FILE, "this machine");
	expect_problem("object", "main", SYMBOL_BAD_FILE, "program or library");
	expect_problem("debug", "main", SYMBOL_BAD_FILE, "debugging data");
	expect_problem("script", "main", SYMBOL_BAD_FILE, "not an ELF");
	expect_problem("empty", "main", SYMBOL_BAD_FILE, "not an ELF");
	expect_problem("fifo", "main", SYMBOL_BAD_FILE, "not an ELF");
	expect_problem("/", "main", SYMBOL_BAD_FILE, "not an ELF");
}

static void knows_the_loader(void **state)
{
	char *loader = loader_of("pie");

	assert_non_null(loader);
	assert_int_equal(access(loader, X_OK), 0);
	free(loader);
	assert_null(loader_of("library"));
	assert_null(loader_of("script"));
}

static void calls_a_truncated_file_damaged(void **state)
{
	size_t size;
	char *bytes = load("pie", &size);

	for (size_t length = SELFMAG; length < size; length += 13) {
		store("cut", bytes, length);
		expect_problem("cut", "shared", SYMBOL_BAD_FILE, "damaged");
		free(loader_of("cut"));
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
		char *bytes = load(round % 2 ? "pie" : "amd64", &size);
		struct image *image;

		corrupt(bytes, size, &seed);
		store("hurt", bytes, size);
		image = open_image("hurt");
		status = symbol_find(&symbol, image,
				     round % 2 ? "shared" : "imports",
				     SYMBOL_ANY);
		if (status == SYMBOL_FOUND)
			free(trace(image, &symbol));
		else
			assert_non_null(strstr(symbol.problem, "hurt"));
		found += status == SYMBOL_FOUND;
		damaged += status == SYMBOL_BAD_FILE;
		free(image_loader(image));
		free(image_debug_path(image));
		image_close(image);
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
		cmocka_unit_test(takes_names_as_perf_prints_them),
		cmocka_unit_test(lists_candidates),
		cmocka_unit_test(tells_the_file_from_the_name),
		cmocka_unit_test(takes_symbols_only_from_the_same_build),
		cmocka_unit_test(finds_where_calls_end),
		cmocka_unit_test(finds_cases_in_other_parts),
		cmocka_unit_test(refuses_what_a_probe_could_harm_or_miss),
		cmocka_unit_test(refuses_other_kinds_of_file),
		cmocka_unit_test(knows_the_loader),
		cmocka_unit_test(calls_a_truncated_file_damaged),
		cmocka_unit_test(survives_random_damage),
	};

	return cmocka_run_group_tests(tests, make_files, remove_files);
}
