/* Classes of ASCII characters. */
#ifndef _CTYPE_H
#define _CTYPE_H

int isalnum(int);
int isalpha(int);
int isascii(int);
int isblank(int);
int iscntrl(int);
int isdigit(int);
int isgraph(int);
int islower(int);
int isprint(int);
int ispunct(int);
int isspace(int);
int isupper(int);
int isxdigit(int);
int tolower(int);
int toupper(int);

#if __STDC_HOSTED__ || defined _GNU_SOURCE
#define toascii(c) ((c) & 0x7F)
#define _tolower(c) tolower(c)
#define _toupper(c) toupper(c)
#endif

#endif
