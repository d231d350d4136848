uint32_t count; // error: add `#include <stdint.h>`
flaot speed; // error: did you mean `float`?
struct truck { int x; };
truck first; // error: C calls the type `struct truck`
int uses_them(void) { return count + speed + first.x; }

int a = 1 // error: expected `;` after this
int b = a; // error: a static object's initialiser must be constant
float a; // error: `a` is `float` here, but was `int`
int a = 2; // error: `a` is defined twice
static int a; // error: `a` is `static` here, but was not before
long char c; // error: these words do not make a type
static extern int d; // error: only one storage class
void nothing; // error: `nothing` has the incomplete type `void`
int negative[-1]; // error: cannot be negative
int variable[a]; // error: an array's length must be an integer constant
int returns(void)[2]; // error: a function cannot return `int [2]`
_Static_assert(sizeof(long) == 8, "LP64"); // error: static assertion failed: LP64
_Alignas(3) int odd; // error: a power of two

struct list { struct list self; // error: the incomplete type `struct list`
    int wide : 33; // error: cannot be 33 bits wide
    float real : 2; // error: a bit-field must be an integer
};
struct twin { int x; union { int x; }; }; // error: two members called `x`
struct list { int x; }; // error: `struct list` is defined twice
union list *wrong; // error: `list` is the tag of `struct list`
struct early { int a[]; int b; }; // error: only the last member
enum { ONE, ONE }; // error: `ONE` is defined twice

struct point { int x, y; };
struct point typo = { .z = 1 }; // error: has no member `z`
int past[2] = { [2] = 1 }; // error: `int [2]` has no such element
int bare[2] = 1; // error: an array's initialiser needs braces
struct point many = { 1, 2, 3 }; // warning: has no room for this initialiser
char cut[2] = "abc"; // warning: this string is cut to fit
unsigned char wrapped = 300; // warning: 300 does not fit in `unsigned char`, and becomes 44
struct text { int n; char c[]; } texts[] = { { 1, "a" } }; // error: only the outermost struct
unsigned char masks[] = { ~0u, -1, 255 };

old() // warning: no type is given
{ return later(1); } // warning: `later` is called but not declared
int f(void) { return 1; }
int f(void) { return 2; } // error: `f` is defined twice
double later(int a) { return a; } // error: this call declared it
typedef struct { char c; } late __attribute__((packed)); // warning: `packed` does nothing here
int x __attribute__((alinged(16))); // warning: the unknown attribute `alinged`
