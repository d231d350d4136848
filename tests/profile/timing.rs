//! `spu timing`.

use crate::common::Desk;

/// A program that runs `body` N times, in a hinted loop or not.
fn looping(body: &str, hinted: bool) -> String {
    let hint = if hinted { "hbrr back, again" } else { "lnop" };
    format!(
        "_start: il $3, N\n{hint}\nagain: {body}\nai $3, $3, -1\nback: brnz $3, again\nstop 0x2000\n"
    )
}

fn line<'a>(listing: &'a str, start: &str) -> &'a str {
    let line = listing.lines().find(|line| line.trim_start().starts_with(start));
    line.unwrap_or_else(|| panic!("no {start} in\n{listing}"))
}

#[test]
fn a_loops_cycles_are_those_that_the_simulator_takes() {
    let forms = [
        "a R, R, R",
        "fm R, R, R",
        "fma R, R, R, R",
        "mpy R, R, R",
        "shufb R, R, R, R",
        "rotqbyi R, R, 4",
        "shli R, R, 1",
        "lqa R, 0x4000",
        "stqa R, 0x4000",
        "dfa R, R, R",
        "csflt R, R, 0",
        "nop",
        "lnop",
    ];
    for seed in 0..16 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut body = String::new();
        for _ in 0..random.usize(1..40) {
            for letter in forms[random.usize(..forms.len())].chars().chain(['\n']) {
                body +=
                    &if letter == 'R' { format!("${}", random.u32(10..18)) } else { letter.into() };
            }
        }
        let desk = Desk::new(&[("loop.s", &looping(&body, seed % 4 != 0))]);
        let [short, long] = [100, 200].map(|times| {
            desk.spu(0, &format!("run loop.s -DN={times} --stats stats"));
            desk.json("stats")["cycles"].as_u64().unwrap()
        });
        let loops = desk.spu(0, "timing loop.s -DN=1 --loops").stdout;
        assert!(
            loops.contains(&format!(": {} cycles an", (long - short) / 100)),
            "{short} {long} {loops}{body}"
        );
    }
}

#[test]
fn it_names_pipes_pairs_and_each_stall() {
    let body = "a $4, $5, $5\nlqd $6, 0($5)\nfm $7, $6, $6\ndfa $8, $5, $5";
    let desk = Desk::new(&[("loop.s", &looping(body, false))]);
    let listing = desk.spu(0, "timing loop.s -DN=1").stdout;
    for (address, words) in [
        ("00008", "0  even D  a "),
        ("0000c", "0  odd  D  lqd "),
        ("00010", "6  even    fm "),
        ("00010", "+5 waits for $6 from lqd at 0000c"),
        ("00014", "+6 after it: double precision"),
        ("0001c", "+17 after it: taken with no hint"),
    ] {
        assert!(line(&listing, address).contains(words), "{words} at {address} in\n{listing}");
    }
    assert_eq!(listing.matches("stop ").count(), 2, "one source line and no padding in\n{listing}");

    desk.spu(0, "build --program loop.s -DN=1 -o loop.elf");
    assert_eq!(desk.spu(0, "timing loop.elf").stdout, listing);
}

#[test]
fn it_lists_c_functions_that_have_no_caller() {
    let text = "int triple(int a) { return a * 3; }\nfloat sum(float *p, int n) {\nfloat s = 0;\nwhile (n--) s += *p++;\nreturn s; }";
    let desk = Desk::new(&[("lib.c", text), ("empty.s", "")]);
    let all = desk.spu(0, "timing lib.c").stdout;
    assert!(all.contains("triple:") && line(&all, "loop").contains("in sum (lib.c:4)"), "{all}");
    let one = desk.spu(0, "timing lib.c --function triple").stdout;
    assert!(one.contains("# lib.c:1: int triple") && !one.contains("sum"), "{one}");

    assert!(desk.spu(1, "timing lib.c --function tripel").stderr.contains("did you mean `triple`"));
    assert!(desk.spu(1, "timing empty.s").stderr.contains("no instructions"));
}
