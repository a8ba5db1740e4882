use kronwave::{F32, F64, Modular};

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
fn a_fraction_mod_m_is_refused_with_its_position() {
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
