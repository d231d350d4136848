/* In metres a second, each second. */
#define GRAVITY 30
