// SPDX-License-Identifier: GPL-2.0
/*
 * The cache mode: user-mode loads and stores go through one write-back,
 * write-allocate cache per socket, with no prefetch and no coherence.
 */
#include "machine.h"

#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/boards.h"
#include "hw/i386/x86.h"

#define SETS		(machine.set.cache_kib * KiB / MODEL_LINE_BYTES / CACHE_WAYS)
#define RECENT_BITS	8

/* An entry is the line's physical address with these in its low bits. */
#define VALID		BIT_ULL(0)
#define DIRTY		BIT_ULL(1)

bool model_cache_on;

/* Of one socket after another. A set's last entry is the next to go. */
static uint64_t (*sets)[CACHE_WAYS];
/* Stands for a core's private caches: a hit here is no reference, and takes no lock. */
static uint64_t recent[MODEL_MAX_CPUS][1 << RECENT_BITS];

void cache_build(void)
{
	if (!SETS)
		bad_key("cache-kib", "0", "a size");
	sets = g_malloc0_n(machine.sockets * SETS, sizeof(*sets));
	model_cache_on = machine.set.cache;
}

void cache_switch(bool on)
{
	if (on == model_cache_on)
		return;
	memset(sets, 0, machine.sockets * SETS * sizeof(*sets));
	memset(recent, 0, sizeof(recent));
	model_cache_on = on;
	tb_flush(current_cpu);
}

/* Nodes are equal shares of RAM, which continues at 4 GiB after the PCI hole. */
static unsigned int home_node(uint64_t address)
{
	if (address >= 4 * GiB)
		address -= 4 * GiB - X86_MACHINE(current_machine)->below_4g_mem_size;
	return MIN(address / (current_machine->ram_size / machine.nodes), machine.nodes - 1);
}

static unsigned int home_socket(uint64_t address)
{
	return home_node(address) / (machine.nodes / machine.sockets);
}

static enum distance distance_to(const struct core *core, uint64_t address)
{
	if (home_socket(address) != core->die->index / machine.set.dies)
		return OTHER_SOCKET;
	return home_node(address) == core->cs->cpu_index * machine.nodes / machine.cpus ?
	       OWN_NODE : OWN_SOCKET;
}

/* A socket interleaves lines over its populated channels. */
static void reach_dram(uint64_t address, bool write)
{
	struct die *dies = &machine.die[home_socket(address) * machine.set.dies];
	struct channel *populated[MODEL_MAX_CHANNELS];
	struct model_lines *arrived;
	unsigned int count = 0;

	for (struct die *die = dies; die < dies + machine.set.dies; die++)
		for_each_channel(channel, die)
			if (!(channel->is.faults & MODEL_FAULT_UNPOPULATED))
				populated[count++] = channel;
	if (!count)
		return;
	arrived = &populated[address / MODEL_LINE_BYTES % count]->arrived;
	++*(write ? &arrived->writes : &arrived->reads);
}

static uint64_t *set_of(unsigned int socket, uint64_t line)
{
	return sets[socket * SETS + line / MODEL_LINE_BYTES % SETS];
}

static bool holds(uint64_t entry, uint64_t line)
{
	return (entry & ~DIRTY) == ((line & ~DIRTY) | VALID);
}

static void reference(struct core *core, uint64_t entry)
{
	uint64_t *set = set_of(core->die->index / machine.set.dies, entry);
	unsigned int way = 0;

	core->done.cache_references++;
	/* Empty ways come last. */
	while (way < CACHE_WAYS - 1 && set[way] && !holds(set[way], entry))
		way++;
	if (holds(set[way], entry)) {
		entry |= set[way];
	} else {
		core->done.cache_misses[distance_to(core, entry)][!!(entry & DIRTY)]++;
		reach_dram(entry, false);
		if (set[way] & DIRTY)
			reach_dram(set[way], true);
		/* A new line is the next to go, so a stream leaves the older ones where they are. */
		if (machine.set.cache_keeps) {
			set[way] = entry;
			return;
		}
	}
	memmove(&set[1], &set[0], way * sizeof(*set));
	set[0] = entry;
}

static void flush(uint64_t *set, uint64_t line)
{
	for (unsigned int way = 0; way < CACHE_WAYS; way++) {
		if (!holds(set[way], line))
			continue;
		if (set[way] & DIRTY)
			reach_dram(line, true);
		memmove(&set[way], &set[way + 1], (CACHE_WAYS - 1 - way) * sizeof(*set));
		set[CACHE_WAYS - 1] = 0;
	}
}

/* Hashed, since arrays that are walked together tend to share their low bits. */
static uint64_t *recent_slot(unsigned int cpu, uint64_t line)
{
	return &recent[cpu][line * 0x9e3779b97f4a7c15ull >> (64 - RECENT_BITS)];
}

/* Runs before the access. One that is about to fault is seen when it runs again. */
void helper_model_touch(CPUX86State *env, target_ulong address, uint32_t how)
{
	CPUState *cs = env_cpu(env);
	enum model_touch touch = how % MODEL_TOUCHES;
	CPUTLBEntryFull *page;
	uint64_t line, entry, *slot;
	void *host;

	if (probe_access_full(env, address, touch == MODEL_STORE ? MMU_DATA_STORE : MMU_DATA_LOAD,
			      how / MODEL_TOUCHES, true, &host, &page, GETPC()) &
	    (TLB_INVALID_MASK | TLB_MMIO))
		return;
	line = (page->phys_addr & TARGET_PAGE_MASK) | (address & ~TARGET_PAGE_MASK & -MODEL_LINE_BYTES);
	slot = recent_slot(cs->cpu_index, line);
	entry = line | VALID | (touch == MODEL_STORE ? DIRTY : 0);
	if (touch != MODEL_FLUSH && (*slot == entry || *slot == (entry | DIRTY)))
		return;

	QEMU_LOCK_GUARD(&machine.lock);
	if (touch != MODEL_FLUSH) {
		*slot = entry;
		reference(core_of(cs), entry);
		return;
	}
	for (unsigned int cpu = 0; cpu < machine.cpus; cpu++)
		if (holds(*recent_slot(cpu, line), line))
			*recent_slot(cpu, line) = 0;
	for (unsigned int socket = 0; socket < machine.sockets; socket++)
		flush(set_of(socket, line), line);
}
