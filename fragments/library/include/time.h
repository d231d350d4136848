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

#define CLOCKS_PER_SEC 1000000
clock_t clock(void);

struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};

/* The local time is UTC. */
struct tm *gmtime(const time_t *);
struct tm *gmtime_r(const time_t *, struct tm *);
struct tm *localtime(const time_t *) __asm__("gmtime");
struct tm *localtime_r(const time_t *, struct tm *) __asm__("gmtime_r");
time_t mktime(struct tm *);
double difftime(time_t, time_t);
size_t strftime(char *, size_t, const char *, const struct tm *);
char *asctime(const struct tm *);
char *ctime(const time_t *);

#endif
