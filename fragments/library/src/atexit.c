/* Functions to call at exit. */

#include <stdlib.h>

#define MOST_HANDLERS 32

extern void (*__exit_hook)(int);

static void (*handlers[MOST_HANDLERS])(void);
static int count;

static void run_handlers(int status) {
    while (count > 0)
        handlers[--count]();
    _Exit(status);
}

int atexit(void (*handler)(void)) {
    if (count == MOST_HANDLERS)
        return -1;
    handlers[count++] = handler;
    __exit_hook = run_handlers;
    return 0;
}
