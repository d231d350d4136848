/* The clock, timers and event handlers of spu_timer.h. */

#define SPU_MFCIO_INTERRUPT_SAFE
#include <private/services.h>
#include <spu_mfcio.h>
#include <spu_timer.h>

/* The decrementer is set neither so low that its event could pass unseen, nor so high that it could wrap. */
enum { SHORTEST_WAIT = 16, LONGEST_WAIT = 1 << 30 };

typedef struct {
    uint64_t due;
    /* Null if the timer is free. */
    void (*handler)(int);
    int interval, is_active;
} timer;

void __spu_interrupt(void);

static spu_slih_func handlers[32];
static timer timers[SPU_TIMER_NTIMERS];
static unsigned starts;
/* The time at which the decrementer reads 0. */
static uint64_t zero_at;

static void check_handler(void) {
    void (*volatile entry)(void) = __spu_interrupt;
    if (entry)
        __spu_fail("spu_timer.h needs its interrupt handler at address 0, which a job, or a program with a "
                   "section .interrupt of its own, cannot give it");
}

void spu_slih_register(unsigned events, spu_slih_func handler) {
    check_handler();
    for (int bit = 0; bit < 32; bit++)
        if (events >> bit & 1)
            handlers[bit] = handler;
}

void __spu_handle_events(void) {
    unsigned events = spu_read_event_status();
    spu_write_event_ack(events);
    while (events) {
        const int bit = 31 - __builtin_clz(events);
        if (!handlers[bit])
            __spu_fail("event %#x interrupted the SPU, and spu_slih_register has given it no handler", 1u << bit);
        events = handlers[bit](events) & ~(1u << bit);
    }
}

static uint64_t now(void) {
    return zero_at - (int)spu_read_decrementer();
}

/* Has the decrementer's event come when the next timer is due. To lose as little time as can be, it
   only adds to the count. */
static void schedule(void) {
    const uint64_t present = now();
    int64_t wait = LONGEST_WAIT;
    for (timer *it = timers; it < timers + SPU_TIMER_NTIMERS; it++)
        if (it->is_active && (int64_t)(it->due - present) < wait)
            wait = it->due - present;
    const uint64_t wake_at = present + (wait > SHORTEST_WAIT ? wait : SHORTEST_WAIT);
    const unsigned added = wake_at - zero_at;
    spu_write_decrementer(spu_read_decrementer() + added);
    zero_at = wake_at;
}

/* A timer that has fallen a whole interval behind skips the calls that it missed. */
unsigned spu_clock_slih(unsigned events) {
    for (int id = 0; id < SPU_TIMER_NTIMERS; id++) {
        timer *it = &timers[id];
        const uint64_t present = now();
        if (it->is_active && it->due <= present) {
            it->due = (it->due + it->interval > present ? it->due : present) + it->interval;
            it->handler(id);
        }
    }
    if (starts > 0)
        schedule();
    return events & ~MFC_DECREMENTER_EVENT;
}

void spu_clock_start(void) {
    if (starts++ > 0)
        return;
    check_handler();
    spu_idisable();
    spu_write_decrementer(LONGEST_WAIT);
    zero_at = LONGEST_WAIT;
    spu_write_event_mask(spu_read_event_mask() | MFC_DECREMENTER_EVENT);
    spu_ienable();
}

int spu_clock_stop(void) {
    if (starts == 0)
        return SPU_CLOCK_ERR_NOT_RUNNING;
    if (starts > 1)
        return starts--, SPU_CLOCK_ERR_STILL_RUNNING;
    for (int id = 0; id < SPU_TIMER_NTIMERS; id++)
        if (timers[id].is_active)
            return SPU_CLOCK_ERR_TIMERS_ACTIVE;
    const unsigned status = mfc_begin_critical_section();
    const unsigned others = spu_read_event_mask() & ~MFC_DECREMENTER_EVENT;
    starts = 0;
    spu_write_event_mask(others);
    spu_write_event_ack(MFC_DECREMENTER_EVENT);
    if (others)
        mfc_end_critical_section(status);
    return 0;
}

uint64_t spu_clock_read(void) {
    const unsigned status = mfc_begin_critical_section();
    const uint64_t time = starts > 0 ? now() : 0;
    mfc_end_critical_section(status);
    return time;
}

unsigned spu_timebase(void) {
    return 79800000;
}

/* Each of the rest runs with interrupts off, since a timer's handler may call them too. */
#define UNINTERRUPTED(call) \
    const unsigned status = mfc_begin_critical_section(); \
    const int result = call; \
    mfc_end_critical_section(status); \
    return result

static int allocate(int interval, void (*handler)(int)) {
    if (interval < SPU_TIMER_MIN_INTERVAL || !handler)
        return SPU_TIMER_ERR_INVALID_PARM;
    for (int id = 0; id < SPU_TIMER_NTIMERS; id++)
        if (!timers[id].handler)
            return timers[id] = (timer){.handler = handler, .interval = interval}, id;
    return SPU_TIMER_ERR_NONE_FREE;
}

/* Gives 0 if there is such a timer, and it is active or not as is wanted. */
static int check_timer(int id, int wanted, int otherwise) {
    if (id < 0 || id >= SPU_TIMER_NTIMERS)
        return SPU_TIMER_ERR_INVALID_ID;
    return !timers[id].handler ? SPU_TIMER_ERR_FREE : timers[id].is_active != wanted ? otherwise : 0;
}

static int release(int id) {
    const int error = check_timer(id, 0, SPU_TIMER_ERR_NOT_STOPPED);
    if (!error)
        timers[id].handler = 0;
    return error;
}

static int start(int id) {
    const int error = check_timer(id, 0, SPU_TIMER_ERR_ACTIVE);
    if (error || starts == 0)
        return error ? error : SPU_TIMER_ERR_NOCLOCK;
    timers[id].due = now() + timers[id].interval;
    timers[id].is_active = 1;
    schedule();
    return 0;
}

static int stop(int id) {
    const int error = check_timer(id, 1, SPU_TIMER_ERR_NOT_ACTIVE);
    if (!error)
        timers[id].is_active = 0;
    return error;
}

int spu_timer_alloc(int interval, void (*handler)(int)) {
    UNINTERRUPTED(allocate(interval, handler));
}

int spu_timer_free(int id) {
    UNINTERRUPTED(release(id));
}

int spu_timer_start(int id) {
    UNINTERRUPTED(start(id));
}

int spu_timer_stop(int id) {
    UNINTERRUPTED(stop(id));
}
