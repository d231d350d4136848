/* A 64-bit clock and periodic timers, with newlib's names. They run on the decrementer's interrupt:

       spu_slih_register(MFC_DECREMENTER_EVENT, spu_clock_slih);
       spu_clock_start();

   Times are in ticks of the decrementer, which the program must then leave alone. Errors are negative. */
#ifndef _SPU_TIMER_H
#define _SPU_TIMER_H

#include <stdint.h>

#define SPU_TIMER_NTIMERS 4
#define SPU_TIMER_MIN_INTERVAL 100

#define SPU_CLOCK_ERR_NOT_RUNNING (-2)
#define SPU_CLOCK_ERR_STILL_RUNNING (-3)
#define SPU_CLOCK_ERR_TIMERS_ACTIVE (-4)
#define SPU_TIMER_ERR_INVALID_PARM (-10)
#define SPU_TIMER_ERR_NONE_FREE (-11)
#define SPU_TIMER_ERR_INVALID_ID (-12)
#define SPU_TIMER_ERR_ACTIVE (-13)
#define SPU_TIMER_ERR_NOT_ACTIVE (-14)
#define SPU_TIMER_ERR_NOCLOCK (-15)
#define SPU_TIMER_ERR_FREE (-16)
#define SPU_TIMER_ERR_NOT_STOPPED (-17)

/* A handler is given the events that are still to be handled, and gives back those that it left. */
typedef unsigned (*spu_slih_func)(unsigned);
void spu_slih_register(unsigned __events, spu_slih_func __handler);
unsigned spu_clock_slih(unsigned __events);

/* Starts nest: the clock runs until it has been stopped as often. */
void spu_clock_start(void);
int spu_clock_stop(void);
/* The ticks since the start, or 0 if it is stopped. */
uint64_t spu_clock_read(void);
/* A PS3's ticks in a second. */
unsigned spu_timebase(void);

/* Gives a timer's id. Once that is started, the handler gets it after each interval. */
int spu_timer_alloc(int __interval, void (*__handler)(int));
int spu_timer_free(int __id);
int spu_timer_start(int __id);
int spu_timer_stop(int __id);

#endif
