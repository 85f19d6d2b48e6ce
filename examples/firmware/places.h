// The sections of corstone-300.ld in which the NPU can reach each of the model's memories.
#define IN_SRAM __attribute__((section(".sram")))
#define CARINA_ARENA_ATTRIBUTE IN_SRAM
#define CARINA_RESIDENT_ATTRIBUTE IN_SRAM
#define CARINA_MODEL_ATTRIBUTE __attribute__((section(".model")))
