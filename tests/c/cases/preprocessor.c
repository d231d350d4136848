/* Macros, conditions and includes. */
#include "once.h"
#define HEADER "once.h"
#include HEADER
#include "check.h"

#define QUOTE(...) #__VA_ARGS__
#define EXPANDED(...) QUOTE(__VA_ARGS__)
#define JOIN(a, b) a##b
#define JOIN3(a, b, c) [a ## b ## c]
#define NOTHING
#define SELF SELF + OTHER
#define OTHER SELF * 2
#define CALL(f) f(1)
#define NEXT(x) x + NEXT
#define LEFT(a) a * RIGHT
#define RIGHT(a) LEFT(a)
#define LOG(format, args...) log(format, ##args)
#define MAYBE(a, ...) f(a __VA_OPT__(, [__VA_ARGS__]))
#define OPEN CALL(
#define HASHES # ## #
#define LONG_ 1 + \
    2
#def\
ine SPLIT 3

#if !defined NOTHING || defined(MISSING) || MISSING || -1 < 0u || 1 << 40 >> 40 != 1
#error first
#elif (2 || 1 / 0) && (0 ? 1 / 0 : 'a' == 97) && 0xFFFFFFFF > -1 && __has_include("once.h") && !__has_include(<no.h>)
#  if 0
#    unknown directives and ' stray quotes are skipped
#  else
#    define CHOSEN 2
#  endif
#elif 1 / 0
#else
#error last
#endif

#pragma push_macro("CHOSEN")
#undef CHOSEN
#define CHOSEN 3
enum { PUSHED = CHOSEN };
_Pragma("pop_macro(\"CHOSEN\")")

int main(void) <%
    TEXT("a + \"b\\n\" '\\''", QUOTE(  a   +/**/"b\n"
        '\''  ));
    TEXT("NOTHING", QUOTE(NOTHING));
    TEXT("", EXPANDED(NOTHING));
    TEXT("SELF + SELF * 2", EXPANDED(SELF));
    TEXT("1 + NEXT(2)", EXPANDED(CALL(NEXT)(2)));
    TEXT("2 * 9 * RIGHT", EXPANDED(LEFT(2)(9)));
    TEXT("[123] [12] [3] []", EXPANDED(JOIN3(1, 2, 3) JOIN3(1, , 2) JOIN3(, , 3) JOIN3(, , )));
    TEXT("a bc d NOTHING1", EXPANDED(JOIN(a b, c d) JOIN(NOTHING, 1)));
    TEXT("log(a) log(a, b, c)", EXPANDED(LOG(a) LOG(a, b, c)));
    TEXT("f(1 ) f(1 , [2, 3])", EXPANDED(MAYBE(1, NOTHING) MAYBE(1, 2, 3)));
    TEXT("##", EXPANDED(HASHES));
    EQ(6, JOIN(LONG, _) + SPLIT);
    EQ(8, 1 JOIN(<, <) 3);
    EQ(32, PUSHED * 10 + CHOSEN);
    EQ(1, __COUNTER__ * 10 + __COUNTER__);
    EQ(1, included_once<:0:>);
    int opened = OPEN -);
    EQ(-1, opened);
    TRUE(__STDC_VERSION__ >= 201112 && __has_attribute(packed) && !__has_attribute(nonsense));
    TRUE(__has_builtin(__builtin_clz) && __has_builtin(__builtin_expect) && !__has_builtin(__builtin_nonsense));
#line 500 "other.c"
    EQ(500, __LINE__);
    TEXT("other.c", __FILE__);
%>
