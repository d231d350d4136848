/* The loops of sys/spu_atomic.h. */

#include <sys/spu_atomic.h>

/* The body of a function that stores `result` if `stores` holds. Both may use `old`. */
#define BODY(n, stores, result) \
    { \
        uint##n##_t old; \
        do \
            old = spu_atomic_lock_line##n(line, ea); \
        while ((stores) && spu_atomic_store_conditional##n(line, ea, result)); \
        return old; \
    }
#define UNARY(name, n, stores, result) \
    uint##n##_t spu_atomic_##name##n(uint##n##_t *line, uint64_t ea) BODY(n, stores, result)
#define BINARY(name, n, result) \
    uint##n##_t spu_atomic_##name##n(uint##n##_t *line, uint64_t ea, uint##n##_t value) BODY(n, 1, result)

#define ATOMICS(n) \
    UNARY(nop, n, 0, old) \
    UNARY(incr, n, 1, old + 1) \
    UNARY(decr, n, 1, old - 1) \
    UNARY(test_and_decr, n, old != 0, old - 1) \
    BINARY(add, n, old + value) \
    BINARY(sub, n, old - value) \
    BINARY(and, n, old & value) \
    BINARY(or, n, old | value) \
    BINARY(store, n, value) \
    uint##n##_t __spu_atomic_compare_exchange##n(uint##n##_t *line, uint64_t ea, uint##n##_t expected, \
                                                 uint##n##_t value) BODY(n, old == expected, value) \
    uint##n##_t spu_atomic_compare_and_swap##n(uint##n##_t *line, uint64_t ea, uint##n##_t expected, \
                                               uint##n##_t value) { \
        const uint##n##_t old = __spu_atomic_compare_exchange##n(line, ea, expected, value); \
        return old == expected ? value : old; \
    }

ATOMICS(32)
ATOMICS(64)
