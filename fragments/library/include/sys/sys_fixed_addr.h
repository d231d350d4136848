/* Where a PS3 maps raw SPU number n: its local store, then its registers, from BASE_ADDR + n * OFFSET. */
#ifndef _SYS_SYS_FIXED_ADDR_H
#define _SYS_SYS_FIXED_ADDR_H

#define RAW_SPU_BASE_ADDR 0xE0000000UL
#define RAW_SPU_OFFSET 0x00100000UL
#define RAW_SPU_LS_OFFSET 0x00000000UL
#define RAW_SPU_PROB_OFFSET 0x00040000UL

#endif
