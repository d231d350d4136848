/* newlib's host calls, by their numbers. No function has more than four words of arguments. */
#ifndef _PRIVATE_HOST_H
#define _PRIVATE_HOST_H

#define HOST_STDIO 0x2100
#define HOST_POSIX 0x2101

int __spu_host_call(unsigned code, unsigned function, unsigned a, unsigned b, unsigned c, unsigned d);

#define HOST_CALL4(code, function, a, b, c, d, ...) \
    __spu_host_call(code, function, (unsigned)(a), (unsigned)(b), (unsigned)(c), (unsigned)(d))
#define HOST_CALL(code, function, ...) HOST_CALL4(code, function, __VA_ARGS__, 0, 0, 0, 0)

#endif
