#include "units.h"

template long counted(long);

Anchored anchored() { return Anchored(); }
Box<Anchored> boxed() { return Box<Anchored>(); }
Box<int> plain_box(Anchored by_value) { return {counted(10) + (by_value.self == &by_value)}; }
Outer<int>::Inner inner() { return {6}; }
Animal *other_animal() { static Animal animal; return &animal; }
int (*other_counted())(int) { return counted<int>; }
