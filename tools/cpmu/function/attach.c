// SPDX-License-Identifier: GPL-2.0-only
/*
 * Removing a link takes tens of milliseconds, and a function may have many
 * returns. So all the probes in a file share one link, where the kernel can.
 */
#include "attach.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../util.h"

/* BPF_TRACE_UPROBE_MULTI and its part of bpf_attr, which older headers lack */
#define ATTACH_MANY 48

struct many_probes {
	__u32 program, target, attach_type, link_flags;
	__u64 path, offsets, semaphores, cookies;
	__u32 count, flags, process, padding;
};

/* Before 6.10, such a link saw only one thread of a process. */
static bool can_attach_many(void)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, "6.10") >= 0;
}

bool attach_outlasts_first_thread(void)
{
	return can_attach_many();
}

void attach_prepare(struct program *program, const struct probes *probes)
{
	bpf_map__set_max_entries(program_map(program, "sites"), probes->count);
	if (can_attach_many())
		bpf_program__set_expected_attach_type(program_entry(program,
								    "on_probe"),
						      ATTACH_MANY);
}

static bool share_link(const struct probe *a, const struct probe *b)
{
	return a->process == b->process && image_same(a->image, b->image);
}

/* Sets the probes that share a link with the one at @index, if it is the first. */
static void attach_many(struct program *program, const struct probes *probes,
			size_t index, const char *path, const char *action)
{
	const struct probe *first = &probes->list[index];
	__u64 *offsets, *cookies;
	struct many_probes request = {
		.program = bpf_program__fd(program_entry(program, "on_probe")),
		.attach_type = ATTACH_MANY,
		.path = (uintptr_t)path,
		.process = first->process == EVERY_PROCESS ? 0 : first->process,
	};

	for (size_t i = 0; i < index; i++) {
		if (share_link(first, &probes->list[i]))
			return;
	}
	offsets = zeroed(probes->count, sizeof(*offsets));
	cookies = zeroed(probes->count, sizeof(*cookies));
	for (size_t i = index; i < probes->count; i++) {
		if (share_link(first, &probes->list[i])) {
			offsets[request.count] = probes->list[i].offset;
			cookies[request.count++] = i;
		}
	}
	request.offsets = (uintptr_t)offsets;
	request.cookies = (uintptr_t)cookies;
	program_keep_link_fd(program,
			     (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request,
					  sizeof(request)),
			     action);
	free(offsets);
	free(cookies);
}

static void attach_one(struct program *program, const struct probes *probes,
		       size_t index, const char *path, const char *action)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = index);
	const struct probe *probe = &probes->list[index];

	program_keep_link(program,
			  bpf_program__attach_uprobe_opts(
				  program_entry(program, "on_probe"),
				  probe->process, path, probe->offset,
				  &options),
			  action);
}

void attach_probes(struct program *program, const struct probes *probes)
{
	int sites = bpf_map__fd(program_map(program, "sites"));
	bool many = can_attach_many();

	for (__u32 i = 0; i < probes->count; i++)
		program_check(program,
			      bpf_map_update_elem(sites, &i,
						  &probes->list[i].site,
						  BPF_ANY),
			      "describe the probes");
	for (size_t i = 0; i < probes->count; i++) {
		const struct image *image = probes->list[i].image;
		/* The very file that was decoded, whatever now has its name */
		char *path = formatted("/proc/self/fd/%d", image->fd);
		char *action = formatted("set a probe in %s", image->name);

		(many ? attach_many : attach_one)(program, probes, i, path,
						  action);
		free(action);
		free(path);
	}
}
