// What two files both define.
template <class T> struct Box { T held; };
template <class T> __attribute__((noinline)) T counted(T step) {
    static T total;
    return total += step;
}
inline int shared_total = counted(1);

// It must be built where it is to stay.
struct Anchored {
    Anchored() : self(this) {}
    Anchored(const Anchored &) : self(this) {}
    const Anchored *self;
};

template <class T> struct Outer { struct Inner { T value; }; };

struct Animal { virtual int legs() { return 4; } };

Anchored anchored();
Box<Anchored> boxed();
Box<int> plain_box(Anchored by_value);
Outer<int>::Inner inner();
Animal *other_animal();
int (*other_counted())(int);
extern template long counted(long);
