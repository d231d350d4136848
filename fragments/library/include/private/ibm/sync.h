/* Counters and locks in main memory, under their names in IBM's libsync. Each is a 32-bit word, and is
   named by its effective address. Whatever waits does so by polling. */
#ifndef _PRIVATE_IBM_SYNC_H
#define _PRIVATE_IBM_SYNC_H

#include <spu_atomic.h>
#include <spu_mfcio.h>

_Noreturn void __spu_fail(const char *, ...);

typedef unsigned long long eaddr_t;
typedef eaddr_t atomic_ea_t, mutex_ea_t, cond_ea_t, completion_ea_t;

static inline uint32_t __sync_address(eaddr_t __at) {
    if (__builtin_expect(__at >> 32, 0))
        __spu_fail("a lock or counter at %#llx lies outside main memory", __at);
    return (uint32_t)__at;
}

static inline int _atomic_read(atomic_ea_t __at) {
    return atomic_load_i32(__sync_address(__at));
}

static inline void _atomic_set(atomic_ea_t __at, int __value) {
    atomic_store_i32(__sync_address(__at), __value);
}

/* Those that end in _return give the old value, and those in _and_test whether the new one is 0. */

static inline int _atomic_add_return(int __amount, atomic_ea_t __at) {
    return atomic_add_i32(__sync_address(__at), __amount);
}

static inline int _atomic_sub_return(int __amount, atomic_ea_t __at) {
    return atomic_sub_i32(__sync_address(__at), __amount);
}

#define _atomic_add(amount, at) ((void)_atomic_add_return(amount, at))
#define _atomic_sub(amount, at) ((void)_atomic_sub_return(amount, at))
#define _atomic_inc_return(at) _atomic_add_return(1, at)
#define _atomic_dec_return(at) _atomic_sub_return(1, at)
#define _atomic_inc(at) _atomic_add(1, at)
#define _atomic_dec(at) _atomic_sub(1, at)
#define _atomic_dec_and_test(at) _atomic_sub_and_test(1, at)

static inline int _atomic_sub_and_test(int __amount, atomic_ea_t __at) {
    return _atomic_sub_return(__amount, __at) == __amount;
}

/* A mutex is 1 while it is held. */

static inline void _mutex_init(mutex_ea_t __at) {
    _atomic_set(__at, 0);
}

/* Gives 1 if it took the mutex. */
static inline int _mutex_trylock(mutex_ea_t __at) {
    return atomic_compare_exchange_u32(__sync_address(__at), 0, 1) == 0;
}

static inline void _mutex_lock(mutex_ea_t __at) {
    while (!_mutex_trylock(__at)) {}
}

static inline void _mutex_unlock(mutex_ea_t __at) {
    _atomic_set(__at, 0);
}

/* A condition counts the waits that have begun, and how many of them may end. Both counts wrap. */
typedef struct {
    uint16_t __woken, __begun;
} __cond_counts;

static inline void _cond_init(cond_ea_t __at) {
    _atomic_set(__at, 0);
}

static inline void _cond_wait(cond_ea_t __condition, mutex_ea_t __mutex) {
    uint32_t __at = __sync_address(__condition);
    uint16_t __turn;
    do
        __turn = atomic_reserve(__cond_counts, __at)->__begun++;
    while (!atomic_commit(__at));
    _mutex_unlock(__mutex);
    while ((int16_t)((atomic_load_u32(__at) >> 16) - __turn) <= 0) {}
    _mutex_lock(__mutex);
}

static inline void __cond_wake(uint32_t __at, int __all) {
    do {
        __cond_counts *__counts = atomic_reserve(__cond_counts, __at);
        if (__counts->__woken != __counts->__begun)
            __counts->__woken = __all ? __counts->__begun : __counts->__woken + 1;
    } while (!atomic_commit(__at));
}

static inline void _cond_signal(cond_ea_t __at) {
    __cond_wake(__sync_address(__at), 0);
}

static inline void _cond_broadcast(cond_ea_t __at) {
    __cond_wake(__sync_address(__at), 1);
}

/* A completion is 1 until one waiter has seen it, or -1 for all waiters. */

static inline void _init_completion(completion_ea_t __at) {
    _atomic_set(__at, 0);
}

static inline void _complete(completion_ea_t __at) {
    atomic_compare_exchange_i32(__sync_address(__at), 0, 1);
}

static inline void _complete_all(completion_ea_t __at) {
    _atomic_set(__at, -1);
}

static inline void _wait_for_completion(completion_ea_t __at) {
    while (atomic_compare_exchange_i32(__sync_address(__at), 1, 0) == 0) {}
}

#endif
