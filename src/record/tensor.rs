//! One strided view for all kernels.

use std::ops::Range;

use crate::dtype::DType;
use crate::program::ALIGNMENT;

/// A strided array on the device. Offsets and strides count elements from the start of its storage,
/// which is consecutive buffers of `segment` elements each.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tensor {
    pub dtype: DType,
    pub buffers: Range<usize>,
    pub segment: u64,
    pub offset: u64,
    pub shape: Vec<u64>,
    pub strides: Vec<u64>,
}

/// The elements in each buffer of an array: whole matrices if one fits, else whole rows.
pub(crate) fn segment_length(shape: &[u64], dtype: DType, max_buffer: u64) -> u64 {
    let most = max_buffer / dtype.bytes();
    let units =
        (0..=shape.len()).map(|axis| shape[axis..].iter().fold(1u64, |size, &extent| size.saturating_mul(extent)));
    let unit = units.into_iter().find(|&unit| unit <= most).unwrap_or(1).max(1);
    most / unit * unit
}

/// The bytes of each buffer of a dense array.
pub(crate) fn buffer_sizes(shape: &[u64], dtype: DType, max_buffer: u64) -> impl Iterator<Item = u64> + use<> {
    let (length, segment) = (shape.iter().product::<u64>(), segment_length(shape, dtype, max_buffer));
    let sizes = (0..length.div_ceil(segment).max(1)).map(move |index| segment.min(length - index * segment).max(1));
    sizes.map(move |size| (size * dtype.bytes()).next_multiple_of(ALIGNMENT))
}

/// The shape that two shapes broadcast to, as in NumPy.
pub(crate) fn broadcast(a: &[u64], b: &[u64]) -> Option<Vec<u64>> {
    let rank = a.len().max(b.len());
    let extent = |shape: &[u64], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(1, |axis| shape[axis]);
    (0..rank)
        .map(|axis| match (extent(a, axis), extent(b, axis)) {
            (1, other) | (other, 1) => Some(other),
            (left, right) => (left == right).then_some(left),
        })
        .collect()
}

pub(crate) fn dense_strides(shape: &[u64]) -> Vec<u64> {
    (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect()
}

impl Tensor {
    /// A tensor with no storage, which can follow others through changes of their axes.
    pub fn shape_only(shape: &[u64]) -> Self {
        Self {
            dtype: DType::WORDS,
            buffers: 0..0,
            segment: 0,
            offset: 0,
            shape: shape.to_vec(),
            strides: vec![0; shape.len()],
        }
    }

    pub fn len(&self) -> u64 {
        self.shape.iter().product()
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The leading axes of a batch of matrices, and the rows and columns of each.
    pub fn matrices(&self) -> (&[u64], u64, u64) {
        let split = self.rank() - 2;
        (&self.shape[..split], self.shape[split], self.shape[split + 1])
    }

    pub fn is_dense(&self) -> bool {
        let axes = self.shape.iter().zip(&self.strides).zip(dense_strides(&self.shape));
        axes.into_iter().all(|((&extent, &stride), dense)| extent <= 1 || stride == dense)
    }

    /// The same first element, seen through other axes.
    pub fn view(&self, shape: &[u64], strides: &[u64]) -> Self {
        Self { shape: shape.to_vec(), strides: strides.to_vec(), ..self.clone() }
    }

    /// A dense tensor in another shape.
    pub fn reshape(&self, shape: &[u64]) -> Self {
        debug_assert!(self.is_dense() && self.len() == shape.iter().product::<u64>());
        self.view(shape, &dense_strides(shape))
    }

    pub fn slice(&self, axis: usize, range: Range<u64>) -> Self {
        let mut view = self.clone();
        view.offset += range.start * self.strides[axis];
        view.shape[axis] = range.end - range.start;
        view
    }

    /// The tensor at one index of an axis, without that axis.
    pub fn at(&self, axis: usize, index: u64) -> Self {
        let mut view = self.slice(axis, index..index + 1);
        view.shape.remove(axis);
        view.strides.remove(axis);
        view
    }

    /// The tensor repeated along a new axis.
    pub fn repeat(&self, axis: usize, extent: u64) -> Self {
        let mut view = self.clone();
        view.shape.insert(axis, extent);
        view.strides.insert(axis, 0);
        view
    }

    /// An axis as `outer` runs of `inner`.
    pub fn split(&self, axis: usize, outer: u64, inner: u64) -> Self {
        let mut view = self.repeat(axis, outer);
        view.shape[axis + 1] = inner;
        view.strides[axis] = inner * self.strides[axis];
        view
    }

    /// An axis and the next as one; the first must step over the whole second.
    pub fn merge(&self, axis: usize) -> Self {
        let mut view = self.at(axis, 0);
        view.shape[axis] *= self.shape[axis];
        view
    }

    pub fn swap(&self, first: usize, second: usize) -> Self {
        let mut view = self.clone();
        view.shape.swap(first, second);
        view.strides.swap(first, second);
        view
    }

    /// Axis i of the view is axis `axes[i]` of the tensor.
    pub fn permuted(&self, axes: &[usize]) -> Self {
        let pick = |values: &[u64]| axes.iter().map(|&axis| values[axis]).collect::<Vec<_>>();
        self.view(&pick(&self.shape), &pick(&self.strides))
    }

    /// `count` entries of an axis, from `first` on and `step` apart.
    pub fn stepped(&self, axis: usize, first: u64, step: u64, count: u64) -> Self {
        let mut view = self.slice(axis, first..first + count);
        view.strides[axis] *= step;
        view
    }

    /// Each matrix transposed.
    pub fn transposed(&self) -> Self {
        self.swap(self.rank() - 2, self.rank() - 1)
    }

    /// The diagonal of each square matrix.
    pub fn diagonal(&self) -> Self {
        let last = self.rank() - 1;
        let mut view = self.at(last, 0);
        view.strides[last - 1] += self.strides[last];
        view
    }

    /// The tensor broadcast to `shape`, as in NumPy.
    pub fn broadcast(&self, shape: &[u64]) -> Self {
        let mut strides = vec![0; shape.len() - self.rank()];
        strides.extend(
            self.shape.iter().zip(&self.strides).map(|(&extent, &stride)| if extent == 1 { 0 } else { stride }),
        );
        self.view(shape, &strides)
    }

    /// One of the 32-bit words of each element, from the lowest.
    pub fn word(&self, index: u64) -> Self {
        let words = self.dtype.bytes() / 4;
        let strides = self.strides.iter().map(|stride| stride * words).collect();
        let (segment, offset) = (self.segment * words, self.offset * words + index);
        Self { dtype: DType::WORDS, segment, offset, strides, ..self.clone() }
    }

    /// The real part of a complex tensor for the index 0, and the imaginary part for 1.
    pub fn part(&self, index: u64) -> Self {
        let strides = self.strides.iter().map(|stride| 2 * stride).collect();
        Self {
            dtype: self.dtype.real(),
            segment: 2 * self.segment,
            offset: 2 * self.offset + index,
            strides,
            ..self.clone()
        }
    }

    /// The one part of a real tensor, or the two of a complex one.
    pub fn parts(&self) -> Vec<Self> {
        if self.dtype.is_complex() { vec![self.part(0), self.part(1)] } else { vec![self.clone()] }
    }

    /// A real tensor as it is, and a complex one as its two parts along a further axis.
    pub fn as_reals(&self) -> Self {
        if !self.dtype.is_complex() {
            return self.clone();
        }
        let real = self.part(0);
        real.view(&[&real.shape[..], &[2]].concat(), &[&real.strides[..], &[1]].concat())
    }

    /// The complex tensor of which these are the two parts, if there is one.
    pub fn of_parts(real: &Self, imaginary: &Self) -> Option<Self> {
        let (dtype, strides) = (real.dtype.complex()?, real.strides.iter().map(|stride| stride / 2).collect());
        let whole = Self { dtype, segment: real.segment / 2, offset: real.offset / 2, strides, ..real.clone() };
        (whole.part(0) == *real && whole.part(1) == *imaginary).then_some(whole)
    }

    /// The same bits as elements of another type of the same width.
    pub fn read_as(&self, dtype: DType) -> Self {
        Self { dtype, ..self.clone() }
    }
}

/// Drops the axes of extent 1 among the first `rank`, and merges neighbours that all tensors step
/// through as one. Returns how many of those axes are left.
pub(crate) fn collapse(tensors: &mut [Tensor], mut rank: usize) -> usize {
    for axis in (0..rank).rev() {
        if tensors[0].shape[axis] == 1 {
            tensors.iter_mut().for_each(|tensor| *tensor = tensor.at(axis, 0));
            rank -= 1;
        } else if axis + 1 < rank && tensors.iter().all(|t| t.strides[axis] == t.shape[axis + 1] * t.strides[axis + 1])
        {
            tensors.iter_mut().for_each(|tensor| *tensor = tensor.merge(axis));
            rank -= 1;
        }
    }
    rank
}
