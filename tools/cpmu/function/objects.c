// SPDX-License-Identifier: GPL-2.0-only
#include "objects.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../util.h"

#define DELETED " (deleted)"

/* Without O_NONBLOCK, a FIFO would hang us. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/* Takes over @fd. A file has one image, by whatever names. */
static struct image *add(struct objects *objects, int fd, const char *name)
{
	struct image *image;

	if (fd < 0)
		die("cannot open %s%s: %m", name,
		    objects->process ? ", as the process sees it" : "");
	image = image_open(fd, name, OUR_MACHINE);
	for (size_t i = 0; i < objects->count; i++) {
		if (image_same(image, objects->list[i])) {
			image_close(image);
			return objects->list[i];
		}
	}
	objects->list = resized(objects->list, objects->count + 1,
				sizeof(struct image *));
	objects->list[objects->count++] = image;
	return image;
}

/* Absolute links, too, stay within the process's root. */
static int open_in_root(pid_t process, const char *path)
{
	struct open_how how = { .flags = OPEN_FLAGS,
				.resolve = RESOLVE_IN_ROOT };
	char *link = formatted("/proc/%d/root", process);
	int root = open(link, O_PATH | O_CLOEXEC), fd, error;

	free(link);
	if (root < 0)
		return -1;
	fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	error = errno;
	close(root);
	errno = error;
	return fd;
}

static int open_as_target(const struct objects *objects, const char *path)
{
	char *theirs;
	int fd;

	/* A path through /proc already says whose file it is. */
	if (!objects->process || !strncmp(path, "/proc/", strlen("/proc/")))
		return open(path, OPEN_FLAGS);
	if (*path == '/')
		return open_in_root(objects->process, path);
	theirs = formatted("/proc/%d/cwd/%s", objects->process, path);
	fd = open(theirs, OPEN_FLAGS);
	free(theirs);
	return fd < 0 ? open(path, OPEN_FLAGS) : fd;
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
	add(objects, open(path, OPEN_FLAGS), path);
}

/* Only the program's own loader knows where it will find its libraries. */
static void add_needed_libraries(struct objects *objects)
{
	char *program = realpath(objects->list[0]->name, NULL);
	char *loader = program ? image_loader(objects->list[0]) : NULL;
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
 * a file that was replaced, or is in a container.
 */
static void add_linked_file(struct objects *objects, char *link)
{
	char name[PATH_MAX] = "", *deleted;
	int fd = -1;

	if (readlink(link, name, sizeof(name) - 1) > 0)
		fd = open(link, OPEN_FLAGS);
	deleted = strstr(name, DELETED);
	if (deleted)
		*deleted = '\0';
	if (fd >= 0)
		add(objects, fd, name);
	free(link);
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

struct image *objects_get(struct objects *objects, size_t index)
{
	if (index && !objects->has_libraries) {
		objects->has_libraries = true;
		if (objects->process)
			add_mapped_libraries(objects);
		else
			add_needed_libraries(objects);
	}
	return index < objects->count ? objects->list[index] : NULL;
}

/* "libc" and "libc.so" both stand for libc.so.6. */
static bool is_named(const struct image *image, const char *name)
{
	const char *own = basename(image->name);
	size_t length = strlen(name);

	if (strchr(name, '/'))
		return !strcmp(image->name, name);
	return !strncmp(own, name, length) && strchr(".", own[length]);
}

struct image *objects_find(struct objects *objects, const char *name)
{
	const char *program = basename(objects->list[0]->name);
	bool is_path = strchr(name, '/');
	struct image *image;
	char *path;
	int fd;

	/* What a process has loaded may since have been replaced on disk. */
	for (size_t i = 0; (!is_path || objects->process) &&
			   (image = objects_get(objects, i));
	     i++) {
		if (is_named(image, name))
			return image;
	}
	fd = open_as_target(objects, name);
	if (is_path || fd >= 0)
		return add(objects, fd, name);
	path = find_program(name);
	if (!path)
		die("cannot find '%s' among the libraries of %s, here, or on PATH: give its path",
		    name, program);
	image = add(objects, open_as_target(objects, path), path);
	free(path);
	return image;
}

static void offer_debug(struct image *image, int fd, const char *path)
{
	if (fd >= 0)
		image_offer_debug(image, image_open(fd, path,
						    image->header.e_machine));
}

void objects_find_debug(const struct objects *objects, struct image *image)
{
	char *path = NULL;

	if (!image->symtab && !image->debug)
		path = image_debug_path(image);
	if (path && objects->process)
		offer_debug(image, open_in_root(objects->process, path), path);
	if (path && !image->debug)
		offer_debug(image, open(path, OPEN_FLAGS), path);
	free(path);
}

void objects_of_command(struct objects *objects, const char *command)
{
	char *program = find_program(command);

	if (!program) {
		complain("cannot run '%s': %s", command, strerror(ENOENT));
		exit(127);
	}
	*objects = (struct objects){};
	add(objects, open(program, OPEN_FLAGS), program);
	free(program);
}

void objects_of_process(struct objects *objects, pid_t process)
{
	*objects = (struct objects){ .process = process };
	add_linked_file(objects, formatted("/proc/%d/exe", process));
	if (!objects->count)
		die("cannot find the program of process %d: %m", process);
}

void objects_free(struct objects *objects)
{
	for (size_t i = 0; i < objects->count; i++)
		image_close(objects->list[i]);
	free(objects->list);
}
