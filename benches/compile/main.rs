//! How long C takes to build at `-O2`, and how that grows with its length. Words on the command line
//! choose among the shapes in `shapes.txt`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use spu_fragments::Build;

const PRELUDE: &str = "#include <spu_mfcio.h>
typedef struct { float x, y, z; } Vec3;
typedef struct { Vec3 position, velocity; short health, timer; unsigned char state; } Actor;
static Vec3 add(Vec3 a, Vec3 b) { return (Vec3){ a.x + b.x, a.y + b.y, a.z + b.z }; }
static float clamp(float x, float most) { return x > most ? most : x < -most ? -most : x; }
int main(void) { return 0; }
";

const PARAMETERS: &str = "(Actor *actors, int count, vector float *poses, float dt)";

/// A block of gameplay-style code, different for each `n`.
fn behaviour(n: usize) -> String {
    format!(
        "    for (int i = 0; i < count; i++) {{
        Actor *actor = &actors[i];
        if (actor->timer > {n})
            actor->timer--;
        switch (actor->state) {{
        case 0:
            actor->position = add(actor->position, actor->velocity);
            break;
        case 1:
            actor->velocity.y = clamp(actor->velocity.y - {n}.5f * dt, 8);
            break;
        default:
            actor->health -= actor->timer % {divisor};
            if (actor->health <= 0 && actor->state != 9)
                actor->state = 9;
        }}
    }}
    poses[{n}] = spu_madd(poses[0], spu_splats(dt), poses[1]);
    mfc_put(poses, {n} * 128, 128, 1, 0, 0);
",
        divisor = n + 3
    )
}

/// About so many lines, with `each` blocks to a function.
fn source(lines: usize, each: usize) -> String {
    let blocks: Vec<String> = (0..lines / 20).map(behaviour).collect();
    let function = |(n, blocks): (usize, &[String])| {
        format!("void update{n}{PARAMETERS} {{\n{}}}\n", blocks.concat())
    };
    PRELUDE.to_owned() + &blocks.chunks(each).enumerate().map(function).collect::<String>()
}

/// The least time of several runs.
fn time<T>(runs: usize, work: impl Fn() -> T) -> Duration {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    (0..runs).map(once).min().unwrap()
}

fn gameplay_code() {
    println!("shape            1,000 lines linked   compiled   10,000 lines compiled   growth");
    for (shape, each) in [("small functions", 1), ("one function", usize::MAX)] {
        let [short, long] =
            [1000, 10_000].map(|lines| Build::new().source("bench.c", source(lines, each)));
        let linked = time(7, || short.program().unwrap());
        let [short, long] = [short, long].map(|build| time(7, || build.assembly().unwrap()));
        let growth = long.as_secs_f64() / short.as_secs_f64();
        println!("{shape:<16} {linked:>18.1?} {short:>10.1?} {long:>23.1?} {growth:>7.1}x");
    }
}

/// A shape's text with each part between `«` and `»` repeated.
fn expand(shape: &str, count: usize) -> String {
    let mut text = String::new();
    for (index, part) in shape.split(['«', '»']).enumerate() {
        if index % 2 == 0 {
            text += part;
            continue;
        }
        for n in 1..=count {
            text += &part.replace("@i", &n.to_string()).replace("@p", &(n - 1).to_string());
        }
    }
    text.replace("@n", &count.to_string())
}

fn shapes(wanted: &[String]) {
    println!("shape                          count    a tenth      whole   growth");
    for shape in include_str!("shapes.txt").split("\n== ").skip(1) {
        let (heading, shape) = shape.split_once('\n').unwrap();
        let (name, count) = heading.trim_end().split_once(' ').unwrap();
        if !wanted.is_empty() && !wanted.iter().any(|word| name.contains(word)) {
            continue;
        }
        let count: usize = count.parse().unwrap();
        let [short, long] = [count / 10, count].map(|count| {
            let build = Build::new().source(name, expand(shape, count));
            if name.ends_with(".s") || shape.contains("main(") {
                time(3, || build.program().unwrap())
            } else {
                time(3, || build.assembly().unwrap())
            }
        });
        let growth = long.as_secs_f64() / short.as_secs_f64();
        println!("{name:<28} {count:>7} {short:>10.1?} {long:>10.1?} {growth:>7.1}x");
    }
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    if wanted.is_empty() {
        gameplay_code();
        println!();
    }
    shapes(&wanted);
}
