//! An even sample of a series of unknown length.

/// Keeps every n-th item and the latest, doubling n whenever they weigh too much.
#[derive(Debug)]
pub struct Sampler<T> {
    kept: Vec<Kept<T>>,
    offered: u64,
    stride: u64,
    weight: usize,
    budget: usize,
}

#[derive(Debug)]
struct Kept<T> {
    index: u64,
    weight: usize,
    item: T,
}

impl<T> Sampler<T> {
    pub fn new(budget: usize) -> Sampler<T> {
        Sampler { kept: Vec::new(), offered: 0, stride: 1, weight: 0, budget }
    }

    pub fn offer(&mut self, item: T, weight: usize) {
        if let Some(passed) = self.kept.pop_if(|last| !last.index.is_multiple_of(self.stride)) {
            self.weight -= passed.weight;
        }
        let index = self.offered;
        self.kept.push(Kept { index, weight, item });
        self.offered += 1;
        self.weight += weight;
        while self.weight > self.budget && self.kept.len() > 2 {
            self.stride *= 2;
            self.kept.retain(|it| it.index.is_multiple_of(self.stride) || it.index == index);
            self.weight = self.kept.iter().map(|it| it.weight).sum();
        }
    }

    pub fn offered(&self) -> u64 {
        self.offered
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.kept.iter().map(|it| &it.item)
    }
}
