//! The poison that memory holds: which bytes are unwritten, and where they came from.

use spu_isa::Tag;

use super::objects::Id;
use super::poison::{Noted, Origin, Poison, Sink, Source, bits_of, bytes_of};
use super::wording;
use crate::core::ADDRESS_MASK;
use crate::core::state::State;
use crate::fault::Fault;

impl State {
    /// Whether any of these bytes of a quadword is unwritten.
    pub(super) fn has_unwritten(&self, quadword: u32, bytes: u16) -> bool {
        self.store.owner(quadword).state as u16 & bytes != 0
    }

    /// The poison of some bytes of a quadword.
    pub(super) fn poison_at(&self, quadword: u32, bytes: u16) -> Option<Poison> {
        let owner = self.store.owner(quadword);
        let unwritten = owner.state as u16 & bytes;
        let noted = self.shadow.poisons.in_store.get(&(quadword & ADDRESS_MASK));
        let noted = noted.filter(|_| owner.state & Tag::HAS_POISON != 0);
        let source = Source::Unwritten(*owner, quadword + unwritten.trailing_zeros());
        let origin = Origin {
            source,
            read_at: None,
            line: None,
            is_scalar: false,
            is_value: false,
            is_computed: false,
        };
        let poison = match noted {
            Some(noted) => {
                let mut poison = noted.poison.within(bits_of(unwritten));
                if noted.stored & unwritten == 0 {
                    poison.origin = origin;
                }
                poison
            }
            None => Poison::new(bits_of(unwritten), quadword / 16, origin),
        };
        (poison.bits != 0).then_some(poison)
    }

    /// Notes that some bytes of a quadword are written, with the poison of what they now hold.
    pub(super) fn set_poison_at(&mut self, quadword: u32, bytes: u16, poison: Option<Poison>) {
        let poison = poison.map(|poison| poison.within(bits_of(bytes)));
        let kept = self.poison_at(quadword, !bytes);
        let bits = [kept, poison].iter().flatten().fold(0, |bits, it| bits | it.bits);
        let state = &mut self.store.owner_mut(quadword).state;
        *state = *state & Tag::HAS_POISON | u32::from(bytes_of(bits));
        if let Some(poison) = poison {
            *state |= Tag::HAS_POISON;
            let noted = Noted { poison: poison.and(kept), stored: bytes_of(poison.bits) };
            self.shadow.poisons.in_store.insert(quadword & ADDRESS_MASK, noted);
        }
    }

    /// Refuses to store what came from outside an object, or to leave a stream's field unwritten.
    pub(super) fn admit_poison(
        &self,
        quadword: u32,
        poison: Poison,
        pc: u32,
    ) -> Result<(), Box<Fault>> {
        let refuse = |sink| Err(wording::used(self, poison.origin, &sink, self.site(pc)));
        let owner = self.store.owner(quadword);
        // Without the optimiser, a vector variable is in its frame and not in a register.
        let is_variable = self.stack.contains(quadword) && owner.end() == owner.start + 16;
        match poison.origin.source {
            Source::Outside(_) if is_variable && !poison.origin.is_scalar => return Ok(()),
            Source::Outside(_) => return refuse(Sink::Place("memory".into())),
            // To set one lane of a vector is to store the others again.
            Source::Unwritten(_, address)
                if address & !15 == quadword && !poison.origin.is_scalar =>
            {
                return Ok(());
            }
            _ => {}
        }
        let Id::Stream(stream) = Id::of(owner) else { return Ok(()) };
        let bytes = bytes_of(poison.bits);
        let mut addresses =
            (0..16).filter(|byte| bytes >> byte & 1 != 0).map(|byte| quadword + byte);
        match addresses.find_map(|address| self.shadow.stream_field(stream, address)) {
            Some(field) => refuse(Sink::Place(format!("`{field}`"))),
            None => Ok(()),
        }
    }
}
