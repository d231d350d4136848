//! The derive macro behind spu-data.
