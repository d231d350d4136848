#include <assert.h>
#include <spu_mfcio.h>
#include <spu_timer.h>
#include <stdlib.h>
#include <time.h>

static volatile int calls[SPU_TIMER_NTIMERS];

static void count(int id) {
    calls[id]++;
}

static void once(int id) {
    calls[id]++;
    assert(spu_timer_stop(id) == 0);
}

/* Keeps many registers, and some of the stack, in use. */
static __attribute__((noinline)) unsigned work(unsigned seed) {
    unsigned table[64], sum = 0;
    for (int i = 0; i < 64; i++)
        table[i] = seed = seed * 69069 + 1;
    for (int i = 0; i < 6400; i++)
        sum = sum * 31 + table[(sum ^ i) % 64] / (i + 1);
    return sum;
}

int main(void) {
    volatile unsigned seed = 5;
    const unsigned undisturbed = work(seed);
    assert(spu_clock_read() == 0 && spu_clock_stop() == SPU_CLOCK_ERR_NOT_RUNNING);
    assert(spu_timer_alloc(99, count) == SPU_TIMER_ERR_INVALID_PARM);
    const int fast = spu_timer_alloc(100, count), slow = spu_timer_alloc(1000, count);
    const int single = spu_timer_alloc(300, once), idle = spu_timer_alloc(100, count);
    assert(spu_timer_alloc(100, count) == SPU_TIMER_ERR_NONE_FREE);
    assert(spu_timer_start(fast) == SPU_TIMER_ERR_NOCLOCK && spu_timer_start(4) == SPU_TIMER_ERR_INVALID_ID);

    spu_slih_register(MFC_DECREMENTER_EVENT, spu_clock_slih);
    spu_clock_start();
    spu_clock_start();
    assert(!spu_timer_start(fast) && !spu_timer_start(slow) && !spu_timer_start(single));
    assert(spu_timer_start(fast) == SPU_TIMER_ERR_ACTIVE && spu_timer_free(fast) == SPU_TIMER_ERR_NOT_STOPPED);
    assert(work(seed) == undisturbed && calls[fast] > 10);
    const int periods = spu_clock_read() / 1000 + 40;
    for (uint64_t before = 0, time = 0; time < periods * 1000 + 500; before = time)
        assert((time = spu_clock_read()) >= before);
    assert(spu_clock_stop() == SPU_CLOCK_ERR_STILL_RUNNING && spu_clock_stop() == SPU_CLOCK_ERR_TIMERS_ACTIVE);
    assert(!spu_timer_stop(fast) && !spu_timer_stop(slow) && spu_timer_stop(single) == SPU_TIMER_ERR_NOT_ACTIVE);
    assert(abs(calls[fast] - (10 * periods + 5)) <= 2 && calls[slow] == periods);
    assert(calls[single] == 1 && calls[idle] == 0);

    assert(!spu_timer_free(idle) && spu_timer_free(idle) == SPU_TIMER_ERR_FREE);
    assert(spu_clock_stop() == 0 && spu_clock_read() == 0 && spu_read_machine_status() == 0);

    /* The simulator skips this idle loop, so the clock soon passes 32 bits. */
    spu_clock_start();
    assert(spu_timer_start(spu_timer_alloc(0x7FFFFFFF, count)) == 0);
    while (calls[idle] < 3) {
        spu_idisable();
        while (!spu_stat_event_status()) {}
        spu_ienable();
    }
    assert(spu_clock_read() - 3ULL * 0x7FFFFFFF < 200 && clock() / CLOCKS_PER_SEC == 80);
}
