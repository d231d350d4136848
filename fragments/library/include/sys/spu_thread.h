/* Where a PS3's SPU threads find one another, and how they end. */
#ifndef _SYS_SPU_THREAD_H
#define _SYS_SPU_THREAD_H

#include <stdint.h>

/* Thread n's local store is at SPU_THREAD_BASE + n * SPU_THREAD_OFFSET, and its signal registers above it. */
#define SPU_THREAD_BASE 0xF0000000ULL
#define SPU_THREAD_OFFSET 0x00100000ULL
#define SPU_THREAD_Sig_Notify_1 0x5400C
#define SPU_THREAD_Sig_Notify_2 0x5C00C

#define SYS_SPU_THREAD_BASE_LOW 0xF0000000U
#define SYS_SPU_THREAD_OFFSET 0x00100000U
#define SYS_SPU_THREAD_LS_BASE 0
#define SYS_SPU_THREAD_SNR1 SPU_THREAD_Sig_Notify_1
#define SYS_SPU_THREAD_SNR2 SPU_THREAD_Sig_Notify_2

_Noreturn void spu_thread_exit(int);
_Noreturn void spu_thread_group_exit(int);
void spu_thread_group_yield(void);

#define sys_spu_thread_exit spu_thread_exit
#define sys_spu_thread_group_exit spu_thread_group_exit
#define sys_spu_thread_group_yield spu_thread_group_yield

#endif
