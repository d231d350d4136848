//! The instruction table. Every tool reads encodings, operands and pipeline classes from here.

use crate::opcode::{Class, Format, Operand, RA, RB, RC, RT, Row};

macro_rules! instructions {
    ($($name:ident $mnemonic:literal $word:literal $format:ident $class:ident
       [$($operand:ident)*] [$($read:ident)*] -> [$($write:ident)?];)*) => {
        /// An SPU instruction, without its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
        }

        impl Opcode {
            /// Every opcode, including the five that the PS3's Cell lacks.
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];

            /// The opcode with this lower-case mnemonic. Aliases are the assembler's business.
            pub fn from_mnemonic(mnemonic: &str) -> Option<Opcode> {
                match mnemonic {
                    $($mnemonic => Some(Opcode::$name),)*
                    _ => None,
                }
            }
        }

        pub(crate) const ROWS: &[Row] = &[$(Row {
            mnemonic: $mnemonic,
            word: $word,
            format: Format::$format,
            class: Class::$class,
            operands: &[$(Operand::$operand),*],
            reads: 0 $(| $read)*,
            writes: 0 $(| $write)?,
        }),*];
    };
}

// Name, mnemonic, word with all operands zero, format, class, operands as written, reads -> writes.
instructions! {
    // Loads, stores and insertion controls
    Lqd       "lqd"       0x3400_0000 Ri10   LoadStore    [Rt QuadOffset]          [RA] -> [RT];
    Lqx       "lqx"       0x3880_0000 Rr     LoadStore    [Rt Ra Rb]               [RA RB] -> [RT];
    Lqa       "lqa"       0x3080_0000 Ri16   LoadStore    [Rt Address]             [] -> [RT];
    Lqr       "lqr"       0x3380_0000 Ri16   LoadStore    [Rt Label]               [] -> [RT];
    Stqd      "stqd"      0x2400_0000 Ri10   LoadStore    [Rt QuadOffset]          [RA RT] -> [];
    Stqx      "stqx"      0x2880_0000 Rr     LoadStore    [Rt Ra Rb]               [RA RB RT] -> [];
    Stqa      "stqa"      0x2080_0000 Ri16   LoadStore    [Rt Address]             [RT] -> [];
    Stqr      "stqr"      0x2380_0000 Ri16   LoadStore    [Rt Label]               [RT] -> [];
    Cbd       "cbd"       0x3E80_0000 Ri7    Shuffle      [Rt ByteOffset]          [RA] -> [RT];
    Cbx       "cbx"       0x3A80_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Chd       "chd"       0x3EA0_0000 Ri7    Shuffle      [Rt ByteOffset]          [RA] -> [RT];
    Chx       "chx"       0x3AA0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Cwd       "cwd"       0x3EC0_0000 Ri7    Shuffle      [Rt ByteOffset]          [RA] -> [RT];
    Cwx       "cwx"       0x3AC0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Cdd       "cdd"       0x3EE0_0000 Ri7    Shuffle      [Rt ByteOffset]          [RA] -> [RT];
    Cdx       "cdx"       0x3AE0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];

    // Constants
    Il        "il"        0x4080_0000 Ri16   Fixed        [Rt S16]                 [] -> [RT];
    Ilh       "ilh"       0x4180_0000 Ri16   Fixed        [Rt U16]                 [] -> [RT];
    Ilhu      "ilhu"      0x4100_0000 Ri16   Fixed        [Rt U16]                 [] -> [RT];
    Ila       "ila"       0x4200_0000 Ri18   Fixed        [Rt U18]                 [] -> [RT];
    Iohl      "iohl"      0x6080_0000 Ri16   Fixed        [Rt U16]                 [RT] -> [RT];
    Fsmbi     "fsmbi"     0x3280_0000 Ri16   Shuffle      [Rt U16]                 [] -> [RT];

    // Integer arithmetic
    A         "a"         0x1800_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Ah        "ah"        0x1900_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Ai        "ai"        0x1C00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Ahi       "ahi"       0x1D00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Sf        "sf"        0x0800_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Sfh       "sfh"       0x0900_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Sfi       "sfi"       0x0C00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Sfhi      "sfhi"      0x0D00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Addx      "addx"      0x6800_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB RT] -> [RT];
    Sfx       "sfx"       0x6820_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB RT] -> [RT];
    Cg        "cg"        0x1840_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Cgx       "cgx"       0x6840_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB RT] -> [RT];
    Bg        "bg"        0x0840_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Bgx       "bgx"       0x6860_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB RT] -> [RT];
    Mpy       "mpy"       0x7880_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Mpyu      "mpyu"      0x7980_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Mpyi      "mpyi"      0x7400_0000 Ri10   FloatInteger [Rt Ra S10]              [RA] -> [RT];
    Mpyui     "mpyui"     0x7500_0000 Ri10   FloatInteger [Rt Ra S10]              [RA] -> [RT];
    Mpya      "mpya"      0xC000_0000 Rrr    FloatInteger [Rt Ra Rb Rc]            [RA RB RC] -> [RT];
    Mpyh      "mpyh"      0x78A0_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Mpys      "mpys"      0x78E0_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Mpyhh     "mpyhh"     0x78C0_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Mpyhhu    "mpyhhu"    0x79C0_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Mpyhha    "mpyhha"    0x68C0_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB RT] -> [RT];
    Mpyhhau   "mpyhhau"   0x69C0_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB RT] -> [RT];

    // Bits and bytes
    Clz       "clz"       0x54A0_0000 Rr     Fixed        [Rt Ra]                  [RA] -> [RT];
    Cntb      "cntb"      0x5680_0000 Rr     Byte         [Rt Ra]                  [RA] -> [RT];
    Fsmb      "fsmb"      0x36C0_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Fsmh      "fsmh"      0x36A0_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Fsm       "fsm"       0x3680_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Gbb       "gbb"       0x3640_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Gbh       "gbh"       0x3620_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Gb        "gb"        0x3600_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Avgb      "avgb"      0x1A60_0000 Rr     Byte         [Rt Ra Rb]               [RA RB] -> [RT];
    Absdb     "absdb"     0x0A60_0000 Rr     Byte         [Rt Ra Rb]               [RA RB] -> [RT];
    Sumb      "sumb"      0x4A60_0000 Rr     Byte         [Rt Ra Rb]               [RA RB] -> [RT];
    Xsbh      "xsbh"      0x56C0_0000 Rr     Fixed        [Rt Ra]                  [RA] -> [RT];
    Xshw      "xshw"      0x55C0_0000 Rr     Fixed        [Rt Ra]                  [RA] -> [RT];
    Xswd      "xswd"      0x54C0_0000 Rr     Fixed        [Rt Ra]                  [RA] -> [RT];

    // Logic
    And       "and"       0x1820_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Andc      "andc"      0x5820_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Andbi     "andbi"     0x1600_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Andhi     "andhi"     0x1500_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Andi      "andi"      0x1400_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Or        "or"        0x0820_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Orc       "orc"       0x5920_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Orbi      "orbi"      0x0600_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Orhi      "orhi"      0x0500_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Ori       "ori"       0x0400_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Orx       "orx"       0x3E00_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Xor       "xor"       0x4820_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Xorbi     "xorbi"     0x4600_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Xorhi     "xorhi"     0x4500_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Xori      "xori"      0x4400_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Nand      "nand"      0x1920_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Nor       "nor"       0x0920_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Eqv       "eqv"       0x4920_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Selb      "selb"      0x8000_0000 Rrr    Fixed        [Rt Ra Rb Rc]            [RA RB RC] -> [RT];
    Shufb     "shufb"     0xB000_0000 Rrr    Shuffle      [Rt Ra Rb Rc]            [RA RB RC] -> [RT];

    // Shifts and rotates
    Shlh      "shlh"      0x0BE0_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Shlhi     "shlhi"     0x0FE0_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Shl       "shl"       0x0B60_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Shli      "shli"      0x0F60_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Shlqbi    "shlqbi"    0x3B60_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Shlqbii   "shlqbii"   0x3F60_0000 Ri7    Shuffle      [Rt Ra S7]               [RA] -> [RT];
    Shlqby    "shlqby"    0x3BE0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Shlqbyi   "shlqbyi"   0x3FE0_0000 Ri7    Shuffle      [Rt Ra S7]               [RA] -> [RT];
    Shlqbybi  "shlqbybi"  0x39E0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Roth      "roth"      0x0B80_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Rothi     "rothi"     0x0F80_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Rot       "rot"       0x0B00_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Roti      "roti"      0x0F00_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Rotqby    "rotqby"    0x3B80_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Rotqbyi   "rotqbyi"   0x3F80_0000 Ri7    Shuffle      [Rt Ra S7]               [RA] -> [RT];
    Rotqbybi  "rotqbybi"  0x3980_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Rotqbi    "rotqbi"    0x3B00_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Rotqbii   "rotqbii"   0x3F00_0000 Ri7    Shuffle      [Rt Ra S7]               [RA] -> [RT];
    Rothm     "rothm"     0x0BA0_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Rothmi    "rothmi"    0x0FA0_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Rotm      "rotm"      0x0B20_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Rotmi     "rotmi"     0x0F20_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Rotqmby   "rotqmby"   0x3BA0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Rotqmbyi  "rotqmbyi"  0x3FA0_0000 Ri7    Shuffle      [Rt Ra S7]               [RA] -> [RT];
    Rotqmbybi "rotqmbybi" 0x39A0_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Rotqmbi   "rotqmbi"   0x3B20_0000 Rr     Shuffle      [Rt Ra Rb]               [RA RB] -> [RT];
    Rotqmbii  "rotqmbii"  0x3F20_0000 Ri7    Shuffle      [Rt Ra S7]               [RA] -> [RT];
    Rotmah    "rotmah"    0x0BC0_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Rotmahi   "rotmahi"   0x0FC0_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];
    Rotma     "rotma"     0x0B40_0000 Rr     WordShift    [Rt Ra Rb]               [RA RB] -> [RT];
    Rotmai    "rotmai"    0x0F40_0000 Ri7    WordShift    [Rt Ra S7]               [RA] -> [RT];

    // Halts and compares
    Heq       "heq"       0x7B00_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [];
    Heqi      "heqi"      0x7F00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [];
    Hgt       "hgt"       0x4B00_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [];
    Hgti      "hgti"      0x4F00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [];
    Hlgt      "hlgt"      0x5B00_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [];
    Hlgti     "hlgti"     0x5F00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [];
    Ceqb      "ceqb"      0x7A00_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Ceqbi     "ceqbi"     0x7E00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Ceqh      "ceqh"      0x7900_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Ceqhi     "ceqhi"     0x7D00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Ceq       "ceq"       0x7800_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Ceqi      "ceqi"      0x7C00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Cgtb      "cgtb"      0x4A00_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Cgtbi     "cgtbi"     0x4E00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Cgth      "cgth"      0x4900_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Cgthi     "cgthi"     0x4D00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Cgt       "cgt"       0x4800_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Cgti      "cgti"      0x4C00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Clgtb     "clgtb"     0x5A00_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Clgtbi    "clgtbi"    0x5E00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Clgth     "clgth"     0x5900_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Clgthi    "clgthi"    0x5D00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];
    Clgt      "clgt"      0x5800_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Clgti     "clgti"     0x5C00_0000 Ri10   Fixed        [Rt Ra S10]              [RA] -> [RT];

    // Branches and hints
    Br        "br"        0x3200_0000 Ri16   Branch       [Label]                  [] -> [];
    Bra       "bra"       0x3000_0000 Ri16   Branch       [Address]                [] -> [];
    Brsl      "brsl"      0x3300_0000 Ri16   Branch       [Rt Label]               [] -> [RT];
    Brasl     "brasl"     0x3100_0000 Ri16   Branch       [Rt Address]             [] -> [RT];
    Bi        "bi"        0x3500_0000 Rr     Branch       [Ra]                     [RA] -> [];
    Iret      "iret"      0x3540_0000 Rr     Branch       [Ra]                     [] -> [];
    Bisled    "bisled"    0x3560_0000 Rr     Branch       [Rt Ra]                  [RA] -> [RT];
    Bisl      "bisl"      0x3520_0000 Rr     Branch       [Rt Ra]                  [RA] -> [RT];
    Brnz      "brnz"      0x2100_0000 Ri16   Branch       [Rt Label]               [RT] -> [];
    Brz       "brz"       0x2000_0000 Ri16   Branch       [Rt Label]               [RT] -> [];
    Brhnz     "brhnz"     0x2300_0000 Ri16   Branch       [Rt Label]               [RT] -> [];
    Brhz      "brhz"      0x2200_0000 Ri16   Branch       [Rt Label]               [RT] -> [];
    Biz       "biz"       0x2500_0000 Rr     Branch       [Rt Ra]                  [RA RT] -> [];
    Binz      "binz"      0x2520_0000 Rr     Branch       [Rt Ra]                  [RA RT] -> [];
    Bihz      "bihz"      0x2540_0000 Rr     Branch       [Rt Ra]                  [RA RT] -> [];
    Bihnz     "bihnz"     0x2560_0000 Rr     Branch       [Rt Ra]                  [RA RT] -> [];
    Hbr       "hbr"       0x3580_0000 HintR  Hint         [HintedBranch Ra]        [RA] -> [];
    Hbra      "hbra"      0x1000_0000 Hint16 Hint         [HintedBranch Address]   [] -> [];
    Hbrr      "hbrr"      0x1200_0000 Hint16 Hint         [HintedBranch Label]     [] -> [];

    // Single precision
    Fa        "fa"        0x5880_0000 Rr     Single       [Rt Ra Rb]               [RA RB] -> [RT];
    Fs        "fs"        0x58A0_0000 Rr     Single       [Rt Ra Rb]               [RA RB] -> [RT];
    Fm        "fm"        0x58C0_0000 Rr     Single       [Rt Ra Rb]               [RA RB] -> [RT];
    Fma       "fma"       0xE000_0000 Rrr    Single       [Rt Ra Rb Rc]            [RA RB RC] -> [RT];
    Fms       "fms"       0xF000_0000 Rrr    Single       [Rt Ra Rb Rc]            [RA RB RC] -> [RT];
    Fnms      "fnms"      0xD000_0000 Rrr    Single       [Rt Ra Rb Rc]            [RA RB RC] -> [RT];
    Frest     "frest"     0x3700_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Frsqest   "frsqest"   0x3720_0000 Rr     Shuffle      [Rt Ra]                  [RA] -> [RT];
    Fi        "fi"        0x7A80_0000 Rr     FloatInteger [Rt Ra Rb]               [RA RB] -> [RT];
    Csflt     "csflt"     0x7680_0000 Ri8    FloatInteger [Rt Ra ScaleToFloat]     [RA] -> [RT];
    Cuflt     "cuflt"     0x76C0_0000 Ri8    FloatInteger [Rt Ra ScaleToFloat]     [RA] -> [RT];
    Cflts     "cflts"     0x7600_0000 Ri8    FloatInteger [Rt Ra ScaleToInteger]   [RA] -> [RT];
    Cfltu     "cfltu"     0x7640_0000 Ri8    FloatInteger [Rt Ra ScaleToInteger]   [RA] -> [RT];
    Fceq      "fceq"      0x7840_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Fcmeq     "fcmeq"     0x7940_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Fcgt      "fcgt"      0x5840_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];
    Fcmgt     "fcmgt"     0x5940_0000 Rr     Fixed        [Rt Ra Rb]               [RA RB] -> [RT];

    // Double precision and the FPSCR
    Dfa       "dfa"       0x5980_0000 Rr     Double       [Rt Ra Rb]               [RA RB] -> [RT];
    Dfs       "dfs"       0x59A0_0000 Rr     Double       [Rt Ra Rb]               [RA RB] -> [RT];
    Dfm       "dfm"       0x59C0_0000 Rr     Double       [Rt Ra Rb]               [RA RB] -> [RT];
    Dfma      "dfma"      0x6B80_0000 Rr     Double       [Rt Ra Rb]               [RA RB RT] -> [RT];
    Dfms      "dfms"      0x6BA0_0000 Rr     Double       [Rt Ra Rb]               [RA RB RT] -> [RT];
    Dfnms     "dfnms"     0x6BC0_0000 Rr     Double       [Rt Ra Rb]               [RA RB RT] -> [RT];
    Dfnma     "dfnma"     0x6BE0_0000 Rr     Double       [Rt Ra Rb]               [RA RB RT] -> [RT];
    Frds      "frds"      0x7720_0000 Rr     Double       [Rt Ra]                  [RA] -> [RT];
    Fesd      "fesd"      0x7700_0000 Rr     Double       [Rt Ra]                  [RA] -> [RT];
    Fscrwr    "fscrwr"    0x7740_0000 Rr     FloatInteger [Rt Ra]                  [RA] -> [];
    Fscrrd    "fscrrd"    0x7300_0000 Rr     Double       [Rt]                     [] -> [RT];

    // PowerXCell only
    Dfceq     "dfceq"     0x7860_0000 Rr     Absent       [Rt Ra Rb]               [RA RB] -> [RT];
    Dfcmeq    "dfcmeq"    0x7960_0000 Rr     Absent       [Rt Ra Rb]               [RA RB] -> [RT];
    Dfcgt     "dfcgt"     0x5860_0000 Rr     Absent       [Rt Ra Rb]               [RA RB] -> [RT];
    Dfcmgt    "dfcmgt"    0x5960_0000 Rr     Absent       [Rt Ra Rb]               [RA RB] -> [RT];
    Dftsv     "dftsv"     0x77E0_0000 Ri7    Absent       [Rt Ra U7]               [RA] -> [RT];

    // Control and channels
    Stop      "stop"      0x0000_0000 Rr     Branch       [StopCode]               [] -> [];
    Stopd     "stopd"     0x2800_0000 Rr     Branch       [Rt Ra Rb]               [RA RB RT] -> [];
    Lnop      "lnop"      0x0020_0000 Rr     Lnop         []                       [] -> [];
    Nop       "nop"       0x4020_0000 Rr     Nop          [Rt]                     [] -> [];
    Sync      "sync"      0x0040_0000 Rr     Branch       []                       [] -> [];
    Dsync     "dsync"     0x0060_0000 Rr     Branch       []                       [] -> [];
    Mfspr     "mfspr"     0x0180_0000 Rr     Channel      [Rt Spr]                 [] -> [RT];
    Mtspr     "mtspr"     0x2180_0000 Rr     Channel      [Spr Rt]                 [RT] -> [];
    Rdch      "rdch"      0x01A0_0000 Rr     Channel      [Rt Channel]             [] -> [RT];
    Rchcnt    "rchcnt"    0x01E0_0000 Rr     Channel      [Rt Channel]             [] -> [RT];
    Wrch      "wrch"      0x21A0_0000 Rr     Channel      [Channel Rt]             [RT] -> [];
}
