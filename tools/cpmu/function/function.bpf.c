// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts between the entry and the return of functions.
 *
 * The counters belong to CPUs. A thread that is inside a call makes counters of
 * its own from them, with an offset that is moved at each context switch so
 * that they stand still while it is off the CPU.
 */
#include "../bpf/bank.bpf.h"
#include "tally.h"

/* The kernel sets no return probe for a call that is nested deeper. */
#define MAX_DEPTH 64
#define MAX_THREADS 131072
#define READ_ATTEMPTS 3

struct call {
	__u64 stack; /* the stack pointer at entry */
	__u32 function;
	__u32 failed_reads; /* the thread's, at entry */
	__u64 too_deep; /* recursive calls within it that had no return probe */
	struct reading start; /* less what had been credited by then */
};

struct thread {
	struct reading offset;
	__u32 switches;
	__u32 failed_reads;
	__u32 depth;
	struct call calls[MAX_DEPTH];
	/* A call is not credited with what its recursive calls already were. */
	struct reading credited[MAX_FUNCTIONS];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u32);
} marks SEC(".maps");

/* By the address of the task, since an exec can change a thread's id */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u64);
	__type(value, struct thread);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, MAX_FUNCTIONS);
	__type(key, __u32);
	__type(value, struct tally);
} tallies SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} no_programs SEC(".maps");

bool follow_children SEC(".data.follow");
struct mishaps mishaps SEC(".data.mishaps");

static struct thread new_thread;

/*
 * Linux 7.3 gives a probe one stack for each CPU, although another thread's probe
 * can preempt it. A program with a tail call, even to nothing, keeps its thread's.
 */
static __always_inline void keep_own_stack(struct pt_regs *regs)
{
	bpf_tail_call(regs, &no_programs, 0);
}

/* Threads that were there before us go by the mark of their process. */
static __always_inline __u32 *find_mark(struct task_struct *task)
{
	__u32 *mark = bpf_task_storage_get(&marks, task, NULL, 0);

	if (mark)
		return mark;
	return bpf_task_storage_get(&marks, task->group_leader, NULL, 0);
}

static __always_inline bool is_measured(struct task_struct *task)
{
	__u32 *mark = find_mark(task);

	return mark && *mark == MARK_MEASURED;
}

static __always_inline struct thread *find_thread(struct task_struct *task)
{
	__u64 key = (__u64)task;

	return bpf_map_lookup_elem(&threads, &key);
}

static __always_inline struct thread *add_thread(struct task_struct *task)
{
	__u64 key = (__u64)task;

	bpf_map_update_elem(&threads, &key, &new_thread, BPF_NOEXIST);
	return find_thread(task);
}

static __always_inline void forget_thread(struct task_struct *task)
{
	__u64 key = (__u64)task;

	bpf_map_delete_elem(&threads, &key);
}

/* A probe can be preempted, which moves the offset under its feet. */
static __noinline void read_own_counters(struct thread *thread,
					 struct reading *reading)
{
	for (int i = 0; i < READ_ATTEMPTS; i++) {
		__u32 switches = thread->switches;

		if (!read_counters(reading))
			break;
		reading_add(reading, &thread->offset);
		barrier();
		if (thread->switches == switches)
			return;
	}
	__sync_fetch_and_add(&thread->failed_reads, 1);
}

static __always_inline bool has_link_register(const struct pt_regs *regs)
{
	return bpf_core_field_exists(regs->regs);
}

/* Whether a probed function jumped here, so that both will return at once. */
static __always_inline bool is_tail_call(const struct pt_regs *regs,
					 const struct task_struct *task)
{
	__u64 return_address = 0;

	if (has_link_register(regs))
		return_address = BPF_CORE_READ(regs, regs[30]);
	else
		bpf_probe_read_user(&return_address, sizeof(return_address),
				    (void *)regs->sp);
	return return_address == task->mm->uprobes_state.xol_area->vaddr;
}

/*
 * The next two are global so that the verifier checks each loop once, and not
 * again for every way of reaching it. It then has to be told about NULL.
 */

/* The depth without the calls below @stack, which longjmp() has abandoned. */
__noinline __u32 live_depth(const struct thread *thread, __u64 stack)
{
	for (__u32 i = 0; thread && i < MAX_DEPTH; i++) {
		if (i == thread->depth || thread->calls[i].stack < stack)
			return i;
	}
	return MAX_DEPTH;
}

/* The innermost call of @function at or above @stack, or MAX_DEPTH. */
__noinline __u32 find_call(const struct thread *thread, __u32 function,
			   __u64 stack)
{
	if (!thread)
		return MAX_DEPTH;
	for (__u32 i = thread->depth; i > 0 && i <= MAX_DEPTH; i--) {
		const struct call *call = &thread->calls[i - 1];

		if (call->function == function && call->stack >= stack)
			return i - 1;
	}
	return MAX_DEPTH;
}

/* Too deep a call is still measured if it is part of a recursion. */
static __always_inline bool join_outer_call(struct thread *thread,
					    __u32 function, __u64 stack)
{
	__u64 outer = find_call(thread, function, stack);

	if (outer >= MAX_DEPTH)
		return false;
	thread->calls[outer].too_deep++;
	return true;
}

static __always_inline bool begin_call(const struct pt_regs *regs,
				       struct task_struct *task,
				       struct thread *thread, __u32 function)
{
	struct reading now = {};
	__u64 stack = regs->sp;
	struct call *call;
	__u64 depth;

	if (task->utask->depth >= MAX_DEPTH)
		return join_outer_call(thread, function, stack);
	/* Only a tail call shares its stack pointer with one that is alive. */
	depth = live_depth(thread, stack + !is_tail_call(regs, task));
	if (depth >= MAX_DEPTH)
		return false;

	call = &thread->calls[depth];
	call->stack = stack;
	call->function = function;
	call->too_deep = 0;
	thread->depth = depth + 1;
	barrier();
	call->failed_reads = thread->failed_reads;
	read_own_counters(thread, &now);
	reading_subtract(&now, &thread->credited[function % MAX_FUNCTIONS]);
	call->start = now;
	return true;
}

SEC("uprobe")
int on_entry(struct pt_regs *regs)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 function = bpf_get_attach_cookie(regs);
	struct tally *tally = bpf_map_lookup_elem(&tallies, &function);
	struct thread *thread = find_thread(task);

	keep_own_stack(regs);
	if (!tally)
		return 0;
	if (!thread) {
		if (!is_measured(task))
			return 0;
		thread = add_thread(task);
	}
	__sync_fetch_and_add(&tally->entered, 1);
	if (!thread || !begin_call(regs, task, thread, function))
		__sync_fetch_and_add(&tally->untracked, 1);
	return 0;
}

SEC("uretprobe")
int on_return(struct pt_regs *regs)
{
	struct thread *thread = find_thread(bpf_get_current_task_btf());
	__u32 function = bpf_get_attach_cookie(regs);
	struct reading now = {}, *credited;
	__u64 stack = regs->sp, depth;
	struct tally *tally;
	struct call *call;

	if (!thread)
		return 0;
	read_own_counters(thread, &now);
	keep_own_stack(regs);

	if (!has_link_register(regs))
		stack -= sizeof(__u64); /* the return address has been popped */
	depth = find_call(thread, function, stack);
	tally = bpf_map_lookup_elem(&tallies, &function);
	if (depth >= MAX_DEPTH || !tally)
		return 0;
	call = &thread->calls[depth];
	/* The call began before we did, or in the parent of a fork. */
	if (call->stack != stack)
		return 0;
	thread->depth = depth;

	if (call->failed_reads != thread->failed_reads) {
		__sync_fetch_and_add(&tally->uncounted, 1 + call->too_deep);
		return 0;
	}
	credited = &thread->credited[function % MAX_FUNCTIONS];
	reading_subtract(&now, credited);
	reading_subtract(&now, &call->start);
	reading_add(credited, &now);
	add_atomically(&tally->counts, &now);
	__sync_fetch_and_add(&tally->measured, 1 + call->too_deep);
	return 0;
}

static __always_inline void move_offset(struct task_struct *task, bool leaving)
{
	struct thread *thread = find_thread(task);
	struct reading now = {};

	if (!thread || !thread->depth)
		return;
	thread->switches++;
	if (!read_counters(&now))
		thread->failed_reads++;
	else if (leaving)
		reading_add(&thread->offset, &now);
	else
		reading_subtract(&thread->offset, &now);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous,
	     struct task_struct *next, unsigned int previous_state)
{
	if (previous_state == TASK_DEAD)
		forget_thread(previous);
	else
		move_offset(previous, true);
	move_offset(next, false);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	__u32 mark = MARK_MEASURED;

	if (!is_measured(parent))
		return 0;
	if (child->tgid == parent->tgid || follow_children)
		bpf_task_storage_get(&marks, child, &mark,
				     BPF_LOCAL_STORAGE_GET_F_CREATE);
	else
		__sync_fetch_and_add(&mishaps.children, 1);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	__u32 *mark = find_mark(task);

	if (mark)
		*mark = MARK_MEASURED;
	forget_thread(task);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_task_exit, struct task_struct *task)
{
	const struct thread *thread = find_thread(task);

	if (thread && thread->depth && WTERMSIG(task->exit_code) == SIGABRT)
		__sync_fetch_and_add(&mishaps.aborts, 1);
	/* The kernel ties the probes of one process to its first thread. */
	if (!follow_children && task->pid == task->tgid &&
	    task->signal->nr_threads > 1 &&
	    !(task->signal->flags & SIGNAL_GROUP_EXIT) && is_measured(task))
		__sync_fetch_and_add(&mishaps.orphans, 1);
	return 0;
}
