//! Inline assembly shares one assembler with the generated code around it.

use spu_fragments::{Build, OptLevel};

use crate::run;

/// Each gives 42.
const PROGRAMS: &[&str] = &[
    // A macro and a constant from file scope.
    r#"asm(".set STEP, 40\n.macro bump r\n ai \\r, \\r, STEP\n.endm");
       int main(void) { int x = 2; asm("bump %0" : "+r"(x)); return x; }"#,
    // Data in another section, which the code after it reads by name.
    r#"extern int answer;
       int main(void) {
           asm volatile(".pushsection .data\n.align 4\nanswer: .long 42\n.popsection");
           return answer;
       }"#,
    // A static that only assembly names, and a label in another statement.
    r#"static int hidden __attribute__((used)) = 42;
       int main(void) {
           int x;
           asm volatile("br 1f\n stop 1");
           asm volatile("1: lqr %0, hidden" : "=r"(x));
           return x;
       }"#,
    // A macro whose body is spread over several declarations.
    r#"asm(".macro answer r"); asm("il \\r, 42"); asm(".endm");
       asm(".global main\nmain: answer $3\n bi $lr");"#,
    // A conditional around generated code.
    r#"volatile int total = 42;
       int main(void) { asm(".if 0"); total = 0; asm(".endif"); return total; }"#,
    // A macro that takes the place of an instruction that the compiler generates.
    r#"asm(".macro clz to, from\n il \\to, 42\n.endm");
       volatile int word = 1;
       int main(void) { return __builtin_clz(word); }"#,
    // A name that assembly defines as an expression.
    r#"int words[8] __attribute__((used)) = { [4] = 42 };
       asm(".eqv fifth, words + 16");
       extern int fifth;
       int main(void) { return fifth; }"#,
];

#[test]
fn it_reaches_beyond_its_own_statement() {
    for text in PROGRAMS {
        for level in [OptLevel::O0, OptLevel::O2] {
            let build = Build::new().source("a.c", text).optimize(level);
            assert_eq!(run(build).result, Ok(42), "at {level:?}: {text}");
        }
    }
}

#[test]
fn a_label_that_c_defines_too_is_an_error() {
    let text = "asm(\"twice: nop\");\nint twice(void) { return 1; }\nint main(void) { return 0; }";
    let error = Build::new().source("a.c", text).program().unwrap_err().to_string();
    assert!(error.contains("`twice` is defined twice") && error.contains("a.c:1"), "{error}");
}
