/* What every case includes. A failed check prints itself, so a case passes by printing nothing. */
#ifdef __cplusplus
extern "C" {
#endif
int printf(const char *format, ...);
int strcmp(const char *a, const char *b);
int memcmp(const void *a, const void *b, __SIZE_TYPE__ size);
#ifdef __cplusplus
}
#endif

__attribute__((noinline)) static void check_equal(long long got, long long wanted, const char *text, int line) {
    if (got != wanted)
        printf("line %d: %s is %lld (%#llx), not %lld\n", line, text, got, got, wanted);
}

/* The expected value comes first, so that the expression may have commas. */
#define EQ(wanted, ...) check_equal((__VA_ARGS__), wanted, #__VA_ARGS__, __LINE__)
#define TRUE(...) check_equal(!!(__VA_ARGS__), 1, #__VA_ARGS__, __LINE__)
#define TEXT(wanted, ...) check_equal(strcmp(__VA_ARGS__, wanted), 0, #__VA_ARGS__, __LINE__)
#define TYPE(type, ...) check_equal(_Generic((__VA_ARGS__), type: 1, default: 0), 1, #__VA_ARGS__, __LINE__)

/* The same value, out of the optimiser's sight. */
#define HIDE(...) ({ volatile __auto_type hidden = (__VA_ARGS__); hidden; })
