//! Derived layouts, held against offsets counted by hand and against the host's C compiler.

use std::process::Command;

use spu_data::glam::{Affine3A, IVec4, Mat4, Vec3, Vec3A};
use spu_data::{DeclarationError, Declarations, Ea, Field, SpuData, ValueCheck, Word};

/// What a wheel is doing.
#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
enum Grip {
    #[default]
    Rolling = 1,
    /// Leaves marks, /* and noise */.
    Skidding = 7,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
enum Gear {
    Reverse = -1,
    #[default]
    Neutral,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
struct Wheel {
    grip: Grip,
    wear: u16,
}

#[derive(SpuData, Clone, Copy, Debug, Default, PartialEq)]
#[spu(name = "truck", align = 32)]
struct Truck {
    parked: bool,
    odometer: f64,
    wheels: [Wheel; 2],
    r#type: Gear,
    position: Vec3A,
    #[spu(name = "length")]
    long: Vec3,
    towing: Ea<Self>,
    depot: Ea<Depot>,
    #[spu(align = 8)]
    misc: [[Word; 2]; 1],
}

#[derive(SpuData)]
struct Depot {
    spare: Truck,
    size: i64,
    frames: [Affine3A; 2],
    view: Mat4,
    cells: IVec4,
}

fn truck() -> Truck {
    Truck {
        parked: true,
        odometer: 1.0,
        wheels: [
            Wheel { grip: Grip::Rolling, wear: 0x0102 },
            Wheel { grip: Grip::Skidding, wear: 3 },
        ],
        r#type: Gear::Reverse,
        position: Vec3A::new(1.0, 2.0, -2.0),
        long: Vec3::new(0.0, 0.0, 1.0),
        towing: Ea::new(0x1122_3344),
        depot: Ea::NULL,
        misc: [[Word::from(1.0), Word::from(-2)]],
    }
}

#[test]
fn bytes_are_big_endian_with_zero_padding() {
    let mut bytes = [0xAA; Truck::SIZE + 4];
    truck().write(&mut bytes);
    let expected: [u32; 25] = [
        0x0100_0000,
        0,
        0x3FF0_0000,
        0,
        0x0100_0102,
        0x0700_0003,
        !0,
        0,
        0x3F80_0000,
        0x4000_0000,
        0xC000_0000,
        0,
        0,
        0,
        0x3F80_0000,
        0x1122_3344,
        0,
        0,
        0x3F80_0000,
        !1,
        0,
        0,
        0,
        0,
        0xAAAA_AAAA,
    ];
    assert_eq!(bytes.to_vec(), expected.map(u32::to_be_bytes).concat());
    assert_eq!(Truck::read(&bytes), truck());
    assert_eq!(Truck::check(&bytes), Ok(()));
}

#[test]
fn any_bytes_can_be_read_and_a_bad_enum_is_named() {
    let mut bytes = [0; Truck::SIZE];
    truck().write(&mut bytes);
    bytes[Truck::PARKED.offset()] = 0x80;
    bytes[Truck::WHEELS.at(1).then(Wheel::GRIP).offset()] = 9;
    let read = Truck::read(&bytes);
    assert!(read.parked);
    assert_eq!(read.wheels[1].grip, Grip::Rolling);
    assert_eq!(
        Truck::check(&bytes).unwrap_err().to_string(),
        "`wheels[1].grip` holds 9, which is not a value of enum `Grip`"
    );
    assert_eq!([Truck::CAN_BE_INVALID, <[Vec3; 2]>::CAN_BE_INVALID], [true, false]);
}

#[test]
fn padding_is_told_from_fields() {
    let ty = Truck::describe();
    let mut bytes = [0xAA; Truck::SIZE];
    Truck::read(&[0xFF; Truck::SIZE]).write(&mut bytes);
    let is_field = ty.field_bytes();
    assert!(bytes.iter().zip(&is_field).all(|(&byte, &is_field)| is_field || byte == 0));
    assert_eq!(is_field.iter().filter(|&&it| it).count(), 1 + 8 + 2 * 3 + 4 + 12 + 12 + 4 + 4 + 8);
    let offset = Truck::WHEELS.at(1).then(Wheel::WEAR).offset() + 1;
    assert_eq!(ty.path_at("truck", offset), "truck.wheels[1].wear");
}

/// Each change of one byte is held against what decoding the value shows.
#[test]
fn sifting_finds_just_the_values_that_rust_would_misread() {
    let check = ValueCheck::of::<Truck>();
    let mut right = [0; Truck::SIZE];
    truck().write(&mut right);
    let mut found = 0;
    for (offset, byte) in (0..Truck::SIZE).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut bytes = right;
        bytes[offset] = byte;
        let Truck { odometer, position, long, .. } = Truck::read(&bytes);
        let is_right = odometer.is_finite() && position.is_finite() && long.is_finite();
        let is_right = is_right && Truck::check(&bytes).is_ok() && bytes[0] < 2;
        assert_eq!(check.flaws(&bytes).count(), usize::from(!is_right), "{byte} at {offset}");
        if let Some((field, ..)) = check.flaws(&bytes).next() {
            // The same field, from a few bytes in the third element of an array.
            let mut offsets = Vec::new();
            let start = 2 * Truck::SIZE + field.offset;
            check.sift(start as u32, &bytes[field.offset..][..field.size], &mut |at, _| {
                offsets.push(at)
            });
            assert_eq!(offsets, [start]);
            found += 1;
        }
    }
    assert!(found > 1000);
}

/// A list's pieces may be whole values, the same part of each, or anything.
#[test]
fn pieces_pass_unless_one_of_them_has_a_doubtful_byte() {
    #[derive(SpuData, Default)]
    struct Probe {
        counts: [u32; 4],
        depth: f32,
        is_on: bool,
        reach: f64,
        position: Vec3A,
    }
    const SIZE: u32 = Probe::SIZE as u32;
    let check = ValueCheck::of::<Probe>();
    let mut right = [0; Probe::SIZE];
    Probe { counts: [u32::MAX; 4], ..Probe::default() }.write(&mut right);
    let array = right.repeat(40);
    let layouts: [Vec<(u32, u32)>; 5] = [
        vec![(16, 20 * SIZE + 16)],
        (0..10).map(|n| (n * 7 % 30 * SIZE, (1 + n % 2) * SIZE)).collect(),
        (0..13).map(|n| (n * 7 % 30 * SIZE + 16, 32)).collect(),
        (0..13).map(|n| (n * SIZE + n % 3 * 16, 32)).collect(),
        (0..13).map(|n| (n * SIZE + 16, 8)).collect(),
    ];
    for pieces in layouts {
        let places = pieces.iter().flat_map(|&(start, size)| start..start + size);
        let bytes: Vec<u8> = places.clone().map(|place| array[place as usize]).collect();
        assert!(check.passes(&bytes, pieces.iter().copied()));
        let mut doubted = 0;
        for (index, place) in places.enumerate() {
            let mut changed = bytes.clone();
            changed[index] = 0xFF;
            let mut is_doubted = false;
            check.sift(place, &[0xFF], &mut |_, _| is_doubted = true);
            assert_eq!(check.passes(&changed, pieces.iter().copied()), !is_doubted, "byte {place}");
            doubted += usize::from(is_doubted);
        }
        assert!(doubted > 0);
    }
}

#[test]
fn fields_give_offsets_and_addresses() {
    let towing: Field<Truck, Ea<Truck>> = Truck::TOWING;
    assert_eq!((towing.name(), towing.offset()), ("towing", 60));
    assert_eq!(Ea::<Depot>::new(0x1000).field(Depot::SPARE.then(towing)).address(), 0x103C);
    assert!(Ea::NULL.field(towing).is_null());
    assert_eq!((Depot::SIZE.offset(), <Depot as SpuData>::SIZE), (96, 320));
}

#[test]
fn matrices_round_trip_by_columns() {
    let columns: [f32; 16] = std::array::from_fn(|index| index as f32);
    let mut bytes = [0; 64];
    Mat4::from_cols_array(&columns).write(&mut bytes);
    assert_eq!(<[f32; 16]>::read(&bytes), columns);
    let affine = Affine3A::read(&bytes);
    assert_eq!(affine.translation, Vec3A::new(12.0, 13.0, 14.0));
    affine.write(&mut bytes);
    assert_eq!(<[f32; 8]>::read(&bytes[32..]), [8.0, 9.0, 10.0, 0.0, 12.0, 13.0, 14.0, 0.0]);
}

#[test]
fn assembly_names_sizes_offsets_and_values() {
    let text = Declarations::new().add::<Truck>().assembly().unwrap();
    for line in ["truck_SIZE, 96", "truck_length, 48", "Gear_Reverse, -1", "Depot_size, 96"] {
        assert!(text.contains(&format!(".equ {line}\n")), "{line} is not in {text}");
    }
}

#[test]
fn clashing_names_are_refused() {
    #[derive(SpuData)]
    #[spu(name = "Wheel")]
    struct Tyre {
        pressure: f32,
    }
    #[derive(SpuData)]
    #[spu(name = "Grip_Rolling")]
    struct Roller {
        pressure: f32,
    }
    let types = Declarations::new().add::<Wheel>().add::<Wheel>().add::<Tyre>().c_header();
    assert_eq!(types, Err(DeclarationError::DuplicateType("Wheel".into())));
    let symbols = Declarations::new().add::<Wheel>().add::<Roller>().c_header();
    assert_eq!(symbols, Err(DeclarationError::DuplicateSymbol("Grip_Rolling".into())));
}

/// A 64-bit host aligns these types as the SPU does, so the header's own assertions must hold there.
#[test]
fn a_c_compiler_agrees_with_the_header() {
    let header = Declarations::new().add::<Truck>().c_header().unwrap();
    assert!(header.contains("/* What a wheel is doing. */\ntypedef unsigned char Grip;"));
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("types.c");
    std::fs::write(&path, header.repeat(2)).unwrap();
    let flags = ["-fsyntax-only", "-Wall", "-Werror", "-Dvector=__attribute__((vector_size(16)))"];
    match Command::new("cc").args(flags).arg(&path).output() {
        Ok(output) => {
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr))
        }
        Err(error) if std::env::var_os("SPU_NO_SKIP").is_some() => panic!("no C compiler: {error}"),
        Err(_) => eprintln!("skipped: no C compiler"),
    }
}
