// SPDX-License-Identifier: GPL-2.0-only
/* debugfs hooks for tests. docs/sampling.md describes them. */
#include <linux/debugfs.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../engine/counter.h"
#include "groups.h"
#include "../engine/rotate.h"

#define LINE 80

static const char *const holds[] = { "none", "on", "off" };
static const char *const states[] = { "unset", "valid", "pending" };

static DEFINE_MUTEX(events_mutex);
static LIST_HEAD(events);
static struct dentry *directory;

/* What to do to an event, with its context locked and, if added, on its CPU. */
struct visit {
	void (*action)(struct visit *visit);
	struct cpmu_event *ev;
	struct cpmu_residual residual;
	bool live, done;
	int err;
};

void cpmu_hooks_watch(struct cpmu_event *ev)
{
	mutex_lock(&events_mutex);
	list_add(&ev->hook.node, &events);
	mutex_unlock(&events_mutex);
}

void cpmu_hooks_forget(struct cpmu_event *ev)
{
	mutex_lock(&events_mutex);
	list_del(&ev->hook.node);
	mutex_unlock(&events_mutex);
}

enum cpmu_hold cpmu_hooks_hold(struct cpmu_event *leader)
{
	return READ_ONCE(to_cpmu_event(cpmu_family(leader->event))->hook.hold);
}

static void try_visit(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct visit *visit = info;
	struct perf_event *event = visit->ev->event;

	raw_spin_lock(&event->ctx->lock);
	visit->done = !visit->ev->added || event->oncpu == smp_processor_id();
	if (visit->done) {
		cpmu_cpu_enter(cpu);
		visit->action(visit);
		cpmu_cpu_leave(cpu);
	}
	raw_spin_unlock(&event->ctx->lock);
}

static int pay_visit(struct visit *visit, struct cpmu_event *ev)
{
	visit->ev = ev;
	for (visit->done = false; !visit->done;) {
		int cpu = READ_ONCE(ev->event->oncpu);

		smp_call_function_single(cpu < 0 ? raw_smp_processor_id() : cpu,
					 try_visit, visit, true);
	}
	return visit->err;
}

static void enrol_again(struct visit *visit)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct perf_event *leader = visit->ev->event, *sibling;
	u64 now = local_clock();

	if (visit->ev->added) {
		cpmu_withdraw(cpu, visit->ev, now);
		for_each_sibling_event(sibling, leader)
			if (sibling->pmu == leader->pmu)
				cpmu_withdraw(cpu, to_cpmu_event(sibling), now);
	}
	visit->ev->plain = false;
	visit->ev->state = CPMU_STATE_OFF;
	visit->ev->group.ticket |= CPMU_TICKET_VOID;
	visit->ev->group.known = false;
	if (!visit->ev->added)
		return;

	/* The siblings are still marked as added, and so are loaded too. */
	cpu->sched.moved = true;
	visit->err = cpmu_enrol(cpu, visit->ev, now);
	visit->ev->added = true;
	cpmu_sched_fill(&cpu->sched, false);
	cpmu_rotate_follow(cpu, now);
}

static void get_residual(struct visit *visit)
{
	struct cpmu_event *ev = visit->ev;

	visit->live = ev->state == CPMU_STATE_SAMPLING;
	if (visit->live)
		cpmu_counter_update(this_cpu_ptr(cpmu_cpus), ev);
	visit->residual = ev->residual;
}

static void set_residual(struct visit *visit)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = visit->ev;
	bool live = ev->state == CPMU_STATE_SAMPLING;
	u64 now = local_clock();

	if (live)
		cpmu_counter_unload(cpu, ev, now, false);
	ev->residual = visit->residual;
	ev->residual.period = ev->event->hw.sample_period;
	ev->residual.weight = ev->residual.period;
	cpmu_sample_publish(ev);
	if (live)
		cpmu_counter_load(cpu, ev, now);
}

/* An event that is still being opened has no context. */
static bool descends_from(struct cpmu_event *ev, u64 id)
{
	return READ_ONCE(ev->event->ctx) && cpmu_family(ev->event)->id == id &&
	       !cpmu_is_companion(ev->event);
}

static int hold(u64 id, const char *name)
{
	int how = match_string(holds, ARRAY_SIZE(holds), name), err = -ENOENT;
	struct cpmu_event *ev;

	if (how < 0)
		return how;
	list_for_each_entry(ev, &events, hook.node) {
		struct visit visit = { .action = enrol_again };

		if (!descends_from(ev, id) ||
		    ev->event->group_leader != ev->event)
			continue;
		WRITE_ONCE(to_cpmu_event(cpmu_family(ev->event))->hook.hold,
			   how);
		err = pay_visit(&visit, ev);
		if (err)
			break;
	}
	return err;
}

static int visit_thread(struct visit *visit, u64 id, pid_t tid)
{
	struct cpmu_event *ev;

	list_for_each_entry(ev, &events, hook.node) {
		struct task_struct *task;
		pid_t its_tid;

		if (!descends_from(ev, id) || !ev->samples)
			continue;

		/* Contexts may be swapped until they first run, so not hw.target. */
		rcu_read_lock();
		task = READ_ONCE(ev->event->ctx->task);
		its_tid = IS_ERR(task) ? -1 : task ? task_pid_vnr(task) : 0;
		rcu_read_unlock();
		if (its_tid == tid)
			return pay_visit(visit, ev);
	}
	return -ENOENT;
}

/* NOLINTBEGIN(cert-err34-c): a number that overflows only matches no event. */
static int obey(const char *command, char *reply)
{
	struct visit visit = {};
	char word[8];
	int tid, err;
	u64 id;

	if (sscanf(command, "hold %llu %7s", &id, word) == 2)
		return hold(id, word);

	if (sscanf(command, "set %llu %d %7s %llu", &id, &tid, word,
		   &visit.residual.left) == 4) {
		err = match_string(states, ARRAY_SIZE(states), word);
		if (err < 0)
			return err;
		visit.residual.state = err;
		visit.action = set_residual;
		return visit_thread(&visit, id, tid);
	}

	if (sscanf(command, "get %llu %d", &id, &tid) != 2)
		return -EINVAL;
	visit.action = get_residual;
	err = visit_thread(&visit, id, tid);
	if (!err)
		snprintf(reply, LINE, "%s %s %llu\n",
			 visit.live ? "live" : "saved",
			 states[visit.residual.state], visit.residual.left);
	return err;
}

/* NOLINTEND(cert-err34-c) */

static ssize_t control_write(struct file *file, const char __user *text,
			     size_t size, loff_t *position)
{
	char command[LINE] = "";
	int err;

	if (size >= LINE)
		return -EINVAL;
	if (copy_from_user(command, text, size))
		return -EFAULT;

	mutex_lock(&events_mutex);
	err = obey(command, file->private_data);
	mutex_unlock(&events_mutex);
	*position = 0;
	return err ?: size;
}

static ssize_t control_read(struct file *file, char __user *text, size_t size,
			    loff_t *position)
{
	const char *reply = file->private_data;

	return simple_read_from_buffer(text, size, position, reply,
				       strnlen(reply, LINE));
}

static int control_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(LINE, GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int control_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = control_open,
	.release = control_release,
	.read = control_read,
	.write = control_write,
};

static int count_residuals(void *data, u64 *result)
{
	struct cpmu_event *ev;
	u64 count = 0;

	mutex_lock(&events_mutex);
	list_for_each_entry(ev, &events, hook.node)
		count += ev->samples;
	mutex_unlock(&events_mutex);
	*result = count;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(residuals_fops, count_residuals, NULL, "%llu\n");

void cpmu_hooks_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("control", 0600, directory, NULL, &control_fops);
	debugfs_create_file_unsafe("residuals", 0400, directory, NULL,
				   &residuals_fops);
}

void cpmu_hooks_exit(void)
{
	debugfs_remove(directory);
}
