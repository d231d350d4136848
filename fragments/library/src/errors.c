/* Error numbers as text. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

char *strerror(int number) {
    switch (number) {
    case 0: return "No error";
    case EPERM: return "Operation not permitted";
    case ENOENT: return "No such file or directory";
    case ESRCH: return "No such process";
    case EINTR: return "Interrupted call";
    case EIO: return "Input/output error";
    case EAGAIN: return "Try again";
    case EACCES: return "Permission denied";
    case EFAULT: return "Bad address";
    case EBUSY: return "Device or resource busy";
    case EEXIST: return "File exists";
    case ENOTDIR: return "Not a directory";
    case EISDIR: return "Is a directory";
    case EMFILE: return "Too many open files";
    case EFBIG: return "File too large";
    case ENOSPC: return "No space left on device";
    case ESPIPE: return "Illegal seek";
    case EROFS: return "Read-only file system";
    case ENAMETOOLONG: return "File name too long";
    case ENOSYS: return "Function not implemented";
    case ENOTEMPTY: return "Directory not empty";
    case EOVERFLOW: return "Value too large";
    case EBADF: return "No such stream";
    case ENOMEM: return "Out of memory";
    case EINVAL: return "Invalid argument";
    case EDOM: return "Argument outside the domain";
    case ERANGE: return "Result out of range";
    case EILSEQ: return "Invalid character";
    default: return "Unknown error";
    }
}

void perror(const char *what) {
    if (what && *what)
        fprintf(stderr, "%s: ", what);
    fprintf(stderr, "%s\n", strerror(errno));
}
