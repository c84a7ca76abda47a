/* SPDX-License-Identifier: GPL-2.0-only */
/* The BPF objects that are built into cpmu. Every failure here is fatal. */
#ifndef CPMU_PROGRAM_H
#define CPMU_PROGRAM_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

/* Defines name_start[] and name_end[] around a file that the assembler finds. */
#define PROGRAM_IMAGE(name, file)                                            \
	__asm__(".pushsection .rodata; .balign 8\n" #name                    \
		"_start: .incbin \"" file "\"\n" #name "_end: .popsection"); \
	extern __attribute__((visibility("hidden")))                         \
	const char name##_start[],                                           \
		name##_end[]

struct program {
	const char *feature; /* for messages: "top" */
	struct bpf_object *object;
	struct bpf_link **links;
	size_t nr_links;
	int *link_fds; /* of the links that libbpf does not know */
	size_t nr_link_fds;
};

/* Call it first. Says what is needed, if this user or kernel cannot run BPF. */
void program_require(const char *feature);

/* Maps can be sized between these two. */
void program_open(struct program *program, const char *feature,
		  const char *image, const char *image_end);
void program_load(struct program *program);

struct bpf_map *program_map(const struct program *program, const char *name);
struct bpf_program *program_entry(const struct program *program,
				  const char *name);

/* Sets the variable that has @section to itself. */
void program_set(const struct program *program, const char *section,
		 const void *value, size_t size);

/* Attaches each entry point that is meant for a tracepoint. */
void program_attach_tracepoints(struct program *program);

/* Takes over the result of a bpf_program__attach_*() call. */
void program_keep_link(struct program *program, struct bpf_link *link,
		       const char *action);

/* The same for a link's descriptor, or for -1 and errno. */
void program_keep_link_fd(struct program *program, int fd, const char *action);

void program_detach(struct program *program);
void program_close(struct program *program);

/* If @result, from libbpf, is negative, dies: "cannot ACTION: cause". */
void program_check(const struct program *program, int result,
		   const char *action);

#endif /* CPMU_PROGRAM_H */
