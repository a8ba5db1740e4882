use kronwave::{Error, F32, F64, Integer, Modular};

use crate::{load, npy, refused};

const PRIME: u64 = 1_000_000_007;

fn residues(content: impl AsRef<[u8]>) -> Vec<u32> {
    load(content, Modular::new(PRIME).unwrap()).unwrap().array.into_iter().collect()
}

fn reduced<const N: usize>(values: [i128; N]) -> [u32; N] {
    values.map(|value| value.rem_euclid(PRIME.into()) as u32)
}

#[test]
fn integers_never_pass_through_a_float() {
    let odd = (1 << 53) + 1;
    let text = "9007199254740993,-1,3.0,9007199254740993.0,1e30,-170141183460469231731687303715884105727";
    assert_eq!(residues(text), reduced([odd, -1, 3, odd, 10i128.pow(30), -i128::MAX]));
    assert_eq!(residues(npy("<u8", "(1,)", &u64::MAX.to_le_bytes())), reduced([u64::MAX.into()]));
    assert_eq!(residues(npy(">i8", "(1,)", &(i64::MIN + 1).to_be_bytes())), reduced([(i64::MIN + 1).into()]));
    assert_eq!(residues(npy("<u4", "(1,)", &u32::MAX.to_le_bytes())), reduced([u32::MAX.into()]));
    assert_eq!(residues(npy("<f8", "(1,)", &(-2f64.powi(100)).to_le_bytes())), reduced([-(1 << 100)]));
    let skew = "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 2\n2 1 9007199254740993\n2 1 -1\n";
    assert_eq!(residues(skew), reduced([0, 1 - odd, odd - 1, 0]));
}

#[test]
fn a_decimal_fraction_mod_m_is_refused_with_its_position() {
    let ring = Modular::new(7).unwrap();
    refused("1,0\n0,1.5\n", ring, "line 2, column 2: '1.5' is not an integer");
    refused("9007199254740992.5\n", ring, "is not an integer");
    refused("nan\n", ring, "is not an integer");
    let data = [0f32, 0.0, 0.1, 0.0].map(f32::to_le_bytes).concat();
    refused(npy("<f4", "(2, 2)", &data), ring, "index [1, 0]: 0.1 is not an integer");
}

#[test]
fn the_integer_bound_is_not_fooled_by_rounding() {
    let bound = |content: &[u8]| load(content, F32).unwrap().integer_bound;
    let past = Some(2f64.powi(53) + 2.0);
    assert_eq!(bound(b"3.0,-16777217,1e2"), Some(16_777_217.0));
    assert_eq!(bound(b"9007199254740992"), Some(2f64.powi(53)));
    assert_eq!(bound(b"9007199254740993"), past);
    assert_eq!(bound(&npy("<i8", "()", &((1i64 << 53) + 1).to_le_bytes())), past);
    assert_eq!(bound(&npy("<f4", "()", &(-5f32).to_le_bytes())), Some(5.0));
    assert_eq!(bound(&npy("<f8", "()", &16_777_216.5f64.to_le_bytes())), None);
    for text in ["1,16777216.5", "9007199254740992.5", "1e-400", "inf", "nan"] {
        assert_eq!(load(text, F64).unwrap().integer_bound, None, "{text}");
    }
}

#[test]
fn a_float_too_large_to_be_exact_gets_a_note_as_a_residue() {
    let notes = |content: &[u8]| load(content, Modular::new(PRIME).unwrap()).unwrap().notes.join("\n");
    assert!(notes(&npy("<f8", "()", &(-2f64.powi(61)).to_le_bytes())).contains("2^53"));
    assert!(notes(&npy("<f4", "()", &2f32.powi(25).to_le_bytes())).contains("2^24"));
    assert!(notes(b"2.305843009213693952e+18").contains("2^53"));
    assert_eq!(notes(&npy("<f8", "()", &(2f64.powi(53) - 1.0).to_le_bytes())), "");
    assert_eq!(notes(&npy("<u8", "()", &u64::MAX.to_le_bytes())), "");
    assert_eq!(notes(b"2305843009213693953 1e15 0xeeeeeeeeeeeeeeee"), "");
    assert!(load("1e30", F64).unwrap().notes.is_empty());
}

#[test]
fn an_integer_may_be_a_sum_of_products_of_powers() {
    let value = |text: &str| text.parse::<Integer>();
    for text in ["2**31-2**27+1", "2^31 - 2^27 + 1", "15*2**27+1", "0x78000001", "1+(2^4-1)*2^3^3", "0X7800000e-13"] {
        assert_eq!(value(text).unwrap(), Integer::from(2_013_265_921), "{text}");
    }
    assert_eq!(value("-2^2*3+1e+2").unwrap(), Integer::from(88));
    assert_eq!(value("2^32768-1").unwrap().bits().count(), 32768);
    for text in ["2*", "(2", "2)", "1 000", "0xg", "4/2", "2***3", "2^-1", "1.5*2"] {
        assert!(matches!(value(text), Err(Error::Input(_))), "{text}");
    }
    for text in ["2**99999999999", "9^9^9^9", &"2^16000*".repeat(9999), &"(".repeat(99_999), &"1^".repeat(99_999)] {
        assert!(matches!(value(text), Err(Error::Limit(_))), "{text:.20}");
    }
}
