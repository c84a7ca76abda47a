// SPDX-License-Identifier: GPL-2.0-only
#include "locate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../util.h"
#include "symbol.h"

#define DELETED " (deleted)"

/* A file that the target runs or has loaded */
struct object {
	char *name; /* without its directory */
	char *path; /* by which we can open it */
};

/* The program comes first. */
struct objects {
	struct object *list;
	size_t count;
	pid_t process; /* or 0 for a command */
};

/* Takes over @path. */
static void add_object(struct objects *objects, const char *name, char *path)
{
	objects->list = resized(objects->list, objects->count + 1,
				sizeof(*objects->list));
	objects->list[objects->count++] = (struct object){
		.name = formatted("%s", basename(name)),
		.path = path,
	};
}

static void free_objects(struct objects *objects)
{
	for (size_t i = 0; i < objects->count; i++) {
		free(objects->list[i].name);
		free(objects->list[i].path);
	}
	free(objects->list);
}

static bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* What execvp() would run, to be freed, or NULL. */
static char *find_program(const char *name)
{
	const char *variable = getenv("PATH");
	char *list, *rest, *directory, *path = NULL;

	if (strchr(name, '/'))
		return formatted("%s", name);
	rest = list = formatted("%s", variable ? variable : "/bin:/usr/bin");
	while (!path && (directory = strsep(&rest, ":"))) {
		struct stat status;

		path = formatted("%s/%s", *directory ? directory : ".", name);
		if (stat(path, &status) || !S_ISREG(status.st_mode) ||
		    access(path, X_OK)) {
			free(path);
			path = NULL;
		}
	}
	free(list);
	return path;
}

/* @line has the form "libc.so.6 => /lib/libc.so.6 (0xADDRESS)". */
static void add_listed_library(struct objects *objects, char *line)
{
	char *arrow = strstr(line, " => "), *end = strrchr(line, '(');
	char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");

	if (!end || end <= path || !strchr(path, '/'))
		return;
	end[-1] = '\0';
	add_object(objects, path, formatted("%s", path));
}

/* Only the program's own loader knows where it will find its libraries. */
static void add_needed_libraries(struct objects *objects)
{
	char *program = realpath(objects->list[0].path, NULL);
	char *loader = program ? symbol_loader(program) : NULL;
	char *arguments[] = { loader, "--list", program, NULL };
	posix_spawn_file_actions_t actions;
	char *line = NULL;
	size_t size = 0;
	FILE *output;
	pid_t child;
	int ends[2];

	if (!loader || pipe2(ends, O_CLOEXEC))
		goto out;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	errno = posix_spawn(&child, loader, &actions, NULL, arguments, environ);
	if (errno)
		die("cannot run %s, the loader of %s: %m", loader, program);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	output = checked(fdopen(ends[0], "r"));
	while (getline(&line, &size, output) > 0)
		add_listed_library(objects, line);
	fclose(output);
	waitpid(child, NULL, 0);
out:
	free(line);
	free(loader);
	free(program);
}

/*
 * Adds the file behind a link in /proc, which it takes over. The link works for
 * a file that was replaced, or is in a container; a name reads better.
 */
static void add_linked_file(struct objects *objects, char *link)
{
	char name[PATH_MAX] = "", *deleted;

	if (readlink(link, name, sizeof(name) - 1) < 0) {
		free(link);
		return;
	}
	deleted = strstr(name, DELETED);
	if (same_file(name, link)) {
		free(link);
		link = formatted("%s", name);
	} else if (deleted) {
		*deleted = '\0';
	}
	add_object(objects, name, link);
}

static void add_mapped_libraries(struct objects *objects)
{
	char *maps = read_text("/proc/%d/maps", objects->process);
	char *rest = maps, *line;

	/* "START-END r-xp ..." */
	while ((line = strsep(&rest, "\n"))) {
		unsigned long start = strtoul(line, &line, 16);
		unsigned long end = strtoul(line + !!*line, &line, 16);

		if (strlen(line) > 3 && line[3] == 'x')
			add_linked_file(objects,
					formatted("/proc/%d/map_files/%lx-%lx",
						  objects->process, start,
						  end));
	}
	free(maps);
}

static void add_libraries(struct objects *objects)
{
	if (objects->process)
		add_mapped_libraries(objects);
	else
		add_needed_libraries(objects);
}

/* "libc" and "libc.so" both stand for libc.so.6. */
static bool is_named(const struct object *object, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(object->name, name, length) &&
	       (!object->name[length] || object->name[length] == '.');
}

static char *find_file(struct objects *objects, const char *name)
{
	char *path;

	if (strchr(name, '/'))
		return formatted("%s", name);
	add_libraries(objects);
	for (size_t i = 0; i < objects->count; i++) {
		if (is_named(&objects->list[i], name))
			return formatted("%s", objects->list[i].path);
	}
	path = access(name, F_OK) ? find_program(name) :
				    formatted("./%s", name);
	if (!path)
		die("cannot find '%s' among the libraries of %s, here, or on PATH: give its path",
		    name, objects->list[0].name);
	return path;
}

/* The program's own function, or else the one that a library exports. */
static const char *search_objects(struct objects *objects, const char *name,
				  struct symbol *symbol)
{
	enum symbol_status status = symbol_find(symbol, objects->list[0].path,
						name, false);
	const char *found = NULL;

	if (status == SYMBOL_FOUND)
		return objects->list[0].path;
	if (status != SYMBOL_IMPORTED && status != SYMBOL_MISSING &&
	    status != SYMBOL_STRIPPED)
		die("%s", symbol->problem);

	add_libraries(objects);
	for (size_t i = 1; i < objects->count; i++) {
		const char *path = objects->list[i].path;
		struct symbol exported;

		status = symbol_find(&exported, path, name, true);
		if (status == SYMBOL_IFUNC || status == SYMBOL_UNSAFE ||
		    status == SYMBOL_AMBIGUOUS)
			die("%s", exported.problem);
		if (status != SYMBOL_FOUND || (found && same_file(found, path)))
			continue;
		if (found)
			die("'%s' is ambiguous: choose %s:%s or %s:%s", name,
			    found, name, path, name);
		found = path;
		*symbol = exported;
	}
	if (!found)
		die("%s", symbol->problem);
	return found;
}

static void locate(struct location *location, const char *function,
		   struct objects *objects)
{
	char *copy = formatted("%s", function), *colon = strrchr(copy, ':');
	const char *name = trimmed(colon ? colon + 1 : copy), *file = NULL;
	struct symbol symbol;

	if (colon && colon > copy && colon[-1] == ':')
		die("give the mangled name of '%s', as nm prints it", function);
	if (colon) {
		*colon = '\0';
		file = trimmed(copy);
	}
	if (!*name || (file && !*file))
		die("--function takes NAME or FILE:NAME, not '%s'", function);

	if (file) {
		location->path = find_file(objects, file);
		if (symbol_find(&symbol, location->path, name, false))
			die("%s", symbol.problem);
	} else {
		location->path =
			formatted("%s", search_objects(objects, name, &symbol));
	}
	location->offset = symbol.offset;
	location->in_library = symbol.in_library;
	free_objects(objects);
	free(copy);
}

void locate_for_command(struct location *location, const char *function,
			const char *command)
{
	char *program = find_program(command);
	struct objects objects = {};

	if (!program) {
		complain("cannot run '%s': %s", command, strerror(ENOENT));
		exit(127);
	}
	add_object(&objects, program, program);
	locate(location, function, &objects);
}

void locate_for_process(struct location *location, const char *function,
			pid_t process)
{
	struct objects objects = { .process = process };

	add_linked_file(&objects, formatted("/proc/%d/exe", process));
	if (!objects.count)
		die("cannot find the program of process %d: %m", process);
	locate(location, function, &objects);
}

bool locate_same(const struct location *a, const struct location *b)
{
	return a->offset == b->offset && same_file(a->path, b->path);
}
