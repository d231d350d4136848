//! Guesses what a mistyped name was meant to be.

/// The candidate nearest to `name`, if one is near enough to be a slip. Ties go to the first in
/// alphabetical order, so the order of the candidates does not matter.
pub fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST_NAME: usize = 100;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let lower = name.to_lowercase();
    let allowed = (name.len() / 3).clamp(1, 3).min(name.len().saturating_sub(1));
    candidates
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn only_near_names_are_offered() {
        let names = ["streamed", "naive", "x"];
        assert_eq!(did_you_mean("niave", names), Some("naive"));
        assert_eq!(did_you_mean("STREAMED", names), Some("streamed"));
        assert_eq!(did_you_mean("buffered", names), None);
        assert_eq!(did_you_mean("y", names), None);
    }
}
