//! Small games that show the SPU job system.
