/* The atomics of sys/spu_atomic.h, under their names in Sony's SDK. */
#ifndef _CELL_ATOMIC_H
#define _CELL_ATOMIC_H

#include <sys/spu_atomic.h>

#define cellAtomicIncr32 spu_atomic_incr32
#define cellAtomicDecr32 spu_atomic_decr32
#define cellAtomicTestAndDecr32 spu_atomic_test_and_decr32
#define cellAtomicNop32 spu_atomic_nop32
#define cellAtomicAdd32 spu_atomic_add32
#define cellAtomicSub32 spu_atomic_sub32
#define cellAtomicAnd32 spu_atomic_and32
#define cellAtomicOr32 spu_atomic_or32
#define cellAtomicStore32 spu_atomic_store32
#define cellAtomicLockLine32 spu_atomic_lock_line32
#define cellAtomicStoreConditional32 spu_atomic_store_conditional32
#define cellAtomicIncr64 spu_atomic_incr64
#define cellAtomicDecr64 spu_atomic_decr64
#define cellAtomicTestAndDecr64 spu_atomic_test_and_decr64
#define cellAtomicNop64 spu_atomic_nop64
#define cellAtomicAdd64 spu_atomic_add64
#define cellAtomicSub64 spu_atomic_sub64
#define cellAtomicAnd64 spu_atomic_and64
#define cellAtomicOr64 spu_atomic_or64
#define cellAtomicStore64 spu_atomic_store64
#define cellAtomicLockLine64 spu_atomic_lock_line64
#define cellAtomicStoreConditional64 spu_atomic_store_conditional64

/* Unlike PSL1GHT's, these give the old value whether or not they store. */
#define cellAtomicCompareAndSwap32 __spu_atomic_compare_exchange32
#define cellAtomicCompareAndSwap64 __spu_atomic_compare_exchange64

#endif
