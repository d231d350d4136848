/* The host's services, as functions. spu_isa::service describes them. */
#ifndef _PRIVATE_SERVICES_H
#define _PRIVATE_SERVICES_H

#include <stdio.h>

int __spu_vfprintf(FILE *stream, const char *format, void *next, void *skip);
int __spu_vsnprintf(char *buffer, size_t size, const char *format, void *next, void *skip);
int __spu_write(FILE *stream, const void *bytes, size_t length);
void *__spu_grow_heap(size_t bytes);
_Noreturn void __spu_fail(const char *format, ...);

#endif
