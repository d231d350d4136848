//! The flags that play the PPU: arguments, mail, signals and events.

use std::ops::Range;

use spu_harness::terminal::BadUsage;
use spu_sim::{Buffer, Launch, SignalRegister};

/// A thread has this many arguments.
const MOST_ARGUMENTS: usize = 4;

#[derive(clap::Args)]
pub struct PpuArgs {
    /// Pass this in $3, and so on up to $6, in place of the SPU's index and the input. Add up
    /// numbers, `input`, `size`, `spu`, `spus` and their products: input+32*spu
    #[arg(long = "arg", value_name = "SUM", value_parser = Sum::parse, allow_hyphen_values = true)]
    arguments: Vec<Sum>,
    /// Send a word to the inbound mailbox of every SPU, or of one, as soon as it has room
    #[arg(long, value_name = "WORD[@SPU]", value_parser = parse_mail, allow_hyphen_values = true)]
    mail: Vec<Addressed<Sum>>,
    /// Write a signal register of every SPU, or of one, as soon as that loses no value
    #[arg(long = "signal", value_name = "1|2=WORD[@SPU]", value_parser = parse_signal)]
    signals: Vec<Addressed<(SignalRegister, Sum)>>,
    /// What a write does to a signal register that has not been read
    #[arg(long, value_name = "MODE", default_value = "overwrite")]
    signal_mode: SignalMode,
    /// Queue an lv2 event of up to three words, for `spu_thread_receive_event`
    #[arg(long = "event", value_name = "QUEUE=WORD,...[@SPU]", value_parser = parse_event)]
    events: Vec<Addressed<(Sum, Vec<Sum>)>>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SignalMode {
    /// It replaces the value
    Overwrite,
    /// It is ORed into the value
    Or,
}

impl PpuArgs {
    pub fn has_arguments(&self) -> bool {
        !self.arguments.is_empty()
    }

    /// Finds the mistakes that need no build.
    pub fn check(&self, spus: usize, has_input: bool) -> Result<(), BadUsage> {
        let count = self.arguments.len();
        if count > MOST_ARGUMENTS {
            return Err(BadUsage(format!(
                "--arg is given {count} times, and a program has {MOST_ARGUMENTS} arguments"
            )));
        }
        let receivers = (self.mail.iter().map(|it| ("--mail", it.spu)))
            .chain(self.signals.iter().map(|it| ("--signal", it.spu)))
            .chain(self.events.iter().map(|it| ("--event", it.spu)));
        for (flag, spu) in receivers {
            if let Some(spu) = spu.filter(|&spu| spu >= spus) {
                return Err(BadUsage(format!(
                    "{flag} is for SPU {spu}, and the last is SPU {}; raise --spus",
                    spus - 1
                )));
            }
        }
        let events = self.events.iter().flat_map(|it| it.value.1.iter().chain([&it.value.0]));
        let mut sums = (self.arguments.iter().chain(events))
            .chain(self.mail.iter().map(|it| &it.value))
            .chain(self.signals.iter().map(|it| &it.value.1));
        match sums.find(|sum| !has_input && sum.uses_input()) {
            Some(sum) => Err(BadUsage(format!("`{}` needs --input FILE", sum.text))),
            None => Ok(()),
        }
    }

    pub fn add_to<'a>(
        &self,
        mut launch: Launch<'a>,
        spus: usize,
        input: Option<&Buffer<u8>>,
    ) -> Result<Launch<'a>, BadUsage> {
        let input = input.map(|buffer| buffer.lend().region().clone());
        let (input, size) = input.map_or((0, 0), |region| (region.address, region.size));
        let names = |spu| Names { input, size, spu, spus };
        for spu in (0..spus).filter(|_| !self.arguments.is_empty()) {
            let mut arguments = [0; MOST_ARGUMENTS];
            for (argument, sum) in arguments.iter_mut().zip(&self.arguments) {
                *argument = sum.value(names(spu), u64::BITS)?;
            }
            launch = launch.arguments(spu, arguments);
        }
        for mail in &self.mail {
            for spu in mail.receivers(spus) {
                launch = launch.mail_to(spu, &[mail.value.word(names(spu))?]);
            }
        }
        for signal @ Addressed { value: (register, word), .. } in &self.signals {
            for spu in signal.receivers(spus) {
                launch = launch.signal(spu, *register, word.word(names(spu))?);
            }
        }
        for event @ Addressed { value: (queue, words), .. } in &self.events {
            for spu in event.receivers(spus) {
                let mut data = [0; 3];
                for (word, sum) in data.iter_mut().zip(words) {
                    *word = sum.word(names(spu))?;
                }
                launch = launch.event(spu, queue.word(names(spu))?, data);
            }
        }
        Ok(launch.signals_accumulate([self.signal_mode == SignalMode::Or; 2]))
    }
}

/// Something for one SPU, or for all.
#[derive(Clone)]
struct Addressed<T> {
    value: T,
    spu: Option<usize>,
}

impl<T> Addressed<T> {
    /// addressed = value [`@` SPU]
    fn parse(text: &str, value: impl Fn(&str) -> Result<T, String>) -> Result<Self, String> {
        let Some((text, spu)) = text.split_once('@') else {
            return Ok(Addressed { value: value(text)?, spu: None });
        };
        let spu = spu.trim().parse().map_err(|_| format!("`@{spu}` is not an SPU's number"))?;
        Ok(Addressed { value: value(text)?, spu: Some(spu) })
    }

    fn receivers(&self, spus: usize) -> Range<usize> {
        self.spu.map_or(0..spus, |spu| spu..spu + 1)
    }
}

fn parse_mail(text: &str) -> Result<Addressed<Sum>, String> {
    Addressed::parse(text, Sum::parse)
}

fn parse_signal(text: &str) -> Result<Addressed<(SignalRegister, Sum)>, String> {
    Addressed::parse(text, |text| match text.split_once('=').map(|(it, word)| (it.trim(), word)) {
        Some(("1", word)) => Ok((SignalRegister::One, Sum::parse(word)?)),
        Some(("2", word)) => Ok((SignalRegister::Two, Sum::parse(word)?)),
        _ => Err("the registers are 1 and 2: write 1=WORD or 2=WORD".into()),
    })
}

fn parse_event(text: &str) -> Result<Addressed<(Sum, Vec<Sum>)>, String> {
    Addressed::parse(text, |text| match text.split_once('=') {
        Some((queue, words)) if words.split(',').count() <= 3 => {
            Ok((Sum::parse(queue)?, words.split(',').map(Sum::parse).collect::<Result<_, _>>()?))
        }
        _ => Err("write the queue's number and up to three words, as in 5=10,20,30".into()),
    })
}

/// What the names in a [`Sum`] stand for.
#[derive(Clone, Copy)]
struct Names {
    input: u32,
    size: u32,
    spu: usize,
    spus: usize,
}

#[derive(Clone)]
struct Sum {
    text: String,
    /// Each is a product. One that is subtracted has the factor -1.
    terms: Vec<Vec<Factor>>,
}

#[derive(Clone, Copy)]
enum Factor {
    Number(i128),
    Input,
    Size,
    Spu,
    Spus,
}

impl Sum {
    /// sum = [`-`] term {(`+` | `-`) term}; term = factor {`*` factor}
    fn parse(text: &str) -> Result<Sum, String> {
        let signed = text.trim().replace('-', "+-1*");
        let terms = signed.strip_prefix('+').unwrap_or(&signed).split('+');
        let terms = terms.map(|term| term.split('*').map(Factor::parse).collect());
        Ok(Sum { text: text.into(), terms: terms.collect::<Result<_, _>>()? })
    }

    fn uses_input(&self) -> bool {
        self.terms.iter().flatten().any(|factor| matches!(factor, Factor::Input | Factor::Size))
    }

    /// Its value, which must fit in so many bits with or without a sign.
    fn value(&self, names: Names, bits: u32) -> Result<u64, BadUsage> {
        let product = |term: &[Factor]| {
            term.iter().try_fold(1i128, |product, factor| product.checked_mul(factor.value(names)))
        };
        let sum = self.terms.iter().try_fold(0i128, |sum, term| sum.checked_add(product(term)?));
        match sum.filter(|sum| (-1 << (bits - 1)..1 << bits).contains(sum)) {
            Some(sum) => Ok(sum as u64),
            None => Err(BadUsage(format!("`{}` does not fit in {bits} bits", self.text))),
        }
    }

    fn word(&self, names: Names) -> Result<u32, BadUsage> {
        Ok(self.value(names, u32::BITS)? as u32)
    }
}

impl Factor {
    fn parse(text: &str) -> Result<Factor, String> {
        const CHOICES: &str = "a number such as 16 or 0x10, `input`, `size`, `spu` or `spus`";
        let number = match text.trim().to_ascii_lowercase().as_str() {
            "" => return Err(format!("a term is missing: give {CHOICES}")),
            "input" => return Ok(Factor::Input),
            "size" => return Ok(Factor::Size),
            "spu" => return Ok(Factor::Spu),
            "spus" => return Ok(Factor::Spus),
            digits => match digits.split_at_checked(2) {
                Some(("0x", digits)) => i128::from_str_radix(digits, 16),
                Some(("0b", digits)) => i128::from_str_radix(digits, 2),
                _ => digits.parse(),
            },
        };
        number.map(Factor::Number).map_err(|_| format!("`{}` is not {CHOICES}", text.trim()))
    }

    fn value(self, names: Names) -> i128 {
        match self {
            Factor::Number(number) => number,
            Factor::Input => names.input.into(),
            Factor::Size => names.size.into(),
            Factor::Spu => names.spu as i128,
            Factor::Spus => names.spus as i128,
        }
    }
}
