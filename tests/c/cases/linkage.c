/* Constructors, weak symbols and sections that the linker joins. */
#include "check.h"

static char order[8];
static int steps;

__attribute__((constructor)) static void last(void) { order[steps++] = 'c'; }
__attribute__((constructor(300))) static void second(void) { order[steps++] = 'b'; }
__attribute__((constructor(200))) static void first(void) { order[steps++] = 'a'; }

#pragma weak absent
int absent(void);
#pragma weak other_name = named
int named(void) { return 4; }
int other_name(void);
static int reference(void) __attribute__((weakref("also_absent")));

typedef struct { int value __attribute__((aligned(16))); } Entry;
static const Entry one __attribute__((section("entries"), used)) = { 1 };
static Entry ten __attribute__((section("entries"), used)) = { 10 };
extern Entry __start_entries[], __stop_entries[];

int main(void) {
    TEXT("abc", order);
    TRUE(!absent && !reference);
    EQ(4, other_name());
    EQ(2, __stop_entries - __start_entries);
    EQ(11, __start_entries[0].value + __start_entries[1].value);
}
