/* The little of POSIX that an SPU has. */
#ifndef _UNISTD_H
#define _UNISTD_H

#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2

ssize_t write(int, const void *, size_t);
_Noreturn void _exit(int);

#endif
