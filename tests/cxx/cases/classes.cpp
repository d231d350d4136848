// Inheritance of every kind, pointers to members, lambdas, and the order of constructors and destructors.
#include "check.h"

static char order[32];
static int steps;
static void note(char step) { order[steps++] = step; }

struct Shape {
    explicit Shape(int id) : id(id) { note('S'); }
    virtual ~Shape() { note('s'); }
    virtual int area() const = 0;
    int twice() const { return 2 * area(); }
    int id;
};
struct Named {
    virtual const char *name() const { return "none"; }
    long long serial = 1LL << 40;
};
struct Square : Shape, Named {
    explicit Square(int side) : Shape(4), side(side) { note('Q'); }
    ~Square() { note('q'); }
    int area() const override { return side * side; }
    const char *name() const override { return side > 2 ? "large" : "small"; }
    int side;
};

struct Base { int shared = 1; virtual int who() { return 0; } };
struct Left : virtual Base { int left = 2; int who() override { return 10 + left; } };
struct Right : virtual Base { int right = 3; };
struct Both : Left, Right { int both = 4; };

struct Empty {};
struct Flags { unsigned kind : 3; int delta : 9; bool live : 1; unsigned long long stamp : 40; };
struct Run { int a : 31, b : 1, c : 20, d : 12; long long e : 50, f : 14; int g : 3, h : 29, i : 7; };
struct Guard { char step; ~Guard() { note(step); } };

__attribute__((noinline)) static int by_base(Base &base) { return base.who() + base.shared; }
__attribute__((noinline)) static const char *name_of(const Named *named) { return named->name(); }
__attribute__((noinline)) static int call(const Shape &shape, int (Shape::*method)() const) { return (shape.*method)(); }
__attribute__((noinline)) static int tagged(Empty, int value, Empty) { return value; }
template <class F> __attribute__((noinline)) static int apply(F f, int x) { return f(x); }

static int leave_early(int limit) {
    for (int i = 0;; i++) {
        Guard outer{char('0' + i)};
        int doubled = 2 * i;
        if (i == 0)
            continue;
        if (doubled > limit)
            return doubled;
    }
}

int main() {
    {
        Square square(3);
        EQ(9, call(square, &Shape::area));
        EQ(18, call(square, &Shape::twice));
        TEXT("large", name_of(&square));
        EQ(1LL << 40, static_cast<Named &>(square).serial);
        int Square::*field = &Square::side;
        square.*field = 2;
        TEXT("small", name_of(&square));
    }
    delete static_cast<Shape *>(new Square(1));
    EQ(4, leave_early(3));
    TEXT("SQqsSQqs012", order);

    Both both;
    static_cast<Right &>(both).shared = 5;
    EQ(17, by_base(static_cast<Right &>(both)));

    int total = 0;
    EQ(7, apply([&total](int x) { return total += x; }, 7));
    EQ(21, apply([total](int x) { return total * x; }, 3));
    EQ(-1, apply(+[](int x) { return -x; }, 1));
    EQ(6, tagged(Empty(), 6, Empty()));

    Flags flags;
    flags.kind = 13 + total - 7;
    flags.delta = -total;
    flags.stamp = 0xFEDCBA9876ULL;
    EQ(5, flags.kind);
    EQ(-7, flags.delta);
    EQ(0xFEDCBA9876ULL, flags.stamp);

    // Clang before 19 makes one integer of all these.
    static Run run = {-1, -1, -2, 3, -4, 5, -1, 7, -8};
    run.e = -(1LL << 45) * total;
    run.h += total;
    run.i++;
    TRUE(run.a == -1 && run.c == -2 && run.d == 3 && run.e == -(7LL << 45) && run.f == 5);
    TRUE(run.g == -1 && run.h == 14 && run.i == -7);
}
