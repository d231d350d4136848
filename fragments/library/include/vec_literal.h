/* IBM's macros for vector constants. They may initialise statics. */
#ifndef _VEC_LITERAL_H
#define _VEC_LITERAL_H

#include <spu_intrinsics.h>

#define VEC_LITERAL(type, ...) ((type){__VA_ARGS__})

#define __TIMES_2(x) x, x
#define __TIMES_4(x) x, x, x, x
#define __TIMES_8(x) __TIMES_4(x), __TIMES_4(x)
#define __TIMES_16(x) __TIMES_8(x), __TIMES_8(x)
#define VEC_SPLAT_U8(x) ((__vector unsigned char){__TIMES_16(x)})
#define VEC_SPLAT_S8(x) ((__vector signed char){__TIMES_16(x)})
#define VEC_SPLAT_U16(x) ((__vector unsigned short){__TIMES_8(x)})
#define VEC_SPLAT_S16(x) ((__vector short){__TIMES_8(x)})
#define VEC_SPLAT_U32(x) ((__vector unsigned){__TIMES_4(x)})
#define VEC_SPLAT_S32(x) ((__vector int){__TIMES_4(x)})
#define VEC_SPLAT_U64(x) ((__vector unsigned long long){__TIMES_2(x)})
#define VEC_SPLAT_S64(x) ((__vector long long){__TIMES_2(x)})
#define VEC_SPLAT_F32(x) ((__vector float){__TIMES_4(x)})
#define VEC_SPLAT_F64(x) ((__vector double){__TIMES_2(x)})

#endif
