use std::{collections::VecDeque, ops::Deref};

/// The latest items of a stream, up to a total [weight](deuce_kernel::Envelope::weight).
pub struct Window<T, const ROOM: usize> {
    items: VecDeque<T>,
    weights: VecDeque<usize>,
    total: usize,
}

impl<T, const ROOM: usize> Default for Window<T, ROOM> {
    fn default() -> Self {
        Self { items: VecDeque::new(), weights: VecDeque::new(), total: 0 }
    }
}

impl<T, const ROOM: usize> Window<T, ROOM> {
    /// The items that have to make room go to `forget`, oldest first.
    pub fn push(&mut self, weight: usize, item: T, mut forget: impl FnMut(T)) {
        self.items.push_back(item);
        self.weights.push_back(weight);
        self.total += weight;
        while self.total > ROOM
            && let Some((item, weight)) = self.items.pop_front().zip(self.weights.pop_front())
        {
            self.total -= weight;
            forget(item);
        }
    }
}

impl<T, const ROOM: usize> Deref for Window<T, ROOM> {
    type Target = VecDeque<T>;

    fn deref(&self) -> &VecDeque<T> {
        &self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heavy_item_pushes_several_light_ones_out() {
        let (mut window, mut forgotten) = (Window::<char, 4>::default(), String::new());
        for (weight, item) in [(1, 'a'), (1, 'b'), (1, 'c'), (3, 'd')] {
            window.push(weight, item, |old| forgotten.push(old));
        }
        assert_eq!((&*forgotten, &*String::from_iter(&*window)), ("ab", "cd"));
        window.push(5, 'e', |old| forgotten.push(old));
        assert_eq!((&*forgotten, window.len()), ("abcde", 0));
    }
}
