/* Four SPUs share counters, and plain data behind a mutex. */
#include <assert.h>
#include <cell.h>
#include <libsync.h>

enum { SPUS = 4, ROUNDS = 20 };
enum { TICKETS = 0, WIDE = 8, STOCK = 128, MUTEX = 256, CONDITION = 384, DONE = 512, TURN = 640, LEFT = 768 };

static uint32_t line[32] __attribute__((aligned(128)));

static void alone(uint64_t at) {
    uint64_t *wide = (uint64_t *)line;
    assert(spu_atomic_store32(line, at, 6) == 0 && spu_atomic_or32(line, at, 9) == 6);
    assert(spu_atomic_and32(line, at, 5) == 15 && spu_atomic_sub32(line, at, 3) == 5);
    assert(spu_atomic_compare_and_swap32(line, at, 7, 8) == 2 && spu_atomic_compare_and_swap32(line, at, 2, 8) == 8);
    assert(cellAtomicCompareAndSwap32(line, at, 8, 1) == 8 && cellAtomicTestAndDecr32(line, at) == 1);
    assert(cellAtomicTestAndDecr32(line, at) == 0 && cellAtomicDecr64(wide, at + 8) == 0);
    assert(cellAtomicLockLine64(wide, at + 8) == -1ULL && cellAtomicStoreConditional64(wide, at + 8, 3) == 0);
    assert(cellAtomicStoreConditional64(wide, at + 8, 4) != 0 && cellAtomicNop64(wide, at + 8) == 3);
    atomic_set(at, 3);
    assert(atomic_inc_return(at) == 3 && !atomic_sub_and_test(3, at) && atomic_dec_and_test(at));
    assert(mutex_trylock(at) && !mutex_trylock(at));
}

int main(uint64_t spu, uint64_t ea) {
    const uint32_t me = cellAtomicIncr32(line, ea + TICKETS);
    for (int round = 0; round < ROUNDS; round++) {
        spu_atomic_add64((uint64_t *)line, ea + WIDE, 0x80000000);
        mutex_lock(ea + MUTEX);
        while (cellDmaGetUint32(ea + TURN, 0, 0, 0) % SPUS != me)
            cond_wait(ea + CONDITION, ea + MUTEX);
        cellDmaPutUint32(cellDmaGetUint32(ea + TURN, 0, 0, 0) + 1, ea + TURN, 0, 0, 0);
        cond_broadcast(ea + CONDITION);
        mutex_unlock(ea + MUTEX);
    }
    if (atomic_inc_return(ea + LEFT) == SPUS - 1)
        complete(ea + DONE);
    if (me > 0)
        return CELL_OK;
    wait_for_completion(ea + DONE);
    assert(cellDmaGetUint32(ea + TURN, 0, 0, 0) == SPUS * ROUNDS && atomic_read(ea + DONE) == 0);
    assert(spu_atomic_nop64((uint64_t *)line, ea + WIDE) == 0x80000000ULL * SPUS * ROUNDS);
    alone(ea + STOCK);
    return CELL_OK;
}
