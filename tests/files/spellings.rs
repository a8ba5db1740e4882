use kronwave::ndarray::array;
use kronwave::{F32, F64, Modular, Ring};

use crate::{load, reads_as, refused};

fn entries<R: Ring>(text: &str, ring: R) -> Vec<R::Elem> {
    load(text, ring).unwrap().array.into_iter().collect()
}

#[test]
fn fractions_hexadecimals_and_other_exponents_are_numbers() {
    assert_eq!(reads_as("1/2,-3/4\n7//8,\u{2212}1/-3\n", &array![[0.5, -0.75], [0.875, 1.0 / 3.0]]), "");
    reads_as("0x1f -0XdE 0x0 0x1e3", &array![[31.0, -222.0, 0.0, 483.0]]);
    reads_as("0.2500000-100 -.5+123 1.0-100", &array![[0.25e-100, -0.5e123, 1e-100]]);
    reads_as("1.5*^-7 2*^3 0.25`20. 1.5``9*^2", &array![[1.5e-7, 2000.0, 0.25, 150.0]]);
    for near_miss in ["1-100", "0.25-10", "1.5/2", "1/2/3", "03/2024", "10/2024", "0x", "0x1.8p1", "1/"] {
        refused(format!("1\n{near_miss}\n"), F64, "line 2, column 1");
    }
    refused("1/0", F64, "divides by zero");
    refused(format!("0x1{}", "0".repeat(256)), F64, "too large");
}

#[test]
fn a_fraction_is_rounded_once() {
    // Each is a little above, or exactly at, the middle between two floats.
    assert_eq!(entries("16777217000000000000000001/1000000000000000000 16777217/1", F32), [16_777_218.0, 16_777_216.0]);
    let above = format!("-9007199254740993{}1/1{}", "0".repeat(899), "0".repeat(900));
    assert_eq!(entries(&above, F64), [-9_007_199_254_740_994.0]);
    assert_eq!(entries(&format!("1{0}/3{0} 0/7{0} 1/1{0}", "0".repeat(400)), F64), [1.0 / 3.0, 0.0, 0.0]);
    refused(format!("1{}/3", "0".repeat(40)), F32, "too large for f32");
    refused(format!("1/{}", "3".repeat(10_001)), F64, "10000 digits");
}

#[test]
fn they_are_exact_mod_m() {
    let ring = |modulus| Modular::new(modulus).unwrap();
    assert_eq!(entries("1/2 -3/4 0x1F -0x1F", ring(7)), [4, 1, 3, 4]);
    assert_eq!(entries("1/3 -1/4294967295", ring(1 << 32)), [0xaaaa_aaab, 1]);
    let long = format!("0x1{0} -0x1{0} 1/1{0}", "0".repeat(20_001));
    assert_eq!(entries(&long, ring(17)), [16, 1, 12]);
    refused("1 1/13", ring(26), "column 2: '1/13' has a denominator with no inverse");
    assert_eq!(load("0x20000000000001", F64).unwrap().integer_bound, Some(2f64.powi(53) + 2.0));
    assert_eq!(load("1 1/2", F64).unwrap().integer_bound, None);
}
