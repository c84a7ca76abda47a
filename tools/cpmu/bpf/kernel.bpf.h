/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The few members of the kernel's structures that our BPF programs read. libbpf
 * finds their offsets in the running kernel's BTF, so one object serves every
 * kernel and both architectures.
 */
#ifndef CPMU_KERNEL_BPF_H
#define CPMU_KERNEL_BPF_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define RELOCATED __attribute__((preserve_access_index))

#define TASK_DEAD 0x80
#define SIGNAL_GROUP_EXIT 0x4

struct pt_regs {
	unsigned long sp;
	unsigned long r14; /* amd64 only */
	unsigned long regs[31]; /* arm64 only */
} RELOCATED;

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup {
	struct kernfs_node *kn;
} RELOCATED;

struct css_set {
	struct cgroup *dfl_cgrp;
} RELOCATED;

struct signal_struct {
	int nr_threads;
	unsigned int flags;
} RELOCATED;

struct task_struct {
	int pid, tgid;
	int exit_code;
	__u64 start_time;
	char comm[16];
	struct task_struct *group_leader;
	struct signal_struct *signal;
	struct mm_struct *mm;
	struct css_set *cgroups;
} RELOCATED;

/* The helpers that read counters serve only programs under the GPL. */
char program_license[] SEC("license") = "GPL";

#endif /* CPMU_KERNEL_BPF_H */
