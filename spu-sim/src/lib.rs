//! A cycle-level simulator of the Cell's SPUs, with a DMA race checker.
