//! The flags that change what C and C++ mean.

use spu_fragments::Dialect;
use spu_harness::terminal::BadUsage;

use super::flags::{Request, Result, unsupported};

impl Request {
    /// Takes such a flag, and says whether it is one.
    pub fn dialect_flag(&mut self, flag: &str) -> Result<bool> {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let is_on = !name.starts_with("-fno-");
        let compiler = &mut self.settings.compiler;
        let dialect = &mut compiler.dialect;
        match &*name.replacen("-fno-", "-f", 1) {
            "-fcommon" => dialect.has_common_symbols = is_on,
            "-fsigned-char" => dialect.has_signed_char = is_on,
            "-funsigned-char" => dialect.has_signed_char = !is_on,
            "-fshort-enums" => dialect.has_short_enums = is_on,
            "-fsingle-precision-constant" => dialect.has_single_constants = is_on,
            "-flax-vector-conversions" => dialect.has_lax_vectors = is_on,
            "-ffp-contract" => dialect.never_fuses = value == "off",
            "-frounding-math" => compiler.fpscr_is_used = is_on,
            "-fpack-struct" if !is_on => dialect.packing = None,
            "-fpack-struct" => dialect.packing = Some(packing(value)?),
            "-mfixed-range" => {
                for range in value.split(',') {
                    dialect.fixed_registers |= registers(flag, range)?;
                }
            }
            _ if let Some(register) = name.strip_prefix("-ffixed-") => {
                dialect.fixed_registers |= registers(flag, register)?;
            }
            "-std" | "--std" if value.contains("++") => {
                self.settings.clang.flags.push(format!("-std={value}"))
            }
            "-fcheck-new"
            | "-faccess-control"
            | "-felide-constructors"
            | "-foperator-names"
            | "-fchar8_t"
            | "-faligned-new"
            | "-fsized-deallocation"
            | "-ftemplate-depth"
            | "-fconstexpr-depth" => {
                self.settings.clang.flags.push(flag.into());
            }
            "-std" | "--std" => self.standard(value)?,
            "-ansi" => self.standard("c89")?,
            "-fgnu89-inline" => self.inline_macros(is_on),
            "-ffreestanding" => self.define("__STDC_HOSTED__", if is_on { "0" } else { "1" }),
            "-fhosted" => self.define("__STDC_HOSTED__", if is_on { "1" } else { "0" }),
            "-ffast-math" if is_on => self.define("__FAST_MATH__", "1"),
            "-fpic" | "-fPIC" | "-fpie" | "-fPIE" => {
                dialect.is_position_independent = is_on;
                for symbol in ["__pic__", "__PIC__"] {
                    self.undefine(symbol);
                    if is_on {
                        self.define(symbol, if name.contains('P') { "2" } else { "1" });
                    }
                }
            }
            "-mea32" | "-mea64" => {
                dialect.has_wide_ea = name == "-mea64";
                self.undefine("__EA32__");
                self.undefine("__EA64__");
                self.define(&format!("__EA{}__", &name["-mea".len()..]), "1");
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// One language takes in all the standards, so little but the macros changes.
    fn standard(&mut self, name: &str) -> Result {
        let year = name.trim_start_matches("iso9899:").trim_start_matches("gnu");
        let version = match year.trim_start_matches('c') {
            "89" | "90" | "1990" => None,
            "199409" => Some("199409L"),
            "99" | "9x" | "1999" => Some("199901L"),
            "11" | "1x" | "2011" => Some("201112L"),
            "17" | "18" | "2017" | "2018" => Some("201710L"),
            _ => return Err(unsupported(&format!("-std={name}"), "only C89 to C17 are")),
        };
        match version {
            Some(version) => self.define("__STDC_VERSION__", version),
            None => self.undefine("__STDC_VERSION__"),
        }
        if name.starts_with("gnu") {
            self.undefine("__STRICT_ANSI__");
        } else {
            self.define("__STRICT_ANSI__", "1");
        }
        let is_old = version < Some("1999");
        self.settings.compiler.dialect.lacks_restrict = is_old;
        self.inline_macros(is_old);
        Ok(())
    }

    /// An `inline` function is a weak symbol, which suits both the old meaning and C99's.
    fn inline_macros(&mut self, is_old: bool) {
        let mut macros = ["__GNUC_STDC_INLINE__", "__GNUC_GNU_INLINE__"];
        macros.rotate_left(usize::from(is_old));
        self.define(macros[0], "1");
        self.undefine(macros[1]);
    }
}

fn packing(value: &str) -> Result<u32> {
    match value.parse() {
        _ if value.is_empty() => Ok(1),
        Ok(bytes @ (1 | 2 | 4 | 8 | 16)) => Ok(bytes),
        _ => Err(BadUsage(format!("-fpack-struct takes 1, 2, 4, 8 or 16, not `{value}`"))),
    }
}

/// A bit for each register of `80-127` or `80`.
fn registers(flag: &str, range: &str) -> Result<u128> {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let [Ok(first), Ok(last)] = [first, last].map(|it| it.trim_start_matches('$').parse::<u8>())
    else {
        return Err(BadUsage(format!("{flag} needs registers by number, as in 80-127")));
    };
    if first > last || !(first..=last).all(Dialect::can_spare) {
        return Err(unsupported(
            flag,
            "the registers that can be spared are 2 to 74 and 80 to 127",
        ));
    }
    Ok((first..=last).fold(0, |bits, register| bits | 1 << register))
}
