// SPDX-License-Identifier: MIT
/* Opening and reading the core events that follow a task. */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"
#include "status.h"
#include "task.h"

/* No event is this frequent, and a counter that an outsider resets seems to jump by far more. */
#define MAX_EVENTS_PER_NS	1024
#define MAX_JUMP		(1ULL << 44)

/* The kinds of a hybrid CPU are read one after another, so their times do not add up exactly. */
#define HYBRID_SLACK_PARTS	100

/* For an event that has no page. Its lock is not that of a zeroed mark. */
static const struct perf_event_mmap_page empty_page = { .lock = 2 };

static unsigned long descriptors_kept;

void pmcgate__task_prepare(struct event_set *set)
{
	const struct node *node = &set->node;

	for (size_t i = 0; i < node->nr_pmus && countable_events(set); i++)
		pmcgate__event_set_encode(set, &node->pmus[i]);

	for_each_bit(event, countable_events(set)) {
		const struct encoding *first = &set->encodings[event];
		const struct encoding *last = &encodings_of(set, node->pmus + node->nr_pmus - 1)[event];

		if (pmcgate__under_valgrind())
			pmcgate__event_reject(set, event,
					      fail(-EOPNOTSUPP, "under valgrind the CPU counts valgrind's work, and not the program's"));
		else if (node->nr_kinds == 1 && (first->select != last->select ||
						 first->filter != last->filter))
			pmcgate__event_reject(set, event,
					      fail(-EOPNOTSUPP, "'%s' differs between the kinds of core, which this kernel's perf does not tell apart: count it per CPU",
						   set->list.names[event]));
	}
}

static const struct encoding *encoding_of(const struct task_counters *task, size_t counter)
{
	const struct pmu *pmu = task->set->node.kinds[counter / task->nr_events].pmu;

	return &encodings_of(task->set, pmu)[counter % task->nr_events];
}

static uint64_t select_of(const struct task_counters *task, size_t counter, uint64_t *filter)
{
	const struct encoding *encoding = encoding_of(task, counter);

	*filter = encoding->filter;
	if (encoding->select)
		return encoding->select;
	return fixed_code(encoding->fixed) | SELECT_ENABLE |
	       (encoding->field & FIELD_USER ? SELECT_USER : 0) |
	       (encoding->field & FIELD_KERNEL ? SELECT_KERNEL : 0);
}

static bool is_ours(const struct task_counter *counter)
{
	uint64_t id = ~counter->id;

	return !ioctl(counter->fd, PERF_EVENT_IOC_ID, &id) && id == counter->id;
}

/* The program keeps at least half of the descriptors that it may have. */
static int keep_descriptor(struct task_counter *counter, int fd)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit) &&
	    __atomic_load_n(&descriptors_kept, __ATOMIC_RELAXED) >= limit.rlim_cur / 2) {
		close(fd);
		return -EMFILE;
	}
	__atomic_add_fetch(&descriptors_kept, 1, __ATOMIC_RELAXED);
	counter->fd = fd;
	ioctl(fd, PERF_EVENT_IOC_ID, &counter->id);
	return 0;
}

/*
 * The page keeps the event alive. Returns false if RDPMC and the TSC cannot stand in for read().
 * Kernels before 5.17, such as EL 8's, put wrong times there for an event that has to wait its turn.
 */
static bool map_page(struct task_counter *counter, int fd)
{
	const struct perf_event_mmap_page *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED,
						       fd, 0);

	if (page == MAP_FAILED)
		return false;
	counter->page = page;
	return page->cap_user_rdpmc && page->cap_user_time && page->index;
}

/* Returns a descriptor or a negative errno. */
static int open_perf_event(const struct task_counters *task, size_t counter, enum task_scope scope)
{
	uint64_t filter, select = select_of(task, counter, &filter);
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER1,
		.type = task->set->node.kinds[counter / task->nr_events].perf_type,
		.config = select & ~(SELECT_USER | SELECT_KERNEL | SELECT_ENABLE),
		.config1 = filter,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = !(select & SELECT_USER),
		.exclude_kernel = !(select & SELECT_KERNEL),
		.exclude_hv = 1,
		.exclude_guest = 1,
		/* The caller's own copy stays disabled; a child's starts when the child executes. */
		.inherit = scope == TASK_COMMAND,
		.disabled = scope == TASK_COMMAND,
		.enable_on_exec = scope == TASK_COMMAND,
	};

	return pmcgate__above_stdio((int)syscall(SYS_perf_event_open, &attr, 0, -1, -1,
						 PERF_FLAG_FD_CLOEXEC));
}

static bool is_refusal(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

/* Stores each event's errno. Returns false if another way of opening them may do better. */
static bool open_by_perf(struct task_counters *task, enum task_scope scope, int *errors)
{
	bool usable = true;

	for_each_bit(event, countable_events(task->set)) {
		errors[event] = 0;
		for (size_t i = event; i < task->nr_counters && !errors[event]; i += task->nr_events) {
			int fd = open_perf_event(task, i, scope);

			if (fd < 0) {
				errors[event] = fd;
			} else if (task->mapped) {
				usable &= map_page(&task->counters[i], fd);
				close(fd);
			} else {
				errors[event] = keep_descriptor(&task->counters[i], fd);
			}
		}
		usable &= !is_refusal(errors[event]);
	}
	return usable;
}

/* As open_by_perf(). One descriptor has all the events, and no page. */
static bool open_by_module(const struct pmcgate *gate, struct task_counters *task,
			   enum task_scope scope, int *errors)
{
	struct pmcgate_task_event events[task->nr_counters];
	struct pmcgate_task_request request = {
		.events = (uintptr_t)events, .nr_events = task->nr_counters,
		.flags = scope == TASK_COMMAND ? PMCGATE_TASK_COMMAND : 0,
	};
	int result;

	for (size_t i = 0; i < task->nr_counters; i++) {
		uint64_t filter = 0;

		events[i] = (struct pmcgate_task_event){
			.cpu = task->set->node.kinds[i / task->nr_events].cpu,
		};
		/* A select of 0 is refused, which leaves a gap that reads as 0. */
		if (countable_events(task->set) & BIT(i % task->nr_events))
			events[i].select = select_of(task, i, &filter);
		events[i].filter = filter;
	}
	result = pmcgate__above_stdio(ioctl(gate->fd, PMCGATE_IOC_TASK_OPEN, &request));
	if (result == -ENOTTY)
		return false;
	if (result >= 0)
		result = keep_descriptor(task->counters, result);
	task->by_module = true;
	for_each_bit(event, countable_events(task->set)) {
		errors[event] = result;
		for (size_t i = event; i < task->nr_counters; i += task->nr_events)
			errors[event] = events[i].status ?: errors[event];
	}
	return true;
}

static int explain_error(const char *name, int err)
{
	switch (-err) {
	case EACCES:
	case ENOSYS:
		return fail(err, "kernel.perf_event_paranoid or a seccomp filter closes perf events to this program, and the module is too old to open them: update it");
	case EMFILE:
		return fail(err, "counting needs more file descriptors than the program can spare: raise 'ulimit -n'");
	case ENOENT:
	case ENODEV:
		return fail(-ENODEV, "the kernel's perf has no driver for this CPU's counters: count '%s' per CPU",
			    name);
	case EINVAL:
	case EPROTO:
		return fail(-EOPNOTSUPP, "the kernel's perf does not accept '%s' for a program: count it per CPU",
			    name);
	case EOPNOTSUPP:
		return fail(err, "no counter that the module allows can count '%s' correctly, or without spoiling the sibling thread's counts",
			    name);
	case EDQUOT:
		return fail(err, "a thread can have %d events, with those that it inherits: name fewer",
			    PMCGATE_MAX_TASK_EVENTS);
	case EPERM:
	case EKEYREVOKED:
		return pmcgate__call_failed(err);
	default:
		return fail(err, "perf cannot count '%s': %s", name, strerror(-err));
	}
}

/* Leave every counter closed, to be opened as @mapped or not. */
static void reset(struct task_counters *task, bool mapped)
{
	for (size_t i = 0; i < task->nr_counters; i++)
		task->counters[i] = (struct task_counter){ .page = &empty_page, .fd = -1 };
	task->mapped = mapped;
	task->by_module = false;
}

/*
 * From the fastest to read to the slowest. An inherited event has no page. On a hybrid,
 * RDPMC faults if the thread has just moved to a core that lacks the counter.
 */
static void open_all(const struct pmcgate *gate, struct task_counters *task, enum task_scope scope,
		     int *errors)
{
	bool may_call_perf = !pmcgate__under_seccomp();

	reset(task, scope == TASK_THREAD && task->set->node.nr_pmus == 1);
	if (may_call_perf && open_by_perf(task, scope, errors))
		return;
	pmcgate__task_close(task);
	if (open_by_module(gate, task, scope, errors))
		return;
	for_each_bit(event, countable_events(task->set))
		errors[event] = -ENOSYS;
	if (may_call_perf)
		open_by_perf(task, scope, errors);
}

void pmcgate__task_open(const struct pmcgate *gate, struct event_set *set, enum task_scope scope,
			struct task_counters *task)
{
	int errors[MAX_EVENTS] = { 0 };

	task->set = set;
	task->nr_events = set->list.count;
	task->nr_counters = task->nr_events * (set->node.nr_kinds ?: 1);
	task->missing = set->rejected;
	reset(task, false);
	if (countable_events(set))
		open_all(gate, task, scope, errors);
	for_each_bit(event, countable_events(set)) {
		if (!errors[event])
			continue;
		task->missing |= BIT(event);
		pmcgate__event_explain(set, event, explain_error(set->list.names[event], errors[event]));
	}
}

void pmcgate__task_close_descriptors(const struct task_counters *task)
{
	for (const struct task_counter *counter = task->counters;
	     counter < task->counters + task->nr_counters; counter++) {
		if (counter->fd < 0)
			continue;
		if (is_ours(counter))
			close(counter->fd);
		__atomic_sub_fetch(&descriptors_kept, 1, __ATOMIC_RELAXED);
	}
}

void pmcgate__task_close(struct task_counters *task)
{
	pmcgate__task_close_descriptors(task);
	for (size_t i = 0; i < task->nr_counters; i++)
		if (task->counters[i].page != &empty_page)
			munmap((void *)task->counters[i].page, getpagesize());
	reset(task, false);
}

/* The module compares the id itself, and no other kind of file knows its ioctl. */
static int read_module(const struct task_counter *counter, struct task_reading *readings, size_t count)
{
	struct pmcgate_task_read request = {
		.id = counter->id, .readings = (uintptr_t)readings, .size = count * sizeof(*readings),
	};
	int err = ioctl(counter->fd, PMCGATE_IOC_TASK_READ, &request) < 0 ? -errno : 0;

	return err && !is_ours(counter) ? -EBADF : err;
}

static int read_perf(const struct task_counter *counter, struct task_reading *reading)
{
	if (!is_ours(counter))
		return -EBADF;
	/* read() itself is a cancellation point. */
	return syscall(SYS_read, counter->fd, reading, sizeof(*reading)) < 0 ? -errno : 0;
}

/* One reading for each counter. */
static int read_descriptors(const struct task_counters *task, struct task_reading *readings)
{
	int saved_errno = errno, err = 0;

	for (size_t i = 0; i < task->nr_counters && !err; i++) {
		if (task->counters[i].fd < 0) {
			readings[i] = (struct task_reading){ 0 };
		} else if (task->by_module) {
			err = read_module(task->counters, readings, task->nr_counters);
			break;
		} else {
			err = read_perf(&task->counters[i], &readings[i]);
		}
	}
	if (err)
		err = err == -EBADF ? fail(err, "the program has closed the descriptor of its counters") :
				      pmcgate__call_failed(err);
	errno = saved_errno;
	return err;
}

/* At any time one kind's counter runs, and all are enabled. */
static int read_kinds(const struct task_counters *task, struct task_reading *readings)
{
	struct task_reading parts[task->nr_counters];
	int err = read_descriptors(task, parts);

	for (size_t i = 0; i < task->nr_counters && !err; i++) {
		struct task_reading *sum = &readings[i % task->nr_events];

		if (i < task->nr_events)
			*sum = (struct task_reading){ .enabled_ns = parts[i].enabled_ns };
		sum->running_ns += parts[i].running_ns;
		/* A stand-in only tells time on the other kind of core from time without a counter. */
		if (!(task->missing & BIT(i % task->nr_events)) && !encoding_of(task, i)->elsewhere)
			sum->value += parts[i].value;
	}
	return err;
}

int pmcgate__task_read(const struct task_counters *task, struct task_reading *readings)
{
	return task->nr_counters == task->nr_events ? read_descriptors(task, readings) :
						      read_kinds(task, readings);
}

struct pmcgate_count pmcgate__task_count(const struct event_set *set,
					 const struct task_reading *difference)
{
	int64_t enabled_ns = (int64_t)difference->enabled_ns;
	int64_t running_ns = (int64_t)difference->running_ns;
	int64_t slack_ns = set->node.nr_kinds > 1 ? enabled_ns / HYBRID_SLACK_PARTS : 0;

	if (difference->value > MAX_JUMP + MAX_EVENTS_PER_NS * difference->running_ns)
		return NO_COUNT(PMCGATE_DISTURBED);
	if (running_ns + slack_ns >= enabled_ns)
		return (struct pmcgate_count){ .value = difference->value, .share = 1 };
	if (running_ns <= 0)
		return NO_COUNT(PMCGATE_UNCOUNTED);
	return (struct pmcgate_count){
		.value = extrapolate(difference->value, running_ns, enabled_ns),
		.share = (double)running_ns / (double)enabled_ns,
		.status = PMCGATE_ESTIMATE,
	};
}
