/* SPDX-License-Identifier: GPL-2.0 */
/* What the model adds to translated code. Included by QEMU's x86 translator. */
#ifndef MODEL_TRANSLATE_H
#define MODEL_TRANSLATE_H

/* TCG globals, so that counting an instruction is one add in a host register. */
static TCGv_i64 model_instructions[2];

static void model_translate_init(void)
{
	for (int user = 0; user < 2; user++)
		model_instructions[user] = tcg_global_mem_new_i64(cpu_env,
			offsetof(CPUX86State, model_instructions[user]), "instructions");
}

/*
 * An instruction is counted as it starts. That is taken back if it faults
 * (model_unretire), or jumps to itself for the next round of a REP.
 */
static void model_gen_retire(int ring, int count)
{
	tcg_gen_addi_i64(model_instructions[ring > 0], model_instructions[ring > 0], count);
}

static void model_gen_irqs_on(void)
{
	tcg_gen_st8_i32(tcg_constant_i32(true), cpu_env, offsetof(CPUX86State, model_irqs_were_on));
}

static void model_gen_touch(TCGv address, int mmu_index, enum model_touch touch)
{
	if (model_cache_on && mmu_index / 2 == MMU_USER64_IDX / 2)
		gen_helper_model_touch(cpu_env, address, tcg_constant_i32(mmu_index * MODEL_TOUCHES + touch));
}

#define MODEL_TOUCHING(access, touch, value, address, mmu_index, operation) \
	(model_gen_touch(address, mmu_index, touch), access(value, address, mmu_index, operation))

#define tcg_gen_qemu_ld_i32(...) MODEL_TOUCHING(tcg_gen_qemu_ld_i32, MODEL_LOAD, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...) MODEL_TOUCHING(tcg_gen_qemu_ld_i64, MODEL_LOAD, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...) MODEL_TOUCHING(tcg_gen_qemu_st_i32, MODEL_STORE, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...) MODEL_TOUCHING(tcg_gen_qemu_st_i64, MODEL_STORE, __VA_ARGS__)

#endif
