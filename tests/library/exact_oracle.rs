//! Plain arithmetic in any exact ring with an entry in a `u64`, and a way to run a formula in one.

use fastrand::Rng;
use kronwave::ndarray::{Array2, ArrayD, ArrayView2, Axis, Ix2, s, stack};
use kronwave::untyped::{Graph, HostArray, Input};
use kronwave::{BinaryField, DType, Gpu, Report, Result};

pub type Matrix = Array2<u64>;

#[derive(Clone, Copy, Debug)]
pub struct Exact(pub DType);

impl Exact {
    pub fn modular(modulus: u128) -> Self {
        Self(DType::modular(modulus).unwrap())
    }

    pub fn field(degree: u32) -> Self {
        Self(DType::Field(BinaryField::new(1 << degree).unwrap()))
    }

    pub fn size(self) -> u128 {
        if let DType::Field(field) = self.0 { field.order().into() } else { self.0.modulus().unwrap() }
    }

    pub fn add(self, a: u64, b: u64) -> u64 {
        if self.0.modulus().is_none() { a ^ b } else { ((u128::from(a) + u128::from(b)) % self.size()) as u64 }
    }

    pub fn neg(self, a: u64) -> u64 {
        if self.0.modulus().is_none() { a } else { ((self.size() - u128::from(a)) % self.size()) as u64 }
    }

    pub fn mul(self, a: u64, b: u64) -> u64 {
        let DType::Field(field) = self.0 else { return (u128::from(a) * u128::from(b) % self.size()) as u64 };
        let mut product = (0..16).fold(0, |sum, bit| sum ^ ((a << bit) * (b >> bit & 1)));
        while product >= field.order().into() {
            product ^= u64::from(field.polynomial()) << (product.ilog2() - field.order().ilog2());
        }
        product
    }

    /// In a field.
    pub fn recip(self, a: u64) -> u64 {
        let exponent = self.size() - 2;
        let bits = (0..u128::BITS - exponent.leading_zeros()).rev();
        bits.fold(1, |power, bit| self.mul(self.mul(power, power), if exponent >> bit & 1 == 1 { a } else { 1 }))
    }

    /// A third of the entries lie at the ends of the ring, or of a word.
    pub fn random(self, rng: &mut Rng, rows: usize, cols: usize) -> Matrix {
        let size = self.size();
        let edges = [0, 1, size - 1, size.saturating_sub(2), size / 2, size / 2 + 1, (1 << 32) - 1, 1 << 32, 1 << 63];
        let mut entry =
            || if size > 2 && rng.u8(..3) == 0 { edges[rng.usize(..edges.len())] % size } else { rng.u128(..size) };
        Matrix::from_shape_simple_fn((rows, cols), || entry() as u64)
    }

    /// A matrix of determinant 1 whose rows are then reversed.
    pub fn regular(self, rng: &mut Rng, order: usize) -> Matrix {
        let [lower, upper] = [0, 1].map(|_| {
            let mut triangle = self.random(rng, order, order).tril(-1);
            triangle.diag_mut().fill(1);
            triangle
        });
        self.product(&lower, &upper.reversed_axes()).slice_move(s![..;-1, ..])
    }

    pub fn product(self, a: &Matrix, b: &Matrix) -> Matrix {
        let mut product = Matrix::zeros((a.nrows(), b.ncols()));
        for ((row, at), &factor) in a.indexed_iter().filter(|(_, factor)| **factor != 0) {
            self.add_multiple(product.row_mut(row).as_slice_mut().unwrap(), factor, &b.row(at).to_vec());
        }
        product
    }

    fn add_multiple(self, row: &mut [u64], factor: u64, other: &[u64]) {
        let in_bits = self.size() == 2;
        for (entry, &other) in row.iter_mut().zip(other) {
            *entry = if in_bits { *entry ^ other } else { self.add(*entry, self.mul(factor, other)) };
        }
    }

    /// In a field: a random reduced echelon form with these pivot columns, and a matrix that reduces to it.
    pub fn with_pivots(self, rng: &mut Rng, [rows, cols]: [usize; 2], pivots: &[usize]) -> [Matrix; 2] {
        let mut echelon = self.random(rng, rows, cols);
        for ((row, col), entry) in echelon.indexed_iter_mut() {
            if pivots.get(row).is_none_or(|&pivot| col <= pivot) || pivots.binary_search(&col).is_ok() {
                *entry = u64::from(pivots.get(row) == Some(&col));
            }
        }
        // Independent columns, in a random order of their rows.
        let mut mixing = self.random(rng, rows, pivots.len()).tril(-1);
        mixing.diag_mut().fill(1);
        let mut order = Vec::from_iter(0..rows);
        rng.shuffle(&mut order);
        let left = self.product(&self.regular(rng, pivots.len()), &echelon.slice(s![..pivots.len(), ..]).to_owned());
        [echelon, self.product(&mixing.select(Axis(0), &order), &left)]
    }

    /// The values of the script's results, which are separated by `|`, for inputs named A, B and C. An index comes as its bits.
    pub fn attempt(self, gpu: &Gpu, script: &str, inputs: &[ArrayD<u64>]) -> Result<(Vec<ArrayD<u64>>, Report)> {
        let (mut graph, mut names) = (Graph::new(self.0)?, Vec::new());
        for (name, input) in ["A", "B", "C"].into_iter().zip(inputs) {
            names.push((name, graph.placeholder(self.0, input.shape())?));
        }
        let results = script.split(" | ").map(|formula| graph.eval(formula, &names)).collect::<Result<Vec<_>>>()?;
        let typed = |input: &ArrayD<u64>| match self.0 {
            DType::Mod64(_) => HostArray::U64(input.clone()),
            _ => HostArray::U32(input.mapv(|entry| entry as u32)),
        };
        let arrays = Vec::from_iter(inputs.iter().map(typed));
        let results = gpu
            .compile(&graph, &results)?
            .call_to_host(&Vec::from_iter(arrays.iter().map(|array| Input::Host(array.view()))))?;
        let widened = |array: HostArray| match array {
            HostArray::U64(array) => array,
            HostArray::U32(array) => array.mapv(u64::from),
            HostArray::I32(array) => array.mapv(|index| i64::from(index) as u64),
            other => panic!("{other:?}"),
        };
        Ok((results.arrays.into_iter().map(widened).collect(), results.report))
    }

    /// As [`attempt`](Self::attempt) on matrices, in one submission. A vector or a scalar comes as a row.
    #[track_caller]
    pub fn run<const N: usize>(self, gpu: &Gpu, script: &str, inputs: &[&Matrix]) -> [Matrix; N] {
        let inputs = Vec::from_iter(inputs.iter().map(|&input| input.clone().into_dyn()));
        let (results, report) =
            self.attempt(gpu, script, &inputs).unwrap_or_else(|error| panic!("{script} {}: {error}", self.0));
        assert_eq!(report.stats.submissions, 1);
        let as_matrix = |array: ArrayD<u64>| {
            (array.ndim()..2).fold(array, |array, _| array.insert_axis(Axis(0))).into_dimensionality::<Ix2>().unwrap()
        };
        Vec::from_iter(results.into_iter().map(as_matrix)).try_into().unwrap()
    }

    /// Checks all that comes of row reduction, for a matrix with these pivots.
    pub fn check_reduction(self, gpu: &Gpu, rng: &mut Rng, [rows, cols]: [usize; 2], pivots: &[usize]) {
        let [echelon, a] = self.with_pivots(rng, [rows, cols], pivots);
        let mut x = self.random(rng, cols, 3);
        let free = Vec::from_iter((0..cols).filter(|col| !pivots.contains(col)));
        free.iter().for_each(|&col| x.row_mut(col).fill(0));
        let mut basis = Matrix::zeros((cols, cols));
        for (vector, &col) in free.iter().enumerate() {
            basis[[col, vector]] = 1;
            pivots.iter().enumerate().for_each(|(row, &pivot)| basis[[pivot, vector]] = self.neg(echelon[[row, col]]));
        }
        let padded =
            Matrix::from_shape_fn((1, rows.min(cols)), |(_, at)| pivots.get(at).map_or(u64::MAX, |&col| col as u64));
        let wanted = [Matrix::from_elem((1, 1), pivots.len() as u64), echelon, basis, padded, x.clone()];
        let got: [Matrix; 5] = self.run(
            gpu,
            "rank(A) | rref(A) | nullspace(A) | pivots(A) | solve_any(A, B)",
            &[&a, &self.product(&a, &x)],
        );
        for (position, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
            assert_eq!(got, wanted, "result {position} of {rows}×{cols} {}", self.0);
        }
    }
}

pub fn batch(matrices: &[&Matrix]) -> ArrayD<u64> {
    stack(Axis(0), &Vec::<ArrayView2<u64>>::from_iter(matrices.iter().map(|matrix| matrix.view()))).unwrap().into_dyn()
}

/// So many of the columns, in order.
pub fn some_columns(rng: &mut Rng, cols: usize, count: usize) -> Vec<usize> {
    let mut columns = rng.choose_multiple(0..cols, count);
    columns.sort_unstable();
    columns
}
