//! Update types, instance streams and stages on simulated SPUs.
