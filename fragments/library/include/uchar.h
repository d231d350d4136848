/* The types of u"" and U"" literals. */
#ifndef _UCHAR_H
#define _UCHAR_H

#include <stddef.h>

#if !defined __cplusplus || __cplusplus < 201103L
typedef __CHAR16_TYPE__ char16_t;
typedef __CHAR32_TYPE__ char32_t;
#endif

#endif
