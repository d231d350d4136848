// Templates, inline functions and their statics are one thing, however many files define them.
#include "units.h"
#include "check.h"

int main() {
    Anchored a = anchored();
    Box<Anchored> b = boxed();
    TRUE(a.self == &a && b.held.self == &b.held);
    EQ(1, shared_total);
    EQ(12, plain_box(a).held);
    EQ(111, counted(100));
    EQ(5, counted(5L));
    TRUE(other_counted() == &counted<int>);
    EQ(6, inner().value);
    Animal own;
    EQ(8, other_animal()->legs() + own.legs());
}
