//! The flags that change nothing that a right program computes, and the reasons for refusing others.
//!
//! A name that ends in `*` stands for all that start with it.

use spu_harness::terminal::BadUsage;
use spu_source::did_you_mean;

use super::flags::unsupported;

/// What may follow `-f` or `-fno-`: ways to optimise, freedoms that we do not take, and messages.
const EITHER_WAY: &str = "aggressive-loop-optimizations align-* argument-* asm associative-math \
    asynchronous-unwind-tables auto-inc-dec branch-* builtin* caller-saves conserve-stack \
    cprop-registers crossjumping cse-* cx-limited-range data-sections dce debug-* defer-pop \
    default-inline delayed-branch delete-null-pointer-checks diagnostics-* dollars-in-identifiers dse dump-* dwarf2-* \
    early-inlining eliminate-* exceptions expensive-optimizations fast-math fat-lto-objects \
    finite-math-only float-store force-addr force-mem forward-propagate function-cse \
    function-sections gcse* graphite* guess-branch-probability ident if-conversion* inline* ipa-* \
    ira-* isolate-* ivopts jump-tables keep-inline-functions keep-static-consts loop-* lto* math-errno \
    max-errors mem-report merge-* message-length modulo-sched* move-loop-invariants \
    non-call-exceptions omit-frame-pointer opt-info* optimize-* partial-inlining peel-loops peephole* permissive \
    predictive-commoning prefetch-loop-arrays random-seed reciprocal-math record-gcc-switches regmove \
    rename-registers reorder-* rerun-* rtti sched* section-anchors sel-sched* selective-scheduling* \
    show-column signaling-nans signed-zeros split-* stack-check stack-usage strength-reduce strict-* \
    thread-jumps threadsafe-statics time-report toplevel-reorder tracer trapping-math tree-* \
    unit-at-a-time unroll-* unsafe-* unswitch-loops unwind-tables use-cxa-atexit use-linker-plugin \
    var-tracking* variable-expansion-in-unroller vect-cost-model verbose-asm visibility* vpt web \
    whole-program wrapv zero-initialized-in-bss enforce-eh-specs implement-inlines implicit-* \
    devirtualize* lifetime-dse";

/// What may follow `-fno-` only.
const ONLY_OFF: &str = "instrument-functions leading-underscore ms-extensions openmp plt \
    profile-* sanitize* short-wchar stack-protector trapv unsigned-bitfields";

/// What may follow `-m` or `-mno-`.
const MACHINE: &str = "address-space-conversion atomic-updates branch-hints cache-size dual-nops \
    error-reloc hint-max-* large-mem safe-dma safe-hints small-mem tune unsafe-dma warn-reloc";

const OTHERS: &str = "-W* -g* -pedantic* -pipe -static -static-libgcc -no-pie -fsigned-bitfields \
    -march=cell -mfloat=fast -mdouble=fast -mdouble=accurate -no-canonical-prefixes -Qn -Qy \
    -save-temps* -time -H -Q -dA -dp -dP";

const FOR_ASSEMBLER: &str = "-g* --gdwarf* --gstabs* --gen-debug --noexecstack -W --warn --no-warn \
    -mdd2.0 -mdd3.0 -L --keep-locals";

const FOR_LINKER: &str = "( ) start-group end-group s S x X strip-all strip-debug discard-all \
    discard-locals N n omagic nmagic cref sort-common static Bstatic dn as-needed no-as-needed \
    no-undefined warn-* no-warn-* build-id O0 O1 O2 relax no-relax print-gc-sections no-overlays \
    stack-analysis emit-stack-syms nostdlib EB check-sections no-check-sections";

const REFUSED: &[(&str, &str)] = &[
    ("-march=celledp -mfloat=*", "the machine is the PS3's SPU"),
    ("-shared -pie -rdynamic", "an SPU program is linked statically"),
    ("-pg -p --coverage -fprofile-* -ftest-coverage", "`spu run` profiles any program as it is"),
    ("-fsanitize* -fstack-protector*", "`spu run` checks the pointers of any program as it is"),
    ("-imacros", "use -include"),
    ("-undef", "use -U for each macro"),
    ("-MG", "make the header before its dependencies are listed"),
];

fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|entry| match entry.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == entry,
    })
}

pub fn is_for_compiler(flag: &str) -> bool {
    let name = flag.split('=').next().unwrap_or(flag);
    let after = |prefix| name.strip_prefix(prefix);
    is_in(OTHERS, flag)
        || after("-fno-").or(after("-f")).is_some_and(|rest| is_in(EITHER_WAY, rest))
        || after("-fno-").is_some_and(|rest| is_in(ONLY_OFF, rest))
        || after("-mno-").or(after("-m")).is_some_and(|rest| is_in(MACHINE, rest))
}

pub fn is_for_assembler(option: &str) -> bool {
    is_in(FOR_ASSEMBLER, option)
}

/// `name` is without its dashes and its value.
pub fn is_for_linker(name: &str) -> bool {
    is_in(FOR_LINKER, name)
}

/// The error for a flag that is known, and refused.
pub fn refusal(flag: &str) -> Option<BadUsage> {
    REFUSED.iter().find(|(flags, _)| is_in(flags, flag)).map(|(_, why)| unsupported(flag, why))
}

/// The error for a flag that is not known.
pub fn unknown(flag: &str) -> BadUsage {
    let known = EITHER_WAY.split_whitespace().filter(|name| !name.ends_with('*'));
    match flag.strip_prefix("-f").and_then(|name| did_you_mean(name, known)) {
        Some(similar) => unsupported(flag, &format!("did you mean `-f{similar}`?")),
        None => unsupported(flag, "it might change the program, so it is not ignored"),
    }
}
