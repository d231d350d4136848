/* Opening files by descriptor. The flags have newlib's values. */
#ifndef _FCNTL_H
#define _FCNTL_H

#include <sys/stat.h>

#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_ACCMODE 3
#define O_APPEND 0x8
#define O_CREAT 0x200
#define O_TRUNC 0x400
#define O_EXCL 0x800
#define O_SYNC 0x2000
#define O_NONBLOCK 0x4000
#define O_NOCTTY 0x8000

int open(const char *, int, ...);
int creat(const char *, mode_t);

#endif
