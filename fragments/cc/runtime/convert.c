/* The conversions that take more than a few instructions. Like the SPU's own, they truncate and saturate. */

typedef unsigned long long u64;
typedef union { double value; u64 bits; } Double;
typedef union { float value; unsigned bits; } Float;

static int is_negative(double value) { return (long long)(Double){ value }.bits < 0; }

/* The whole part of a double's magnitude, or `limit` if that is less. */
static u64 whole_part(double value, u64 limit) {
    u64 bits = (Double){ value }.bits;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    u64 whole = exponent < 0 ? 0 : (bits << 11 | 1ull << 63) >> ((63 - exponent) & 63);
    return exponent > 63 || whole > limit ? limit : whole;
}

static long long signed_whole_part(double value, u64 greatest) {
    u64 whole = whole_part(value, greatest + (u64)is_negative(value));
    return (long long)(is_negative(value) ? -whole : whole);
}

u64 __fixunsdfdi(double value) { return is_negative(value) ? 0 : whole_part(value, ~0ull); }
unsigned __fixunsdfsi(double value) { return is_negative(value) ? 0 : (unsigned)whole_part(value, ~0u); }
long long __fixdfdi(double value) { return signed_whole_part(value, ~0ull >> 1); }
int __fixdfsi(double value) { return (int)signed_whole_part(value, ~0u >> 1); }

float __floatundisf(u64 value) {
    unsigned high = (unsigned)(value >> 32);
    int dropped = high ? 32 - __builtin_clz(high) : 0;
    Float result = { (float)(unsigned)(value >> dropped) };
    result.bits += (unsigned)dropped << 23;
    return result.value;
}

float __floatdisf(long long value) {
    float magnitude = __floatundisf(value < 0 ? -(u64)value : (u64)value);
    return value < 0 ? -magnitude : magnitude;
}
