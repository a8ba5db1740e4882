//! Arrays as batches of matrices, broadcast as in NumPy.

use kronwave::Element;
use kronwave::ndarray::{Array2, ArrayRef, ArrayView2, CowArray, IxDyn};

/// An array whose last two axes are a matrix. A vector is one column.
pub(super) struct Stack<'a, E> {
    array: CowArray<'a, E, IxDyn>,
    batch: Vec<usize>,
    pub rows: usize,
    pub cols: usize,
}

impl<'a, E: Clone> Stack<'a, E> {
    pub fn new(array: &'a ArrayRef<E, IxDyn>) -> Self {
        match *array.shape() {
            [ref batch @ .., rows, cols] => Self::shaped(array, batch, rows, cols),
            _ => Self::shaped(array, &[], array.len(), 1),
        }
    }

    /// The array's entries, in row-major order, as this batch of matrices.
    pub fn shaped(array: &'a ArrayRef<E, IxDyn>, batch: &[usize], rows: usize, cols: usize) -> Self {
        Self { array: array.as_standard_layout(), batch: batch.to_vec(), rows, cols }
    }

    /// The matrix at a row-major position of `batch`, to which this one's own batch broadcasts.
    pub fn at(&self, batch: &Batch, mut position: usize) -> ArrayView2<'_, E> {
        let (mut start, mut stride) = (0, self.rows * self.cols);
        for (&own, &whole) in self.batch.iter().rev().zip(batch.0.iter().rev()) {
            start += position % whole % own * stride;
            (position, stride) = (position / whole, stride * own);
        }
        let entries = self.array.as_slice().and_then(|entries| entries.get(start..)).unwrap_or_default();
        ArrayView2::from_shape((self.rows, self.cols), entries).expect("the library checked the shapes")
    }
}

impl<E: Element> Stack<'_, E> {
    /// A copy in the host's numbers.
    pub fn to_host(&self) -> Stack<'static, f64> {
        let array = CowArray::from(self.array.mapv(Into::into));
        Stack { array, batch: self.batch.clone(), rows: self.rows, cols: self.cols }
    }

    /// [`at`](Self::at), in the host's numbers.
    pub fn widened(&self, batch: &Batch, position: usize) -> Array2<f64> {
        self.at(batch, position).mapv(Into::into)
    }
}

/// The leading axes of a result.
pub(super) struct Batch(pub Vec<usize>);

impl Batch {
    pub fn of<E>(operands: &[&Stack<E>]) -> Self {
        let mut axes = vec![1; operands.iter().map(|operand| operand.batch.len()).max().unwrap_or(0)];
        for operand in operands {
            for (axis, &own) in axes.iter_mut().rev().zip(operand.batch.iter().rev()) {
                *axis = if own == 1 { *axis } else { own };
            }
        }
        Self(axes)
    }

    pub fn count(&self) -> usize {
        self.0.iter().product()
    }
}
