/* SPDX-License-Identifier: GPL-2.0 */
/* Every call from QEMU into the model; ../hooks says where each goes. */
#ifndef MODEL_HOOKS_H
#define MODEL_HOOKS_H

struct Aml;

/* @host_pc lets an instruction fault. A true result means "handled". */
void model_cpuid(CPUState *cs, uintptr_t host_pc);
void model_rdpmc(CPUState *cs, uintptr_t host_pc);
bool model_msr(CPUState *cs, bool write, uintptr_t host_pc);
bool model_cf8(uint32_t address, unsigned int bytes, bool write, uint64_t *value);
bool model_ecam(uint64_t address, unsigned int bytes, bool write, uint64_t *value);

uint64_t model_tsc(void);
void model_running(CPUState *cs, bool running);
void model_pause(CPUState *cs);
void model_int3(CPUState *cs, uintptr_t host_pc);
int64_t model_apic_clock(void);
int64_t model_pm_clock(void);
void model_unretire(CPUState *cs, uint32_t hflags);
void model_count_syscall(void);
void model_count_interrupt(void);
void model_count_nmi(void);
void model_count_ipi(CPUState *target);
void model_wait_latency(void);
void model_shutdown(void);

/* Returns the last bus that is left to QEMU's own host bridge. */
int model_acpi_buses(struct Aml *dsdt);
void model_acpi_segments(GArray *mcfg);

enum model_touch { MODEL_LOAD, MODEL_STORE, MODEL_FLUSH, MODEL_TOUCHES };

extern bool model_cache_on;

#endif
