/* Short names for the vector types. */
#ifndef _VEC_TYPES_H_
#define _VEC_TYPES_H_

typedef __vector signed char qword;

typedef __vector signed char vec_char16;
typedef __vector unsigned char vec_uchar16;
typedef __vector signed short vec_short8;
typedef __vector unsigned short vec_ushort8;
typedef __vector signed int vec_int4;
typedef __vector unsigned int vec_uint4;
typedef __vector signed long long vec_llong2;
typedef __vector unsigned long long vec_ullong2;
typedef __vector float vec_float4;
typedef __vector double vec_double2;

/* AltiVec's, for code shared with the PPU. */
typedef vec_uchar16 vec_bchar16;
typedef vec_ushort8 vec_bshort8;
typedef vec_ushort8 vec_pixel8;
typedef vec_uint4 vec_bint4;

#endif
