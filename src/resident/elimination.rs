//! Inverses, solutions and determinants of small matrices in a resident loop. All come from one Gauss-Jordan step.

use super::access::Use;
use super::obstacle::{Fit, Obstacle};
use super::steps::Form;
use super::team::{Step, Team};
use crate::dtype::DType;
use crate::kernels::{Entries, Reducer};
use crate::record::{Formula, Tensor};

/// Of a matrix that is eliminated.
pub(crate) const MOST_RESIDENT_ORDER: u64 = 32;

impl Team {
    /// The inverses, and for each matrix the mantissa and the exponent of its determinant. A residue is its own mantissa.
    fn eliminate(&mut self, a: &Tensor) -> Fit<[Tensor; 2]> {
        if let Some((_, results)) = self.eliminated.iter().find(|(matrix, _)| matrix == a) {
            return Ok(results.clone());
        }
        let (batch, order, _) = a.matrices();
        if order > MOST_RESIDENT_ORDER {
            return Err(Obstacle::LargeOrder(MOST_RESIDENT_ORDER));
        } else if a.dtype.residues().is_some_and(|ring| ring.prime_powers().len() > 1) {
            return Err(Obstacle::CompositeModulus);
        }
        let inverse = self.scratch(a.dtype, batch, order * order)?.reshape(&a.shape);
        let parts = self.scratch(a.dtype, batch, 2)?;
        // As `resident/eliminate.wgsl` lays them out.
        let (numbers, words) = (
            self.scratch(a.dtype, batch, 2 * order * order + 6 * order + 2)?,
            self.scratch(DType::Bool, batch, order + 2)?,
        );
        let (mut step, count) =
            (Step { fields: vec![("order", order.into())], ..Step::default() }, self.entries(batch));
        self.bind(&mut step, "a", a, batch.len(), Use::Read)?;
        for (name, tensor) in [("inverse", &inverse), ("determinant", &parts), ("numbers", &numbers), ("words", &words)]
        {
            self.bind(&mut step, name, tensor, batch.len(), Use::Write)?;
        }
        // A thread takes a column's pivot in about three loops over a line, and mod m a power for its reciprocal.
        // Mod a power of an odd prime, each comparison of two entries also divides out their factors of it, one by one.
        let odd_power = a.dtype.residues().filter(|ring| !ring.is_prime() && ring.prime() > 2);
        let factors = odd_power.map_or(0, |ring| u64::from(ring.value().ilog(ring.prime().into())) + 1);
        let pivot_share =
            (3 * order + 2 * factors * (order + 1) + if a.dtype.rounds() { 0 } else { 32 * a.dtype.bytes() })
                .div_ceil(order);
        let passes = |items: u64| (items * self.layout.members).div_ceil(self.layout.threads);
        (step.items, step.inner_iterations) = (
            count * order * order,
            order + 8 + (pivot_share * order * order * passes(count)).div_ceil(passes(count * order * order)),
        );
        self.add_step("eliminate", count, count.saturating_mul(order.pow(3)), step);
        self.widest = self.widest.max(count * order * order);
        self.eliminated.push((a.clone(), [inverse.clone(), parts.clone()]));
        Ok([inverse, parts])
    }

    pub fn inverse(&mut self, a: &Tensor) -> Fit<Tensor> {
        let [inverse, parts] = self.eliminate(a)?;
        // In floats the elimination judges itself. Mod a prime, a matrix may be singular if only its determinant is wanted.
        if !a.dtype.rounds() {
            let determinant = parts.at(parts.rank() - 1, 0);
            self.computed(a.dtype, &determinant.shape, |f| f.call("unit", &[f.read(&determinant)], f.ring))?;
        }
        Ok(inverse)
    }

    /// With `logarithm`, the sign and the logarithm along a last axis.
    pub fn determinant(&mut self, a: &Tensor, logarithm: bool) -> Fit<Tensor> {
        let ([_, parts], last) = (self.eliminate(a)?, a.rank() - 2);
        let [mantissa, exponent] = [0, 1].map(|part| parts.at(last, part));
        let both = [&mantissa, &exponent];
        let of_both =
            |function: &'static str| move |f: &Formula| f.call(function, &both.map(|part| f.read(part)), f.ring);
        if !a.dtype.rounds() {
            return Ok(mantissa);
        } else if !logarithm {
            return self.computed(a.dtype, &mantissa.shape, of_both("determinant_of"));
        }
        let result = self.scratch(a.dtype, &mantissa.shape, 2)?;
        self.assign(&result.at(last, 0), |f| f.call("signum", &[f.read(&mantissa)], f.ring))?;
        self.assign(&result.at(last, 1), of_both("log_determinant_of")).map(|()| result)
    }

    /// In floats there are two steps of refinement, and then an estimate of the error as in `algorithms/refinement.rs`.
    pub fn solve(&mut self, a: &Tensor, b: &Tensor) -> Fit<Tensor> {
        let inverse = self.inverse(a)?;
        let mut x = self.product(&inverse, b)?;
        if !a.dtype.rounds() {
            return Ok(x);
        }
        let mut previous = x.clone();
        for _ in 0..2 {
            let residual = self.product_as(a, &x, Form::SubtractedFrom(b))?;
            let refined = self.product_as(&inverse, &residual, Form::AddedTo(&x))?;
            previous = std::mem::replace(&mut x, refined);
        }

        let terms = self.product_as(a, &x, Form::Absolute)?;
        let (spread, rows) = (self.product_as(&inverse, &terms, Form::Absolute)?, x.rank() - 2);
        let formula = Formula::new(a.dtype);
        let sizes = Entries {
            formula: &formula,
            value: formula.call("absolute", &[formula.load(&x)], a.dtype),
            shape: &x.shape,
            new_nan: 0,
        };
        let largest = self.reduce(Reducer::Max, &sizes, &[rows])?.repeat(rows, 1);
        self.computed(a.dtype, &x.shape, |f| {
            f.call("accurate", &[&x, &previous, &spread, &largest].map(|tensor| f.read(tensor)), f.ring)
        })
    }
}
