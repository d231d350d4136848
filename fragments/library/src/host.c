/* The SPU's side of newlib's host calls. */

#include <errno.h>
#include <private/host.h>
#include <spu_intrinsics.h>
#include <sys/syscall.h>

#define NOP 0x40200000
#define RETURN 0x35000000

/* The operands of a call are part of its code, so that has to be written before it can run. */
static volatile vec_uint4 instructions;

int __send_to_ppe(unsigned code, unsigned function, void *block) {
    instructions = (vec_uint4){code, function << 24 | (unsigned)block, NOP, RETURN};
    spu_sync();
    ((void (*)(void))(unsigned)&instructions)();
    volatile int *answer = block;
    if (answer[3] != 0)
        errno = answer[3];
    return answer[0];
}

int __spu_host_call(unsigned code, unsigned function, unsigned a, unsigned b, unsigned c, unsigned d) {
    vec_uint4 block[] = {{a, 0, 0, 0}, {b, 0, 0, 0}, {c, 0, 0, 0}, {d, 0, 0, 0}};
    return __send_to_ppe(code, function, block);
}
