// Every kind of `new`, and statics that are constructed and destroyed.
#include <cstdint>
#include <cstdlib>
#include <new>

#include "check.h"

static int alive, destroyed;
struct Counted {
    Counted() : number(++alive) {}
    ~Counted() { alive--; }
    int number;
};
struct alignas(128) Line { char bytes[128]; };

// The first to be constructed is the last to be destroyed.
struct Last {
    ~Last() { EQ(40, destroyed); }
};
template <int N> struct Static {
    ~Static() { EQ(40 - N, destroyed++); }
    static void touch() {
        Static<N - 1>::touch();
        static Static own;
    }
};
template <> struct Static<0> { static void touch() {} };

static Last last;
static Counted second;
__attribute__((init_priority(200))) static Counted first;

int main() {
    EQ(1, first.number);
    EQ(2, second.number);
    Counted *many = new Counted[5];
    EQ(7, many[4].number);
    delete[] many;
    EQ(2, alive);

    int *zeros = new int[9]();
    EQ(0, zeros[8]);
    delete[] zeros;
    Line *line = new Line;
    EQ(0, (uintptr_t)line % 128);
    delete line;
    TRUE(new (std::nothrow) char[300000] == nullptr);

    alignas(Counted) char room[sizeof(Counted)];
    Counted *placed = new (room) Counted;
    EQ(3, placed->number);
    placed->~Counted();

    Static<40>::touch();
    Static<40>::touch();
}
