use std::collections::VecDeque;

/// The latest items of a stream, up to a total [weight](deuce_kernel::Envelope::weight).
///
/// [`end`](Self::end) and [`after`](Self::after) need the keys to have come in order.
pub struct Window<Key, T, const ROOM: usize> {
    items: VecDeque<Item<Key, T>>,
    weight: usize,
    complete_after: Key,
}

struct Item<Key, T> {
    key: Key,
    weight: usize,
    value: T,
}

impl<Key: Copy + Ord, T, const ROOM: usize> Window<Key, T, ROOM> {
    pub fn starting_after(key: Key) -> Self {
        Self { items: VecDeque::new(), weight: 0, complete_after: key }
    }

    /// No item with a later key than this is missing.
    pub fn complete_after(&self) -> Key {
        self.complete_after
    }

    pub fn end(&self) -> Key {
        self.items.back().map_or(self.complete_after, |item| item.key)
    }

    pub fn push(&mut self, key: Key, weight: usize, value: T) {
        self.items.push_back(Item { key, weight, value });
        self.weight += weight;
        while self.weight > ROOM {
            self.forget_oldest();
        }
    }

    pub fn forget_while(&mut self, is_old: impl Fn(&T) -> bool) {
        while self.items.front().is_some_and(|item| is_old(&item.value)) {
            self.forget_oldest();
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|item| &item.value)
    }

    /// `None` if one of them is forgotten.
    pub fn after(&self, key: Key) -> Option<impl ExactSizeIterator<Item = (Key, &T)>> {
        let first = self.items.partition_point(|item| item.key <= key);
        let rest = self.items.range(first..).map(|item| (item.key, &item.value));
        (key >= self.complete_after).then_some(rest)
    }

    fn forget_oldest(&mut self) {
        if let Some(oldest) = self.items.pop_front() {
            self.weight -= oldest.weight;
            self.complete_after = self.complete_after.max(oldest.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Letters = Window<u8, char, 4>;

    fn weighing(weights: &[usize]) -> Letters {
        let mut window = Letters::starting_after(0);
        for ((key, letter), &weight) in (1..).zip('a'..).zip(weights) {
            window.push(key, weight, letter);
        }
        window
    }

    fn after(window: &Letters, key: u8) -> Option<String> {
        Some(window.after(key)?.map(|(_, letter)| letter).collect())
    }

    #[test]
    fn a_heavy_item_pushes_several_light_ones_out() {
        assert_eq!(String::from_iter(weighing(&[1, 1, 1, 3]).values()), "cd");
        let emptied = weighing(&[1, 5]);
        assert_eq!((emptied.values().count(), emptied.end()), (0, 2));
    }

    #[test]
    fn what_follows_a_key_is_given_whole_or_not_at_all() {
        let mut window = weighing(&[1, 1, 1, 1, 1]);
        assert_eq!((after(&window, 0), after(&window, 1)), (None, Some("bcde".into())));
        window.forget_while(|letter| *letter < 'd');
        assert_eq!((after(&window, 2), after(&window, 4)), (None, Some("e".into())));
    }
}
