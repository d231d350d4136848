struct truck { float speed; const int id; int flag : 1; };
int drive(struct truck *truck, int gear) {
    truck->sped = 1; // error: did you mean `speed`?
    truck.speed = 1; // error: write `->speed`
    truck->id = 2; // error: is read-only
    gaer++; // error: did you mean `gear`?
    gaer--;
    1 = gear; // error: only a variable or other object can be assigned to
    &truck->flag; // error: a bit-field has no address
    *gear; // error: `int` is not a pointer
    gear[1]; // error: `int` is not an array
    gear(); // error: `int` is not a function
    truck->speed % 2; // error: `%` cannot take `float` and `int`
    drive(truck); // error: `drive` takes 2 arguments, but has 1
    drive(*truck, 1); // error: argument 1 of `drive` is `struct truck`, but `struct truck *` is needed
    if (*truck) { gear = 1; } // error: a condition must be a number or a pointer
    (float)truck; // error: cannot be cast to `float`
    _Generic(gear, float: 1); // error: no association for `int`
    return gear +; // error: expected an expression, but found `;`
}

void jumps(int n) {
    break; // error: `break` is not inside a loop or `switch`
    case 1:; // error: `case` is not inside a `switch`
    switch (n) {
    case 1 ... 3:
    case 2:; // error: already has this case
    case n:; // error: a `case` value must be an integer constant
        continue; // error: `continue` is not inside a loop
    }
    for (int i = 0; i < ; i++) {} // error: expected an expression
    n = ({ unknown; }) + 1; // error: `unknown` is not declared
    again: again:; // error: `again` is defined twice
}

void missing(void) { done: goto don; } // error: did you mean `done`?

void into_array(int n) { goto in; int a[n]; in:; } // error: cannot enter the scope of a variable-length array

void into_expression(void) { goto in; ({ in:; }); } // error: cannot enter a statement expression

void open(void) { if (1) { } // error: this `{` is still open

int doubtful(int n, const char *text, float *f) {
    char *writable = text; // warning: loses its `const`
    int *i = f; // warning: is `float *`, but `int *` is needed
    n = f; // warning: is `float *`, but `int` is needed
    if (n = 1) // warning: this assigns a constant
        return n / 0; // warning: division by zero
    if (f == 1) // warning: `float *` is compared with `int`
        return n << 32; // warning: a shift of `int` by 32 is undefined
} // warning: `doubtful` can end here without returning a value
int endless(int n) { for (;;) if (n--) return 1; }
