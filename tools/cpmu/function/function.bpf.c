// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts between the entry of functions and their return instructions. Nothing in
 * the program's stack is changed, so it may unwind, switch or move that freely.
 *
 * The counters belong to CPUs. A thread that is inside a call makes counters of
 * its own from them, with an offset that is moved at each context switch so
 * that they stand still while it is off the CPU. A goroutine makes its own from
 * its thread's in the same way.
 */
#include "../bpf/bank.bpf.h"
#include "tally.h"

#define MAX_DEPTH 64
#define MAX_STRANDS 131072
#define MAX_DEEP_CALLS 131072
#define READ_ATTEMPTS 3

/* arm64 keeps a return address's signature above these bits. */
#define ADDRESS_MASK ((1ULL << 48) - 1)

/* A call is known by these, which are the same at its entry and its return. */
struct frame {
	__u64 stack;
	__u64 return_address;
};

struct call {
	struct frame frame;
	__u32 thread; /* on which it began */
	__u32 failed_reads; /* at entry */
	__u8 function;
	__u8 expected; /* ROLE_LOOP or ROLE_REENTER after such a jump, or 0 */
	bool escaped;
	__u64 untallied; /* itself, and the calls that it stands for */
	struct reading start; /* less what had been credited by then */
};

/* A thread or a goroutine */
struct strand {
	struct reading offset;
	__u32 failed_reads;
	__u32 depth;
	struct call calls[MAX_DEPTH];
	/* A call is not credited with what its recursive calls already were. */
	struct reading credited[MAX_FUNCTIONS];

	/* Only for a thread */
	__u32 switches;
	bool knows_goroutine;
	bool hosts; /* its goroutine has a strand */
	__u64 goroutine;
};

/* A thread goes by the address of its task, since an exec can change its id. */
struct strand_key {
	__u64 address;
	__u64 process; /* of a goroutine */
};

struct deep_key {
	__u64 strand, stack, function;
};

/* What a probe has found out, for the functions that it calls */
struct hit {
	struct frame frame;
	struct reading now;
	__u32 failed_reads;
	__u32 thread;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u32);
} marks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_STRANDS);
	__type(key, struct strand_key);
	__type(value, struct strand);
} strands SEC(".maps");

/* Those past MAX_DEPTH. An abandoned one stays until another takes its place. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_DEEP_CALLS);
	__type(key, struct deep_key);
	__type(value, struct call);
} deep_calls SEC(".maps");

/* By the probe's cookie */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct site);
} sites SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_STRANDS);
	__type(key, struct thread_key);
	__type(value, struct thread_tally);
} thread_tallies SEC(".maps");

/* For the calls that are in no thread's tally */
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

struct settings settings SEC(".data.settings");
struct mishaps mishaps SEC(".data.mishaps");

static struct strand new_strand;
static struct call new_call;
static struct thread_tally new_tally;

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

static __always_inline struct strand *find_strand(__u64 address, __u64 process,
						  bool create)
{
	struct strand_key key = { address, process };
	struct strand *strand = bpf_map_lookup_elem(&strands, &key);

	if (strand || !create)
		return strand;
	bpf_map_update_elem(&strands, &key, &new_strand, BPF_NOEXIST);
	return bpf_map_lookup_elem(&strands, &key);
}

static __always_inline void forget_strand(__u64 address, __u64 process)
{
	struct strand_key key = { address, process };

	bpf_map_delete_elem(&strands, &key);
}

static __always_inline struct tally *find_tally(__u32 function, __u32 thread)
{
	struct thread_key key = { thread, function };
	struct thread_tally *own = NULL;

	if (thread)
		own = bpf_map_lookup_elem(&thread_tallies, &key);
	return own ? &own->tally : bpf_map_lookup_elem(&tallies, &key.function);
}

/* With --per-thread, gives this thread a tally and returns its id. */
static __noinline __u32 list_thread(__u32 function)
{
	struct thread_key key = { .function = function };
	struct thread_tally *own;
	struct bpf_pidns_info ids;

	if (!settings.per_thread)
		return 0;
	if (bpf_get_ns_current_pid_tgid(settings.namespace_device,
					settings.namespace_inode, &ids,
					sizeof(ids)))
		key.thread = bpf_get_current_pid_tgid();
	else
		key.thread = ids.pid;
	bpf_map_update_elem(&thread_tallies, &key, &new_tally, BPF_NOEXIST);
	own = bpf_map_lookup_elem(&thread_tallies, &key);
	if (own)
		bpf_get_current_comm(own->comm, sizeof(own->comm));
	return key.thread;
}

/*
 * The global functions are so for the verifier, which then checks each once, and
 * not again for every way of reaching it. It has to be told about NULL.
 */

/* A probe can be preempted, which moves the offset under its feet. */
__noinline int read_own_counters(struct strand *thread,
				 const struct strand *goroutine,
				 struct hit *hit)
{
	int attempt = 0;

	if (!thread || !hit)
		return 0;
	for (; attempt < READ_ATTEMPTS; attempt++) {
		__u32 switches = thread->switches;

		if (!read_counters(&hit->now))
			continue;
		reading_add(&hit->now, &thread->offset);
		barrier();
		if (thread->switches == switches)
			break;
	}
	hit->failed_reads = thread->failed_reads;
	if (attempt == READ_ATTEMPTS) {
		__sync_fetch_and_add(&thread->failed_reads, 2);
		hit->failed_reads++; /* unlike any other reading's */
	}
	if (goroutine) {
		reading_add(&hit->now, &goroutine->offset);
		hit->failed_reads += goroutine->failed_reads;
	}
	return 0;
}

static __always_inline bool has_link_register(const struct pt_regs *regs)
{
	return bpf_core_field_exists(regs->regs);
}

static __always_inline __u64 return_address(const struct pt_regs *regs)
{
	__u64 address = 0;

	if (has_link_register(regs))
		return BPF_CORE_READ(regs, regs[30]) & ADDRESS_MASK;
	bpf_probe_read_user(&address, sizeof(address), (void *)regs->sp);
	return address;
}

/* Go keeps the address of the running goroutine in a register. */
static __always_inline __u64 go_register(const struct pt_regs *regs)
{
	return has_link_register(regs) ? BPF_CORE_READ(regs, regs[28]) :
					 BPF_CORE_READ(regs, r14);
}

static __always_inline bool is_in_frame(const struct call *call,
					const struct hit *hit)
{
	return call->frame.stack == hit->frame.stack &&
	       call->frame.return_address == hit->frame.return_address;
}

/*
 * The depth without the calls that an exception or longjmp() has abandoned. Only
 * the functions in @jumpers can be alive in the frame of a new call.
 */
__noinline __u32 live_depth(const struct strand *strand, const struct hit *hit,
			    __u32 jumpers)
{
	for (__u32 i = 0; strand && hit && i < MAX_DEPTH; i++) {
		const struct call *call = &strand->calls[i];

		if (i == strand->depth)
			return i;
		if (call->frame.stack > hit->frame.stack)
			continue;
		if (!is_in_frame(call, hit) || !(jumpers >> call->function & 1))
			return i;
	}
	return MAX_DEPTH;
}

/* The innermost call of @function at or above @stack, or MAX_DEPTH. */
__noinline __u32 find_call(const struct strand *strand, __u32 function,
			   __u64 stack)
{
	if (!strand)
		return MAX_DEPTH;
	for (__u32 i = strand->depth; i > 0 && i <= MAX_DEPTH; i--) {
		const struct call *call = &strand->calls[i - 1];

		if (call->function == function && call->frame.stack >= stack)
			return i - 1;
	}
	return MAX_DEPTH;
}

static __always_inline struct call *find_deep_call(const struct strand *strand,
						   const struct hit *hit,
						   __u32 function, bool create)
{
	struct deep_key key = { (__u64)strand, hit->frame.stack, function };

	if (create)
		bpf_map_update_elem(&deep_calls, &key, &new_call, BPF_NOEXIST);
	return bpf_map_lookup_elem(&deep_calls, &key);
}

static __always_inline void forget_deep_call(const struct strand *strand,
					     const struct hit *hit,
					     __u32 function)
{
	struct deep_key key = { (__u64)strand, hit->frame.stack, function };

	bpf_map_delete_elem(&deep_calls, &key);
}

/* The call of @function in the frame of @hit, or NULL. Also gives its depth. */
static __always_inline struct call *current_call(struct strand *strand,
						 const struct hit *hit,
						 __u32 function, __u32 *depth)
{
	__u64 found = find_call(strand, function, hit->frame.stack);
	struct call *call;

	*depth = found;
	if (found < MAX_DEPTH && is_in_frame(&strand->calls[found], hit))
		return &strand->calls[found];
	*depth = MAX_DEPTH;
	if (strand->depth < MAX_DEPTH)
		return NULL;
	call = find_deep_call(strand, hit, function, false);
	return call && is_in_frame(call, hit) ? call : NULL;
}

static __always_inline void count_entry(struct tally *tally,
					const struct site *site)
{
	__sync_fetch_and_add(&tally->entered, 1);
	__sync_fetch_and_or(&tally->choices, 1ULL << site->choice % 64);
}

/* Whether a call that is under way has jumped to its entry. */
__noinline int comes_again(struct strand *strand, const struct site *site,
			   const struct hit *hit)
{
	__u32 function, depth, expected;
	struct tally *tally;
	struct call *call;

	if (!strand || !site || !hit)
		return false;
	function = site->entered % MAX_FUNCTIONS;
	call = current_call(strand, hit, function, &depth);
	if (!call || !call->expected)
		return false;
	expected = call->expected;
	call->expected = 0;
	tally = find_tally(function, call->thread);
	if (tally && expected == ROLE_LOOP) {
		__sync_fetch_and_add(&tally->turns, 1);
	} else if (tally) {
		count_entry(tally, site);
		call->untallied++;
	}
	return true;
}

/* A new call that awaits its start, or NULL if there is no memory for it. */
static __always_inline struct call *push_call(struct strand *strand,
					      const struct site *site,
					      const struct hit *hit,
					      __u32 function)
{
	__u64 depth = live_depth(strand, hit,
				 site->reached_by & ~(1 << function));

	if (depth >= MAX_DEPTH)
		return find_deep_call(strand, hit, function, true);
	strand->depth = depth + 1;
	return &strand->calls[depth];
}

/* After an escape, a later return adds the rest. */
static __always_inline void credit(struct strand *strand, struct call *call,
				   const struct hit *hit, bool escapes)
{
	__u32 function = call->function % MAX_FUNCTIONS;
	struct tally *here = bpf_map_lookup_elem(&tallies, &function);
	struct tally *tally = find_tally(function, call->thread);
	struct reading *credited =
		&strand->credited[call->function % MAX_FUNCTIONS];
	struct reading gain = hit->now;
	__u64 calls = call->untallied;

	if (!tally || !here)
		return;
	call->untallied = 0;
	if (call->failed_reads != hit->failed_reads) {
		__sync_fetch_and_add(&tally->uncounted, calls);
		return;
	}
	reading_subtract(&gain, credited);
	reading_subtract(&gain, &call->start);
	reading_add(credited, &gain);
	add_atomically(&tally->counts, &gain);
	__sync_fetch_and_add(&tally->measured, calls);
	if (escapes != call->escaped)
		__sync_fetch_and_add(&tally->escaped, escapes ? 1 : -1);
	call->escaped = escapes;
	here->read_here = true;
}

/* For all roles but the entry. Returns the depth of a call that has ended. */
__noinline __u32 pass_site(struct strand *strand, const struct site *site,
			   const struct hit *hit, __u32 function)
{
	__u32 bit = 1 << function, depth;
	struct call *call;

	if (!strand || !site || !hit)
		return MAX_DEPTH;
	call = current_call(strand, hit, function, &depth);
	/* It began before we did, or came here by way of another call. */
	if (!call)
		return MAX_DEPTH;
	call->expected = site->roles[ROLE_LOOP] & bit	 ? ROLE_LOOP :
			 site->roles[ROLE_REENTER] & bit ? ROLE_REENTER :
							   0;
	if ((site->roles[ROLE_RETURN] | site->roles[ROLE_ESCAPE]) & bit)
		credit(strand, call, hit, site->roles[ROLE_ESCAPE] & bit);
	if (!(site->roles[ROLE_RETURN] & bit))
		return MAX_DEPTH;
	if (depth == MAX_DEPTH)
		forget_deep_call(strand, hit, function);
	return depth;
}

/* A tail call ends together with its caller. */
__noinline int pass_for_all(struct strand *strand, const struct site *site,
			    const struct hit *hit, __u32 functions)
{
	for (__u32 i = 0, ended = MAX_DEPTH; strand && i < MAX_FUNCTIONS; i++) {
		if (functions >> i & 1) {
			__u32 depth = pass_site(strand, site, hit, i);

			ended = depth < ended ? depth : ended;
		}
		if (functions >> i > 1)
			continue;
		if (ended < MAX_DEPTH)
			strand->depth = ended;
		break;
	}
	return 0;
}

__noinline int begin_call(struct strand *thread, struct strand *goroutine,
			  const struct site *site, struct hit *hit)
{
	struct strand *strand = goroutine ?: thread;
	struct tally *tally;
	struct call *call;
	__u32 function;

	if (!site || !hit || comes_again(strand, site, hit))
		return 0;
	function = site->entered % MAX_FUNCTIONS;
	hit->thread = list_thread(function);
	tally = find_tally(function, hit->thread);
	if (!tally)
		return 0;
	count_entry(tally, site);
	call = strand ? push_call(strand, site, hit, function) : NULL;
	if (!call) {
		__sync_fetch_and_add(&tally->untracked, 1);
		return 0;
	}
	call->frame = hit->frame;
	call->thread = hit->thread;
	call->function = function;
	call->expected = 0;
	call->escaped = false;
	call->untallied = 1;
	read_own_counters(thread, goroutine, hit);
	call->failed_reads = hit->failed_reads;
	call->start = hit->now;
	reading_subtract(&call->start, &strand->credited[function]);
	return 0;
}

/* Pauses the thread's goroutine, and resumes @next unless that is 0. */
__noinline int switch_goroutine(struct strand *thread, struct hit *hit,
				__u64 process, __u64 next)
{
	struct strand *strand;

	if (!thread || !hit)
		return 0;
	strand = find_strand(thread->goroutine, process, false);
	if (strand && strand->depth) {
		read_own_counters(thread, NULL, hit);
		reading_add(&strand->offset, &hit->now);
		strand->failed_reads += hit->failed_reads;
	} else if (strand) {
		forget_strand(thread->goroutine, process);
	}
	thread->knows_goroutine = true;
	thread->goroutine = next;
	strand = find_strand(next, process, false);
	thread->hosts = strand;
	if (strand) {
		read_own_counters(thread, NULL, hit);
		reading_subtract(&strand->offset, &hit->now);
		strand->failed_reads -= hit->failed_reads;
	}
	return 0;
}

/*
 * Go moves a stack when it grows, so a frame is known by its distance from the
 * top. Returns false on the stacks of the scheduler, of signals and of C.
 */
static __always_inline bool is_on_goroutine(const struct pt_regs *regs,
					    struct strand *thread,
					    struct frame *frame)
{
	__u64 goroutine = thread->knows_goroutine ? thread->goroutine :
						    go_register(regs);
	struct {
		__u64 low, high;
	} stack;

	if (bpf_probe_read_user(&stack, sizeof(stack), (void *)goroutine) ||
	    frame->stack < stack.low || frame->stack >= stack.high)
		return false;
	frame->stack -= stack.high;
	thread->goroutine = goroutine;
	thread->knows_goroutine = true;
	return true;
}

struct task_struct___signals {
	unsigned long sas_ss_sp, sas_ss_size;
} RELOCATED;

/* A signal's own stack may be anywhere, but its calls are the innermost. */
static __always_inline __u64 stack_level(const void *task, __u64 stack)
{
	const struct task_struct___signals *own = task;
	__u64 offset = stack - own->sas_ss_sp;

	return offset < own->sas_ss_size ? offset : stack;
}

SEC("uprobe")
int on_probe(struct pt_regs *regs)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 index = bpf_get_attach_cookie(regs), passing = 0;
	const struct site *site = bpf_map_lookup_elem(&sites, &index);
	struct strand *thread = find_strand((__u64)task, 0, false);
	struct hit hit = { .frame.stack = stack_level(task, regs->sp) };
	struct strand *goroutine = NULL;

	keep_own_stack(regs);
	if (!site || settings.stopped)
		return 0;
	if (!thread) {
		if (!(site->roles[ROLE_ENTRY] | site->go_role) ||
		    !is_measured(task))
			return 0;
		thread = find_strand((__u64)task, 0, true);
	}
	if (thread && site->go_role == GO_CODE &&
	    is_on_goroutine(regs, thread, &hit.frame)) {
		goroutine = find_strand(thread->goroutine, task->tgid,
					site->roles[ROLE_ENTRY]);
		if (goroutine)
			thread->hosts = true;
		else
			thread = NULL;
	}
	hit.frame.return_address = return_address(regs);

	if (site->roles[ROLE_ENTRY])
		begin_call(thread, goroutine, site, &hit);
	if (site->roles[ROLE_RETURN] | site->roles[ROLE_ESCAPE])
		read_own_counters(thread, goroutine, &hit);
	for (int role = ROLE_RETURN; role < NR_ROLES; role++)
		passing |= site->roles[role];
	if (passing)
		pass_for_all(goroutine ?: thread, site, &hit, passing);
	if (site->go_role > GO_CODE)
		switch_goroutine(thread, &hit, task->tgid,
				 site->go_role == GO_RESUME ?
					 go_register(regs) :
					 0);
	return 0;
}

static __always_inline void move_offset(struct task_struct *task, bool leaving)
{
	struct strand *thread = find_strand((__u64)task, 0, false);
	struct reading now = {};

	if (!thread || !(thread->depth || thread->hosts))
		return;
	thread->switches++;
	if (!read_counters(&now))
		thread->failed_reads += 2;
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
		forget_strand((__u64)previous, 0);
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
	if (child->tgid == parent->tgid || settings.follow_children)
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
	forget_strand((__u64)task, 0);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_task_exit, struct task_struct *task)
{
	/* perf ties the probes of one process to its first thread. */
	if (!settings.follow_children && task->pid == task->tgid &&
	    task->signal->nr_threads > 1 &&
	    !(task->signal->flags & SIGNAL_GROUP_EXIT) && is_measured(task))
		__sync_fetch_and_add(&mishaps.orphans, 1);
	return 0;
}
