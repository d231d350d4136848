/* Routines that code from GCC calls where ours has instructions in line. */

typedef unsigned long long u64;

long long __muldi3(long long a, long long b) { return (long long)((u64)a * (u64)b); }
int __clzdi2(u64 value) { return __builtin_clzll(value); }
int __ctzdi2(u64 value) { return __builtin_ctzll(value); }
int __popcountdi2(u64 value) { return __builtin_popcountll(value); }
long long __fixsfdi(float value) { return (long long)value; }
u64 __fixunssfdi(float value) { return (u64)value; }
