/* POSIX's integer types, and BSD's short names. */
#ifndef _SYS_TYPES_H
#define _SYS_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef long ssize_t;
typedef long off_t;
typedef long time_t;
typedef unsigned long clock_t;
typedef unsigned int mode_t;
typedef long suseconds_t;
typedef unsigned long useconds_t;
typedef char *caddr_t;
#if __STDC_HOSTED__ || defined _GNU_SOURCE
typedef int pid_t;
typedef unsigned int dev_t, ino_t, nlink_t, uid_t, gid_t;
#endif

typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef uint8_t u_int8_t;
typedef uint16_t u_int16_t;
typedef uint32_t u_int32_t;
typedef uint64_t u_int64_t;

#endif
