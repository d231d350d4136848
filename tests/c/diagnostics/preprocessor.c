#include "missing.h" // error: cannot find `missing.h`
int never_reached = ;

#include <spu_intrinsic.h> // error: did you mean `spu_intrinsics.h`?

#inclde <stdio.h> // error: did you mean `include`?
#error not for this chip // error: #error not for this chip
#warning slow path // warning: #warning slow path
#endif // error: `#endif` without `#if`
#ifdef // error: `#ifdef` needs the name of a macro
#else
#elif 1 // error: `#elif` after `#else`
#endif
#if 1 // error: this `#if` has no `#endif`

#if 1 / 0 // error: division by zero
#elif 1
#endif
#if (1 + // error: expected a value
#endif
#if VERSION(2) // error: `VERSION` is not a macro with parameters
#endif

#define TWICE(a, a) // error: two parameters are called `a`
#define QUOTE(a) #b // error: `#` must be followed by a parameter
#define END(a) a ## // error: `##` cannot be at either end
#define PAIR(a, b) a ## b
PAIR(1) // error: macro `PAIR` takes 2 arguments, but has 1
PAIR(+, /) // error: pasting gives `+/`
PAIR(1, // error: the arguments of `PAIR` have no `)`

#define SAME (1 + 2)
#define SAME (1 + 2)
#define SAME (1+2) // warning: `SAME` is redefined differently

int a; /* // error: this comment never ends

char *s = "open; // error: this quote is not closed
;
int at = 1 @ 2; // error: stray `@`
int n = 09; // error: `09` is not a valid number
int big = 99999999999999999999; // error: does not fit in 64 bits
char c = ''; // error: empty character constant
char *e = "\x"; // error: invalid escape sequence
