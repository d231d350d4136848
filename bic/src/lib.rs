//! BIC: small programs loaded at run time, for the PPU or the SPUs.
