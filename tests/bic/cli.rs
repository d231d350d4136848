//! `spu bic` and `spu demo noise`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Output, spu};

/// Appends port 2's digits to port 1, and halves port 3.
const PROGRAM: &str = "sinr 1 1\nsinr 2 2\nritos 2\nrpcat 1 0\nsrout 0 0\nsinr 3 3\nrcpf 4 0.5\nrmul 3 4\nsrout 4 0\n";
const PORTS: &str = "--port 1=@name.txt --port 2=-12 --port 3=5.0";

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("label.bic", PROGRAM);
        folder.write("name.txt", "truck");
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn spu(&self, args: &str) -> Output {
        spu(self.0.path(), &args.split(' ').collect::<Vec<_>>())
    }
}

#[test]
fn source_and_saved_buffer_run_on_both_runners() {
    let folder = Folder::new();
    assert_eq!(folder.spu("bic label.bic -o label.bicb").status, 0);
    assert!(folder.spu("bic label.bicb --disassemble").stdout.contains("rcpf 4 0.5"));
    for how in ["label.bic", "label.bicb", "label.bicb --runner spu --trace trace.json"] {
        folder.write("out", "old");
        let output = folder.spu(&format!("bic {how} {PORTS} --save 0=out --save 4=half"));
        assert_eq!(
            (output.status, &*output.stdout),
            (0, "port 0 = a buffer of 8 bytes\nport 4 = 2.5\n")
        );
        assert_eq!(
            (folder.read("out"), folder.read("half")),
            (b"truck-12".into(), 2.5_f64.to_le_bytes().into())
        );
    }
    let trace = folder.json("trace.json").to_string();
    assert!(["label.bic", "getf", "put"].iter().all(|name| trace.contains(name)), "{trace}");
}

#[test]
fn a_mistake_is_a_fault_on_both_runners() {
    let folder = Folder::new();
    folder.write("out", "old");
    let outputs = ["internal", "spu"].map(|runner| {
        let output = folder.spu(&format!("bic label.bic --port 1=@name.txt --port 2=1 --save 0=out --stats stats.json --runner {runner}"));
        let fault = &folder.json("stats.json")["fault"];
        assert_eq!((output.status, &fault["kind"], &fault["line"]), (125, &"wrong-type".into(), &8.into()));
        output.stderr
    });
    assert_eq!(outputs[0], outputs[1]);
    assert!(
        ["warning: the program reads port 3", "label.bic:8 | rmul 3 4"]
            .iter()
            .all(|part| outputs[0].contains(part))
    );
    assert_eq!(folder.read("out"), b"old");
}

#[test]
fn a_cycle_limit_names_the_bic_line() {
    let folder = Folder::new();
    folder.write("spin.bic", "rcpi 1 1\n\n.spin jump .spin\n");
    let output = folder.spu("bic spin.bic --runner spu --max-cycles 100000");
    assert!(
        output.status == 125 && output.stderr.contains("cycle-limit at spin.bic:3"),
        "{output:?}"
    );
}

#[test]
fn bad_input_and_bad_usage_are_told_apart() {
    let folder = Folder::new();
    folder.write("cut.bicb", b"\x89BIC\x01");
    folder.write("wrong.bic", "rad 1 2");
    let cases = [
        ("cut.bicb", 1, "cannot load cut.bicb: the BIC buffer is cut short"),
        ("wrong.bic", 1, "did you mean `radd`?"),
        ("missing.bic", 1, "cannot read missing.bic"),
        ("label.bic --port 1=@missing", 1, "cannot read missing"),
        (&format!("label.bic {PORTS} --save 9=out"), 1, "cannot save port 9"),
        ("label.bic -o ./label.bic", 1, "label.bic is an input"),
        ("label.bic -o out --trace trace.json", 2, "nothing runs"),
        ("label.bic --runner internal --max-cycles 9", 2, "--max-cycles needs `--runner spu`"),
        ("label.bic --port 256=1", 2, "from 0 to 255"),
        ("label.bic --port 1=0,5", 2, "a float such as 0.5"),
        ("label.bic --port 1=9223372036854775808", 2, "a 64-bit integer"),
    ];
    for (args, status, message) in cases {
        let output = folder.spu(&format!("bic {args}"));
        assert!(output.status == status && output.stderr.contains(message), "{args}: {output:?}");
    }
}

#[test]
fn the_noise_demo_paints_the_same_picture_on_both_runners() {
    let folder = Folder::new();
    for args in ["--spus 3", "--variant internal --output internal.png"] {
        let output = folder.spu(&format!("demo noise --instances 5 --frames 2 --verify {args}"));
        assert!(output.status == 0 && output.stdout.contains("every frame matches"), "{output:?}");
    }
    let file = folder.read("noise.png");
    assert!(file == folder.read("internal.png"));
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; 3 * 64 * 96];
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (64, 96));
    assert!(pixels.chunks(3).collect::<std::collections::BTreeSet<_>>().len() > 20);
}
