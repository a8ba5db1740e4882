//! Arithmetic on whole numbers, as an option's value may have it:
//!
//! ```text
//! sum     = product {("+" | "-") product}
//! product = signed {"*" signed}
//! signed  = ["+" | "-"] atom [("**" | "^") signed]
//! atom    = "0x" hexadecimal | decimal | "(" sum ")"
//! ```

use num_bigint::BigInt;

use super::MAX_BITS;

pub(super) const MAX_NESTING: usize = 100;
/// A part may be larger than the whole, as in `2^32768-1`.
const MAX_PART_BITS: u64 = 2 * MAX_BITS;

pub(super) enum Refusal {
    Malformed,
    TooLarge,
    TooDeep,
}

type Evaluated = Result<BigInt, Refusal>;

pub(super) fn evaluate(text: &str) -> Evaluated {
    let mut parser = Parser { rest: text };
    let value = parser.sum(0)?;
    if parser.rest.trim().is_empty() { within(value, MAX_BITS) } else { Err(Refusal::Malformed) }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn sum(&mut self, depth: usize) -> Evaluated {
        let mut sum = self.product(depth)?;
        while let Some(sign) = self.sign() {
            sum += sign * self.product(depth)?;
        }
        Ok(sum)
    }

    fn product(&mut self, depth: usize) -> Evaluated {
        let mut product = self.signed(depth)?;
        while self.take("*") {
            product = within(product * self.signed(depth)?, MAX_PART_BITS)?;
        }
        Ok(product)
    }

    fn signed(&mut self, depth: usize) -> Evaluated {
        if depth > MAX_NESTING {
            return Err(Refusal::TooDeep);
        }
        let sign = self.sign().unwrap_or(1);
        let base = self.atom(depth)?;
        Ok(sign * if self.take("**") || self.take("^") { power(base, self.signed(depth + 1)?)? } else { base })
    }

    fn atom(&mut self, depth: usize) -> Evaluated {
        if self.take("(") {
            let inner = self.sum(depth + 1)?;
            return if self.take(")") { Ok(inner) } else { Err(Refusal::Malformed) };
        }
        if self.take("0x") || self.take("0X") {
            return whole(self.digits(16), 16);
        }
        let integral = self.digits(10);
        let fraction = if self.take_adjacent(".") { self.digits(10) } else { "" };
        let mut scaled = whole(&format!("{integral}{fraction}"), 10)?;
        if ["e+", "E+", "e", "E"].iter().any(|mark| self.take_adjacent(mark)) {
            scaled *= power(10.into(), whole(self.digits(10), 10)?)?;
        }
        let divisor = BigInt::from(10).pow(fraction.len() as u32);
        if &scaled % &divisor == BigInt::ZERO { Ok(scaled / divisor) } else { Err(Refusal::Malformed) }
    }

    fn sign(&mut self) -> Option<i32> {
        if self.take("-") { Some(-1) } else { self.take("+").then_some(1) }
    }

    fn digits(&mut self, radix: u32) -> &'a str {
        let length = self.rest.find(|digit: char| !digit.is_digit(radix)).unwrap_or(self.rest.len());
        let digits = &self.rest[..length];
        self.rest = &self.rest[length..];
        digits
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.take_adjacent(symbol)
    }

    fn take_adjacent(&mut self, symbol: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(symbol) else { return false };
        self.rest = rest;
        true
    }
}

fn whole(digits: &str, radix: u32) -> Evaluated {
    if digits.len() as u64 > MAX_BITS {
        return Err(Refusal::TooLarge);
    }
    BigInt::parse_bytes(digits.as_bytes(), radix).ok_or(Refusal::Malformed)
}

fn power(base: BigInt, exponent: BigInt) -> Evaluated {
    match u32::try_from(&exponent) {
        Ok(exponent) if base.bits().saturating_sub(1) * u64::from(exponent) <= MAX_BITS => Ok(base.pow(exponent)),
        _ if exponent < BigInt::ZERO => Err(Refusal::Malformed),
        _ => Err(Refusal::TooLarge),
    }
}

fn within(value: BigInt, bits: u64) -> Evaluated {
    if value.bits() > bits { Err(Refusal::TooLarge) } else { Ok(value) }
}
