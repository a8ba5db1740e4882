//! Matrices mod 2 with one bit for each entry, in the layout that the device has.

use ndarray::{ArrayD, ArrayViewD, Axis};
use rayon::prelude::*;

use super::{DType, Modulus, zeroed};
use crate::{Error, Result};

/// An array of residues mod 2 with a bit for each, for a placeholder of that type.
///
/// ```
/// use kronwave::untyped::BitArray;
/// let bits = BitArray::from_packbits(&[0b1010_0000, 0b0110_0000], &[2, 3])?;
/// assert_eq!(bits.unpacked()?, kronwave::ndarray::array![[1, 0, 1], [0, 1, 1]].into_dyn());
/// assert_eq!(bits.packbits(), [0b1010_0000, 0b0110_0000]);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct BitArray {
    shape: Vec<usize>,
    /// Each row has [`pitch`] words, with its first entry in the lowest bit, and zeros after its last.
    pub(crate) words: Vec<u32>,
}

/// The words of a row of so many entries. They are whole vec4s.
pub(crate) fn pitch(cols: u64) -> u64 {
    cols.div_ceil(128) * 4
}

impl DType {
    pub(crate) const BITS: Self = Self::Mod(super::Modular(Modulus::of_prime(2)));

    pub(crate) const MOST_PACKED_COLS: u64 = 1 << 22;

    /// The type for a device array that has a word or more for each entry, whatever its shape.
    pub(crate) fn unpacked(self) -> Self {
        if self == Self::BITS { Self::WORDS } else { self }
    }

    /// The shape in words, if inputs and results of this type and shape are packed on the device. Every such row fits in a buffer.
    pub(crate) fn packed_shape(self, shape: &[u64]) -> Option<Vec<u64>> {
        let (&cols, leading) = shape.split_last()?;
        let suits = self == Self::BITS
            && !leading.is_empty()
            && !leading.contains(&0)
            && (BitArray::LEAST_COLS..=Self::MOST_PACKED_COLS).contains(&cols);
        suits.then(|| [leading, &[pitch(cols)]].concat())
    }
}

impl BitArray {
    /// Shorter rows are mostly padding.
    pub(crate) const LEAST_COLS: u64 = 64;

    pub(crate) fn zeros(shape: &[usize]) -> Result<Self> {
        let mut array = Self { shape: shape.to_vec(), words: Vec::new() };
        array.words = zeroed(&[array.rows(), array.pitch()])?.into_raw_vec_and_offset().0;
        Ok(array)
    }

    /// The lowest bit of each entry.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if the host has no room.
    pub fn pack(entries: &ArrayViewD<u32>) -> Result<Self> {
        let mut array = Self::zeros(entries.shape())?;
        let (cols, pitch) = (array.cols(), array.pitch());
        match entries.as_slice() {
            Some([]) => {}
            Some(all) => array.words.par_chunks_mut(pitch).zip(all.par_chunks(cols)).for_each(|(words, row)| {
                let word_of = |run: &[u32]| run.iter().rev().fold(0, |word, entry| word << 1 | entry & 1);
                words.iter_mut().zip(row.chunks(32)).for_each(|(word, run)| *word = word_of(run));
            }),
            None => {
                for (row, entries) in entries.lanes(Axis(entries.ndim() - 1)).into_iter().enumerate() {
                    entries.iter().enumerate().for_each(|(col, &entry)| array.set(row, col, entry));
                }
            }
        }
        Ok(array)
    }

    /// From the bytes that NumPy's `packbits` makes along the last axis: each row starts a byte, with its first entry in
    /// the highest bit. `shape` counts entries.
    ///
    /// # Errors
    /// [`Error::Shape`] if there are not as many bytes as that needs; [`Error::OutOfMemory`] if the host has no room.
    pub fn from_packbits(bytes: &[u8], shape: &[usize]) -> Result<Self> {
        let (&cols, leading) = shape.split_last().unwrap_or((&1, &[]));
        if leading.iter().try_fold(cols.div_ceil(8), |count, &extent| count.checked_mul(extent)) != Some(bytes.len()) {
            return Err(Error::Shape(format!("{} bytes do not make rows of bits of the shape {shape:?}", bytes.len())));
        }
        let mut array = Self::zeros(shape)?;
        bytes.chunks(cols.div_ceil(8).max(1)).enumerate().for_each(|(row, bytes)| array.set_row(row, bytes));
        Ok(array)
    }

    /// The bytes that [`from_packbits`](Self::from_packbits) takes.
    pub fn packbits(&self) -> Vec<u8> {
        let bytes_of =
            |words: &'_ [u32]| words.iter().flat_map(|word| word.reverse_bits().to_be_bytes()).collect::<Vec<_>>();
        self.words
            .chunks(self.pitch().max(1))
            .flat_map(|row| bytes_of(row).into_iter().take(self.cols().div_ceil(8)))
            .collect()
    }

    /// A `u32` for each entry.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if the host has no room.
    pub fn unpacked(&self) -> Result<ArrayD<u32>> {
        let mut array = zeroed(&self.shape)?;
        let rows = array.as_slice_mut().unwrap_or_default().par_chunks_mut(self.cols().max(1));
        rows.zip(self.words.par_chunks(self.pitch().max(1))).for_each(|(entries, words)| unpack(words, entries));
        Ok(array)
    }

    /// Its shape, in entries.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In row-major order.
    pub(crate) fn entries(&self) -> impl Iterator<Item = u32> {
        (0..self.rows()).flat_map(move |row| (0..self.cols()).map(move |col| self.get(row, col)))
    }

    /// `row` counts the rows of all matrices.
    pub(crate) fn get(&self, row: usize, col: usize) -> u32 {
        self.words[row * self.pitch() + col / 32] >> (col % 32) & 1
    }

    pub(crate) fn set(&mut self, row: usize, col: usize, entry: u32) {
        let (at, change) = (row * self.pitch() + col / 32, (self.get(row, col) ^ entry) & 1);
        self.words[at] ^= change << (col % 32);
    }

    /// Takes one row's bytes in the layout of `packbits`.
    pub(crate) fn set_row(&mut self, row: usize, bytes: &[u8]) {
        let (cols, first) = (self.cols(), row * self.pitch());
        for (index, run) in bytes.chunks(4).enumerate() {
            let word = run.iter().rev().fold(0, |word, byte| word << 8 | u32::from(byte.reverse_bits()));
            self.words[first + index] = word & u32::MAX >> (32 * (index + 1)).saturating_sub(cols);
        }
    }

    /// Adds a row to a matrix.
    pub(crate) fn push_row(&mut self, entries: impl Iterator<Item = bool>) -> Result<()> {
        let (row, length) = (self.shape[0], self.words.len() + self.pitch());
        self.words.try_reserve(self.pitch()).map_err(|_| Error::OutOfMemory { needed: 4 * length as u128 })?;
        self.words.resize(length, 0);
        self.shape[0] += 1;
        entries.enumerate().for_each(|(col, entry)| self.set(row, col, entry.into()));
        Ok(())
    }

    fn rows(&self) -> usize {
        self.shape.iter().rev().skip(1).product()
    }

    fn cols(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    fn pitch(&self) -> usize {
        pitch(self.cols() as u64) as usize
    }
}

fn unpack(words: &[u32], entries: &mut [u32]) {
    for (run, word) in entries.chunks_mut(32).zip(words) {
        run.iter_mut().enumerate().for_each(|(bit, entry)| *entry = word >> bit & 1);
    }
}

/// Turns the consecutive parts of a packed array into parts with a word for each entry.
pub(crate) struct Unpacking {
    cols: usize,
    /// The words of the row in hand that have been seen.
    seen: usize,
    entries: Vec<u32>,
}

impl Unpacking {
    /// The words that make one part.
    const PART: usize = 1 << 16;

    pub fn new(cols: u64) -> Self {
        Self { cols: cols as usize, seen: 0, entries: Vec::new() }
    }

    pub fn push(&mut self, words: &[u32], mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let pitch = pitch(self.cols as u64) as usize;
        words.chunks(Self::PART).try_for_each(|mut words| {
            self.entries.clear();
            while !words.is_empty() {
                let (run, rest) = words.split_at(words.len().min(pitch - self.seen));
                let start = self.entries.len();
                self.entries.resize(start + self.cols.saturating_sub(32 * self.seen).min(32 * run.len()), 0);
                unpack(run, &mut self.entries[start..]);
                (self.seen, words) = ((self.seen + run.len()) % pitch, rest);
            }
            if self.entries.is_empty() { Ok(()) } else { sink(bytemuck::cast_slice(&self.entries)) }
        })
    }
}
