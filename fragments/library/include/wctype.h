/* Classes of wide characters. In the one locale, "C", they are those of ctype.h. */
#ifndef _WCTYPE_H
#define _WCTYPE_H

#include <wchar.h>

int iswalnum(wint_t) __asm__("isalnum");
int iswalpha(wint_t) __asm__("isalpha");
int iswblank(wint_t) __asm__("isblank");
int iswcntrl(wint_t) __asm__("iscntrl");
int iswdigit(wint_t) __asm__("isdigit");
int iswgraph(wint_t) __asm__("isgraph");
int iswlower(wint_t) __asm__("islower");
int iswprint(wint_t) __asm__("isprint");
int iswpunct(wint_t) __asm__("ispunct");
int iswspace(wint_t) __asm__("isspace");
int iswupper(wint_t) __asm__("isupper");
int iswxdigit(wint_t) __asm__("isxdigit");
wint_t towlower(wint_t) __asm__("tolower");
wint_t towupper(wint_t) __asm__("toupper");

#endif
