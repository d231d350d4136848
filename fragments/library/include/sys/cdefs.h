/* The macros with which the headers of BSD and newlib declare things. */
#ifndef _SYS_CDEFS_H
#define _SYS_CDEFS_H

#include <stddef.h>

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif
#define _BEGIN_STD_C __BEGIN_DECLS
#define _END_STD_C __END_DECLS

#define __P(parameters) parameters
#define __CONCAT1(a, b) a##b
#define __CONCAT(a, b) __CONCAT1(a, b)
#define __STRING(text) #text
#define __XSTRING(text) __STRING(text)
#define __GNUC_PREREQ(major, minor) (__GNUC__ * 100 + __GNUC_MINOR__ >= (major) * 100 + (minor))
#define __GNUC_PREREQ__ __GNUC_PREREQ

#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define __always_inline __inline__ __attribute__((__always_inline__))
#define __dead2 __attribute__((__noreturn__))
#define __noinline __attribute__((__noinline__))
#define __packed __attribute__((__packed__))
#define __printflike(format, first) __attribute__((__format__(__printf__, format, first)))
#define __section(name) __attribute__((__section__(name)))
#define __unused __attribute__((__unused__))
#define __used __attribute__((__used__))
#define __predict_true(condition) __builtin_expect(!!(condition), 1)
#define __predict_false(condition) __builtin_expect(!!(condition), 0)

#endif
