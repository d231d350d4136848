/* How a PS3's SPU thread ends. */
#ifndef _SYS_SPU_THREAD_H
#define _SYS_SPU_THREAD_H

#include <stdint.h>

_Noreturn void spu_thread_exit(int);
_Noreturn void spu_thread_group_exit(int);
void spu_thread_group_yield(void);

#define sys_spu_thread_exit spu_thread_exit
#define sys_spu_thread_group_exit spu_thread_group_exit
#define sys_spu_thread_group_yield spu_thread_group_yield

#endif
