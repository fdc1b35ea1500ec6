//! Finds an item's bytes and its origin from one 32-bit *place*.
//!
//! The inputs are laid end to end, and an item that is as it was read has its position there as its place. Places
//! from [`Store::MAX_INPUT`] up number the contents that passes have made.

const PAGE: usize = 4096;

#[derive(Default)]
pub struct Store<'data> {
    /// The first input, which is most often the only one.
    first: &'data [u8],
    inputs: Vec<Input<'data>>,
    /// For each page of the inputs, the input that holds its first byte.
    by_page: Vec<Input<'data>>,
    /// Each with its origin.
    made: Vec<(&'data [u8], u32)>,
}

#[derive(Clone, Copy)]
struct Input<'data> {
    data: &'data [u8],
    /// The position of its first byte.
    start: u32,
    number: u32,
}

impl<'data> Input<'data> {
    #[inline(always)]
    fn part(&self, place: usize, size: usize) -> Option<&'data [u8]> {
        let offset = (place as u32 - self.start) as usize;
        self.data.get(offset..offset + size)
    }
}

impl<'data> Store<'data> {
    /// The inputs together must be smaller.
    pub const MAX_INPUT: usize = 1 << 31;

    /// Returns the position of its first byte.
    pub fn add_input(&mut self, data: &'data [u8]) -> u32 {
        let start = self.inputs.last().map_or(0, |last| last.start + last.data.len() as u32);
        let input = Input { data, start, number: self.inputs.len() as u32 };
        self.by_page.resize((start as usize + data.len()).div_ceil(PAGE), input);
        self.inputs.push(input);
        self.first = self.inputs[0].data;
        start
    }

    /// Returns the place.
    pub fn add_made(&mut self, bytes: &'data [u8], origin: u32) -> u32 {
        self.made.push((bytes, origin));
        (Self::MAX_INPUT + self.made.len() - 1) as u32
    }

    /// Takes over all that `other` has. Returns what turns its places into places here.
    pub fn append(&mut self, other: &Self) -> impl Fn(u32) -> u32 + use<> {
        let starts: Vec<_> = other.inputs.iter().map(|input| self.add_input(input.data)).collect();
        let (input_shift, made_shift) = (starts.first().copied().unwrap_or(0), self.made.len() as u32);
        self.made.extend(other.made.iter().map(|&(bytes, origin)| (bytes, origin.saturating_add(input_shift))));
        move |place| place + if (place as usize) < Self::MAX_INPUT { input_shift } else { made_shift }
    }

    #[inline(always)]
    pub fn bytes(&self, place: u32, size: usize) -> &'data [u8] {
        let place = place as usize;
        let in_page = || self.by_page.get(place / PAGE)?.part(place, size);
        self.first.get(place..place + size).or_else(in_page).unwrap_or_else(|| self.bytes_elsewhere(place, size))
    }

    #[inline(never)]
    fn bytes_elsewhere(&self, place: usize, size: usize) -> &'data [u8] {
        if let Some(number) = place.checked_sub(Self::MAX_INPUT) {
            return self.made[number].0;
        }
        let mut inputs = self.inputs[self.by_page[place / PAGE].number as usize..].iter();
        inputs.find_map(|input| input.part(place, size)).expect("an input holds it")
    }

    #[inline]
    pub fn origin(&self, place: u32) -> u32 {
        (place as usize).checked_sub(Self::MAX_INPUT).map_or(place, |number| self.made[number].1)
    }
}
