/* Simulated time, which starts at 0. To time code, see spu_read_decrementer. */
#ifndef _TIME_H
#define _TIME_H

#include <sys/types.h>

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

time_t time(time_t *);
int nanosleep(const struct timespec *, struct timespec *);

#endif
