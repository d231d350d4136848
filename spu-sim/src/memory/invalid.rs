//! Looks over the buffers that shared work has written to directly.

use spu_data::Flaw;

use super::{MainMemory, Permission, Region};

/// How many bytes are sifted at a time.
const STRETCH: usize = 4096;

impl Region {
    /// Words its first invalid enum or, with `checks`, `bool`. Zeros are as the buffer was allocated, and
    /// nothing tells who has written a float.
    pub(crate) fn invalid_value(
        &self,
        memory: &MainMemory,
        checks: bool,
    ) -> Option<(String, Flaw)> {
        let check = self.check;
        if self.permission == Permission::Read || check.is_empty() {
            return None;
        }
        let mut found = None;
        let mut stretch = [0; STRETCH];
        for start in (0..self.size as usize).step_by(STRETCH) {
            let stretch = &mut stretch[..STRETCH.min(self.size as usize - start)];
            memory.read(self.address + start as u32, stretch);
            check.sift(start as u32, stretch, &mut |offset, field| {
                let mut bytes = [0; 8];
                memory.read(self.address + offset as u32, &mut bytes[..field.size]);
                let counts = |flaw: &Flaw| *flaw == Flaw::Enum || checks && *flaw == Flaw::Bool;
                if let Some(flaw) = field.flaw(&bytes).filter(counts)
                    && bytes != [0; 8]
                    && found.is_none()
                {
                    let cause = format!(
                        "{} of element {} of `{}` comes back as {}",
                        check.name(field),
                        offset / check.ty().size(),
                        self.name,
                        field.explain(&bytes)
                    );
                    found = Some((cause, flaw));
                }
            });
        }
        found
    }
}
