#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
    free(malloc(32));
    char *own = sbrk(100);
    assert(sbrk(5) == own + 100 && sbrk(-3) == own + 105 && sbrk(0) == own + 102);
    memset(own, 7, 102);

    /* The freed block is too small, and cannot be made longer. */
    char *block = memset(malloc(500), 9, 500);
    assert(block >= own + 102 && own[0] == 7 && own[101] == 7);
    char *more = memset(sbrk(16), 1, 16);
    assert(more >= block + 500 && block[499] == 9);
    assert(sbrk(1 << 18) == (void *)-1 && errno == ENOMEM && sbrk(-17) == (void *)-1 && sbrk(0) == more + 16);
}
