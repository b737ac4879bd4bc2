//! A growing table that is also its own Merkle tree. A copy is free, and a change or a new root
//! costs the logarithm of its length.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crun_core::hash::{Digest, Hasher};

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

/// A row's position.
pub type Id = u32;

#[derive(Clone)]
pub struct Table<T> {
    root: Option<Rc<Node<T>>>,
    len: Id,
    /// The levels of branches above the rows.
    height: u32,
    writes: u64,
}

#[derive(Clone)]
struct Node<T> {
    /// Cleared by any change below.
    hash: Cell<Option<Digest>>,
    /// A bit for each row whose entry in `row_hashes` is still right.
    hashed_rows: Cell<u16>,
    /// Empty until a root is asked for.
    row_hashes: RefCell<Vec<Digest>>,
    children: Children<T>,
}

#[derive(Clone)]
enum Children<T> {
    Rows(Vec<T>),
    Branches(Vec<Rc<Node<T>>>),
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { root: None, len: 0, height: 0, writes: 0 }
    }
}

fn slot(id: Id, height: u32) -> usize {
    (id >> (height * BITS)) as usize % WIDTH
}

impl<T: Clone> Node<T> {
    fn empty(height: u32) -> Rc<Self> {
        let children = match height {
            0 => Children::Rows(Vec::with_capacity(WIDTH)),
            _ => Children::Branches(Vec::with_capacity(WIDTH)),
        };
        Self::of(children)
    }

    fn of(children: Children<T>) -> Rc<Self> {
        Rc::new(Self {
            hash: Cell::new(None),
            hashed_rows: Cell::new(0),
            row_hashes: RefCell::default(),
            children,
        })
    }

    fn hash(&self, first: Id, height: u32, row: &impl Fn(Id, &T) -> Digest) -> Digest {
        if let Some(hash) = self.hash.get() {
            return hash;
        }
        let mut hasher =
            Hasher::new(if height == 0 { "crun/double/rows" } else { "crun/double/branch" });
        let id = |index: usize| first + ((index as Id) << (height * BITS));
        match &self.children {
            Children::Rows(rows) => {
                let (mut hashes, known) =
                    (self.row_hashes.borrow_mut(), self.hashed_rows.replace(u16::MAX));
                hashes.resize(WIDTH, Digest::default());
                for (index, (value, hash)) in rows.iter().zip(hashes.iter_mut()).enumerate() {
                    if known >> index & 1 == 0 {
                        *hash = row(id(index), value);
                    }
                    hasher.raw(&hash.0);
                }
            }
            Children::Branches(nodes) => nodes.iter().enumerate().for_each(|(index, node)| {
                hasher.raw(&node.hash(id(index), height - 1, row).0);
            }),
        }
        let hash = hasher.finish();
        self.hash.set(Some(hash));
        hash
    }
}

impl<T: Clone> Table<T> {
    pub fn len(&self) -> Id {
        self.len
    }

    /// How often a row was added or handed out to be changed.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        let (mut node, mut height) = (self.root.as_ref().filter(|_| id < self.len)?, self.height);
        loop {
            match &node.children {
                Children::Rows(rows) => return rows.get(slot(id, 0)),
                Children::Branches(nodes) => node = &nodes[slot(id, height)],
            }
            height -= 1;
        }
    }

    #[inline]
    pub fn push(&mut self, row: T) -> Id {
        let id = self.len;
        if u64::from(id) == 1 << ((self.height + 1) * BITS) {
            self.height += 1;
            let children = Children::Branches(self.root.take().into_iter().collect());
            self.root = Some(Node::of(children));
        }
        self.rows_mut(id).push(row);
        self.len += 1;
        id
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        (0..self.len).map(|id| (id, &self[id]))
    }

    /// `row` must always hash a row in the same way, because the tree keeps what it returned.
    pub fn root(&self, row: impl Fn(Id, &T) -> Digest) -> Digest {
        self.root.as_ref().map_or_else(Digest::default, |root| root.hash(0, self.height, &row))
    }

    /// Unshares the path to the rows around `id`, and makes it if `id` is the next to be pushed.
    #[inline]
    fn rows_mut(&mut self, id: Id) -> &mut Vec<T> {
        self.writes += 1;
        let (mut shared, mut height) =
            (self.root.get_or_insert_with(|| Node::empty(0)), self.height);
        loop {
            let node = Rc::make_mut(shared);
            node.hash.set(None);
            match &mut node.children {
                Children::Rows(rows) => {
                    node.hashed_rows.update(|known| known & !(1 << slot(id, 0)));
                    return rows;
                }
                Children::Branches(nodes) => {
                    if slot(id, height) == nodes.len() {
                        nodes.push(Node::empty(height - 1));
                    }
                    shared = &mut nodes[slot(id, height)];
                }
            }
            height -= 1;
        }
    }
}

impl<T: Clone> std::ops::Index<Id> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.get(id).expect("the id came from this table")
    }
}

impl<T: Clone> std::ops::IndexMut<Id> for Table<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        assert!(id < self.len, "the id came from this table");
        &mut self.rows_mut(id)[slot(id, 0)]
    }
}

/// A set of small numbers that only grows.
#[derive(Clone, Default)]
pub struct Bits(Table<u64>);

impl Bits {
    #[inline]
    pub fn contains(&self, number: u64) -> bool {
        self.0.get((number / 64) as Id).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, number: u64) {
        let word = (number / 64) as Id;
        while self.0.len() <= word {
            self.0.push(0);
        }
        self.0[word] |= 1 << (number % 64);
    }
}

#[cfg(test)]
mod tests {
    use crun_core::seed::Seed;

    use super::*;

    fn root(table: &Table<u64>) -> Digest {
        table.root(|id, row| {
            Hasher::new("row").raw(&id.to_be_bytes()).raw(&row.to_be_bytes()).finish()
        })
    }

    #[test]
    fn copies_and_cached_roots_agree_with_a_plain_vector() {
        let mut rng = Seed::of_scenario(0, "table").rng();
        let (mut table, mut model, mut copies) = (Table::default(), Vec::new(), Vec::new());
        for step in 0..9000_u64 {
            if model.is_empty() || rng.up_to(1) == 0 {
                assert_eq!(table.push(step) as usize, model.len());
                model.push(step);
            } else {
                let index = rng.index(model.len());
                (table[index as Id], model[index]) = (step, step);
            }
            if step % 500 == 0 {
                copies.push((table.clone(), model.clone(), root(&table)));
            }
        }
        assert!(table.height >= 3);
        for (copy, model, root_then) in copies {
            assert!(copy.iter().map(|(_, row)| row).eq(&model));
            let mut rebuilt = Table::default();
            model.iter().for_each(|row| _ = rebuilt.push(*row));
            assert_eq!((root(&copy), root(&rebuilt)), (root_then, root_then));
            rebuilt[0] += 1;
            assert_ne!(root(&rebuilt), root_then);
        }
    }

    #[test]
    fn a_new_root_after_one_change_hashes_only_that_row() {
        let mut table = Table::default();
        (0..100_000_u64).for_each(|row| _ = table.push(row));
        root(&table);
        table[77_777] = 0;
        let hashed = Cell::new(0);
        table.root(|_, _| {
            hashed.update(|count| count + 1);
            Digest::default()
        });
        assert_eq!(hashed.get(), 1);
    }
}
