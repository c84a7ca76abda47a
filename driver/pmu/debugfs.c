// SPDX-License-Identifier: GPL-2.0-only
/* debugfs hooks for tests. docs/develop.md describes them. */
#include <linux/debugfs.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../engine/counter.h"
#include "../engine/rotate.h"
#include "../engine/window.h"
#include "../kernel/context.h"
#include "debugfs.h"
#include "groups.h"
#include "settled.h"
#include "visit.h"

#define LINE 80

static const char *const holds[] = { "none", "on", "off" };
static const char *const states[] = { "unset", "valid", "pending" };

static DEFINE_MUTEX(events_mutex);
static LIST_HEAD(events);
static struct dentry *directory;

struct residual_report {
	struct cpmu_residual residual;
	bool live;
};

void cpmu_hooks_watch(struct cpmu_event *ev)
{
	mutex_lock(&events_mutex);
	list_add(&ev->hook_node, &events);
	mutex_unlock(&events_mutex);
}

void cpmu_hooks_forget(struct cpmu_event *ev)
{
	mutex_lock(&events_mutex);
	list_del(&ev->hook_node);
	mutex_unlock(&events_mutex);
}

enum cpmu_hold cpmu_hooks_hold(struct cpmu_event *leader)
{
	return READ_ONCE(to_cpmu_event(cpmu_family(leader->event))->hold);
}

/* An enabled sibling of ours, for which the core calls add() and del(). */
static bool is_added_by_core(struct perf_event *sibling)
{
	return sibling->pmu == sibling->group_leader->pmu &&
	       cpmu_is_active(sibling) && !cpmu_is_carried(sibling);
}

/* Does what the core would in a switch out and in, so that a hold applies. */
static void add_again(struct cpmu_cpu *cpu, struct cpmu_event *ev, void *err)
{
	struct perf_event *leader = ev->event, *sibling;
	u64 now = local_clock(), time;

	if (!cpmu_event_is_added(ev)) {
		cpmu_unsettle(ev);
		ev->group.known = false;
		return;
	}

	time = cpmu_time_at(ev, now);
	cpmu_window_pause(leader->pmu);
	cpmu_group_del(cpu, ev, time);
	for_each_sibling_event(sibling, leader)
		if (is_added_by_core(sibling))
			cpmu_group_del(cpu, to_cpmu_event(sibling), time);

	ev->group.known = false;
	*(int *)err = cpmu_group_add(cpu, ev, time);
	if (!cpmu_event_is_added(ev)) {
		/* The core will remove it all the same. */
		cpmu_set_state(ev, CPMU_STATE_WAITING);
		cpu->nr_samplers[cpmu_is_cpu_wide(leader)] += ev->samples;
	}
	for_each_sibling_event(sibling, leader)
		if (is_added_by_core(sibling))
			cpmu_group_add(cpu, to_cpmu_event(sibling), time);
	cpmu_sched_fill(&cpu->sched);
	cpmu_rotate_follow(cpu, now);
	cpmu_window_resume(leader->pmu);
}

static void get_residual(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			 void *data)
{
	struct residual_report *report = data;

	report->live = ev->state == CPMU_STATE_SAMPLING;
	if (report->live)
		cpmu_counter_update(cpu, ev);
	report->residual = ev->residual;
}

static void set_residual(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			 void *data)
{
	const struct residual_report *report = data;
	bool live = ev->state == CPMU_STATE_SAMPLING;
	u64 now = local_clock();

	if (live)
		cpmu_counter_evict(cpu, ev, now);
	ev->residual = report->residual;
	ev->residual.period = ev->event->hw.sample_period;
	ev->residual.weight = ev->residual.period;
	cpmu_sample_publish(ev);
	if (live)
		cpmu_rotate_follow(cpu, now);
}

/* An event that is still being opened has no context. */
static bool descends_from(struct cpmu_event *ev, u64 id)
{
	return cpmu_context_of(ev->event) &&
	       cpmu_event_id(cpmu_family(ev->event)) == id &&
	       !ev->event->attr.config1;
}

static int hold(u64 id, const char *name)
{
	int how = match_string(holds, ARRAY_SIZE(holds), name), err = -ENOENT;
	struct cpmu_event *ev;

	if (how < 0)
		return how;
	list_for_each_entry(ev, &events, hook_node) {
		if (!descends_from(ev, id) ||
		    ev->event->group_leader != ev->event)
			continue;
		WRITE_ONCE(to_cpmu_event(cpmu_family(ev->event))->hold, how);
		err = 0;
		cpmu_visit(ev, add_again, &err);
		if (err)
			break;
	}
	return err;
}

static int visit_thread(u64 id, pid_t tid, cpmu_visit_fn action, void *data)
{
	struct cpmu_event *ev;

	list_for_each_entry(ev, &events, hook_node) {
		struct task_struct *task;
		pid_t its_tid;

		if (!descends_from(ev, id) || !ev->samples)
			continue;

		/* Contexts may be swapped until they first run, so not hw.target. */
		rcu_read_lock();
		task = cpmu_task_of(ev->event);
		its_tid = IS_ERR(task) ? -1 : task ? task_pid_vnr(task) : 0;
		rcu_read_unlock();
		if (its_tid == tid) {
			cpmu_visit(ev, action, data);
			return 0;
		}
	}
	return -ENOENT;
}

/* NOLINTBEGIN(cert-err34-c): a number that overflows only matches no event. */
static int obey(const char *command, char *reply)
{
	struct residual_report report = {};
	char word[8];
	int tid, err;
	u64 id;

	if (sscanf(command, "hold %llu %7s", &id, word) == 2)
		return hold(id, word);

	if (sscanf(command, "set %llu %d %7s %llu", &id, &tid, word,
		   &report.residual.left) == 4) {
		err = match_string(states, ARRAY_SIZE(states), word);
		if (err < 0)
			return err;
		report.residual.state = err;
		return visit_thread(id, tid, set_residual, &report);
	}

	if (sscanf(command, "get %llu %d", &id, &tid) != 2)
		return -EINVAL;
	err = visit_thread(id, tid, get_residual, &report);
	if (!err)
		snprintf(reply, LINE, "%s %s %llu\n",
			 report.live ? "live" : "saved",
			 states[report.residual.state], report.residual.left);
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
	list_for_each_entry(ev, &events, hook_node)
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
