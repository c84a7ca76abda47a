// SPDX-License-Identifier: GPL-2.0-only
#include "program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../util.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* libbpf's own guesses at a cause mislead users, but a bug report needs them. */
static __attribute__((format(printf, 2, 0))) int
print_if_debugging(enum libbpf_print_level level, const char *format,
		   va_list arguments)
{
	if (level == LIBBPF_DEBUG || !getenv("CPMU_BPF_DEBUG"))
		return 0;
	return vfprintf(stderr, format, arguments);
}

void program_check(const struct program *program, int result,
		   const char *action)
{
	if (result >= 0)
		return;
	if ((result == -EPERM || result == -EACCES) && geteuid())
		die("%s needs root, to %s: run it with sudo", program->feature,
		    action);
	die("%s cannot %s: %s (CPMU_BPF_DEBUG=1 shows more)", program->feature,
	    action, strerror(-result));
}

void program_require(const char *feature)
{
	libbpf_set_print(print_if_debugging);
	if (access(KERNEL_BTF, F_OK))
		die("%s needs the kernel's BTF, and there is no " KERNEL_BTF
		    ": boot a kernel built with CONFIG_DEBUG_INFO_BTF=y",
		    feature);
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_KPROBE, NULL) == 1)
		return;
	if (geteuid())
		die("%s needs root, to load BPF programs: run it with sudo",
		    feature);
	die("%s cannot load BPF programs: it needs CAP_BPF and CAP_PERFMON outside any user namespace, and a kernel with CONFIG_BPF_EVENTS=y",
	    feature);
}

void program_open(struct program *program, const char *feature,
		  const char *image, const char *image_end)
{
	*program = (struct program){
		.feature = feature,
		.object = bpf_object__open_mem(image, image_end - image, NULL),
	};
	if (!program->object)
		program_check(program, -errno, "open its BPF programs");
}

void program_load(struct program *program)
{
	program_check(program, bpf_object__load(program->object),
		      "load BPF programs");
}

struct bpf_map *program_map(const struct program *program, const char *name)
{
	return bpf_object__find_map_by_name(program->object, name);
}

struct bpf_program *program_entry(const struct program *program,
				  const char *name)
{
	return bpf_object__find_program_by_name(program->object, name);
}

void program_set(const struct program *program, const char *section,
		 const void *value, size_t size)
{
	__u32 key = 0;

	program_check(program,
		      bpf_map__update_elem(program_map(program, section), &key,
					   sizeof(key), value, size, BPF_ANY),
		      "set up its BPF programs");
}

void program_keep_link(struct program *program, struct bpf_link *link,
		       const char *action)
{
	if (!link)
		program_check(program, -errno, action);
	program->links = resized(program->links, program->nr_links + 1,
				 sizeof(struct bpf_link *));
	program->links[program->nr_links++] = link;
}

void program_keep_link_fd(struct program *program, int fd, const char *action)
{
	if (fd < 0)
		program_check(program, -errno, action);
	program->link_fds = resized(program->link_fds, program->nr_link_fds + 1,
				    sizeof(fd));
	program->link_fds[program->nr_link_fds++] = fd;
}

void program_attach_tracepoints(struct program *program)
{
	struct bpf_program *entry = NULL;

	while ((entry = bpf_object__next_program(program->object, entry))) {
		if (bpf_program__type(entry) == BPF_PROG_TYPE_TRACING)
			program_keep_link(program, bpf_program__attach(entry),
					  "watch the scheduler");
	}
}

void program_detach(struct program *program)
{
	while (program->nr_link_fds)
		close(program->link_fds[--program->nr_link_fds]);
	while (program->nr_links)
		bpf_link__destroy(program->links[--program->nr_links]);
}

void program_close(struct program *program)
{
	program_detach(program);
	free(program->links);
	free(program->link_fds);
	bpf_object__close(program->object);
}
