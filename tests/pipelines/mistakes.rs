//! What a wrong formula is told.

use fastrand::Rng;
use kronwave::ndarray::ArrayD;
use kronwave::{Error, ErrorKind, F32, Modular, Result, Ring, Value};

use crate::support::gpu;

/// Adds a formula of a 2×3 A, a vector v of 3 and a batch S of 3×3 matrices to a plan.
fn planned<R: Ring>(ring: R, formula: &str) -> Result<Value> {
    let arrays = [vec![2, 3], vec![3], vec![2, 3, 3]].map(ArrayD::<R::Elem>::default);
    let mut plan = gpu().plan(ring);
    let values = arrays.each_ref().map(|array| plan.input(array).unwrap());
    let result = plan.eval(formula, &[("A", values[0]), ("v", values[1]), ("S", values[2])])?;
    plan.explain(&[result]).map(|_| result)
}

#[track_caller]
fn assert_refused<R: Ring>(ring: R, formula: &str, column: usize, words: &str) {
    let error = planned(ring, formula).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(message.contains(words), "{message}");
    assert!(message.ends_with(&format!("\n  {formula}\n  {}^", " ".repeat(column))), "{message}");
}

#[test]
fn a_caret_marks_the_place() {
    let cases = [
        ("", 0, "ends where a name"),
        ("1/A +", 5, "ends where a name"),
        ("(A + 1", 6, "')'"),
        ("2 A", 2, "expected an operator"),
        ("A^2", 1, "a ** 2"),
        ("inv(S^-1)", 5, "matrix_power(A, 2) for that of a matrix, or inv(A)"),
        ("nope(A)", 0, "no function is named nope"),
        ("A + missing", 4, "the names are A, S, v"),
        ("π + é", 0, "no array is named π"),
        ("sqrt + 1", 0, "sqrt(x)"),
        ("solve(S)", 0, "solve(A, B)"),
        ("v + A @ A", 6, "2×3 and 2×3"),
        ("A.T * v", 4, "3×2 and a vector of 3"),
        ("1 + inv(A)", 4, "square matrix, not 2×3"),
        ("S.T", 1, ".mT"),
        ("matrix_power(S, 1 / 2)", 16, "whole number"),
        ("eye(-1)", 4, "negative"),
        ("v * 1e39", 4, "too large for f32"),
        ("9 ** 9 ** 9", 2, "32768 bits"),
    ];
    for (formula, column, words) in cases {
        assert_refused(F32, formula, column, words);
    }
}

#[test]
fn what_has_no_meaning_mod_m_is_refused_by_name() {
    let cases = [
        ("1 + sqrt(A)", 4, "sqrt needs floats"),
        ("norm(A)", 0, "norm needs floats"),
        ("A < 2", 2, "needs floats"),
        ("A ** v", 2, "needs floats"),
        ("A * 1.5", 4, "1.5 is not an integer"),
        ("lyapunov(eye(65), eye(65))", 0, "4096 unknowns"),
    ];
    for (formula, column, words) in cases {
        assert_refused(Modular::new(7).unwrap(), formula, column, words);
    }
}

#[test]
fn nesting_has_a_limit_and_the_message_stays_short() {
    for (opening, closing) in [("(", ")"), ("-", ""), ("abs(", ")"), ("v ** ", "")] {
        let error = planned(F32, &format!("{}v{}", opening.repeat(20_000), closing.repeat(20_000))).unwrap_err();
        assert!(matches!(&error, Error::Limit(message) if message.contains("100 levels") && message.len() < 300));
    }
}

#[test]
fn a_name_is_given_once() {
    let mut plan = gpu().plan(F32);
    let unit = plan.eye(1).unwrap();
    assert!(matches!(plan.eval("a", &[("a", unit), ("a", unit)]), Err(Error::Input(_))));
}

fn random_formula(rng: &mut Rng, depth: u32) -> String {
    const ATOMS: &str =
        "A v S S.mT A.T 0 1 3 -2 0.5 1e30 eye(3) eye(0) pi é ) , (0,1) [v,v] None 2**62 v[:0] S[::-2] argmax(v)";
    const FUNCTIONS: &str = "abs det eye inv iterate kron kron_sum kron_sum_apply lyapunov matrix_power max norm \
                             nullspace rank reshape rref slogdet solve stein sum trace \
 zeros ones arange diag diagonal tril outer take cumsum argmin mean where clip broadcast_to getitem setitem block";
    let pick = |rng: &mut Rng, words: &str| rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap().to_owned();
    match rng.u32(0..=depth.min(2)) {
        0 => pick(rng, ATOMS),
        1 => [random_formula(rng, depth - 1), pick(rng, "+ - * / @ **"), random_formula(rng, depth - 1)].concat(),
        _ => {
            let arguments: Vec<String> = (0..rng.usize(1..4)).map(|_| random_formula(rng, depth - 1)).collect();
            format!("{}({})", pick(rng, FUNCTIONS), arguments.join(","))
        }
    }
}

#[test]
fn random_formulas_are_planned_or_refused_as_input() {
    let mut rng = Rng::with_seed(5);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let formula = random_formula(&mut rng, 2);
        for outcome in [planned(F32, &formula), planned(Modular::new(7).unwrap(), &formula)] {
            accepted += usize::from(outcome.is_ok());
            assert!(outcome.err().is_none_or(|error| error.kind() == ErrorKind::Input), "{formula}");
        }
    }
    assert!(accepted > 5000, "{accepted}");
}

#[test]
fn a_mistake_in_a_script_names_its_line() {
    let cases = [
        ("x = v\nA[[1, 0]]", 2, "use take"),
        ("p = [1, 0]\nA[p] = 0\nA", 2, "use take"),
        ("x = v\nx[3]", 2, "index 3 is out of range"),
        ("x = v\n\nfor t in range(4):\n    x = x + v[t]\nx", 4, "reaches 3"),
        ("x = v\nfor t in range(4):\n    x = concat([x, x])\nx", 2, "keep its shape"),
        ("x = v\nv + 1\nx", 2, "not used"),
        ("x = v\nwhile True:\n    x = x\nx", 2, "while"),
        ("x = v\nimport os\nx", 2, "import"),
        ("x = 0\nfor t in range(9):\n    x = x + 1\n    if v > x: break\nx", 2, "leading axes"),
        ("x = v\nfor t in range(2**31):\n    x = x + 1\nx", 2, "2^31 - 1"),
        ("x = v\nfor t in range(3):\n    x = x + 1\n  x = x\nx", 4, "indent"),
    ];
    for (script, line, words) in cases {
        let error = planned(F32, script).unwrap_err();
        let message = error.to_string();
        assert!(error.kind() == ErrorKind::Input && message.starts_with(&format!("line {line}: ")), "{message}");
        assert!(message.contains(words) && message.ends_with('^'), "{message}");
    }
    let nested: String = (0..9).map(|depth| format!("{}for t in range(2):\n", " ".repeat(depth))).collect();
    assert!(matches!(planned(F32, &format!("{nested}          v = v + 1\nv")), Err(Error::Limit(_))));
}

#[test]
fn damaged_scripts_are_planned_or_refused_as_input() {
    const SCRIPTS: [&str; 3] = [
        "x = v ; k = zeros ( ( 4 , 3 ) ) \nfor t in range ( 4 ) : \n\tx += S [ 0 , : : - 1 ] @ x # note \n\tk [ t ] = x \n\tif norm ( x ) > 9 : break \nk",
        "for i in range ( 1 , 9 , 2 ) : \n\tfor j in range ( 5 ) : S = inv ( S ) * j \n\tif all ( S == 0 , axis = ( 1 , 2 ) ) : break \nS",
        "a , b = A \nA [ ... , 1 : ] = take ( a , [ 0 , 1 ] ) [ None ] \nwhere ( ~ ( a != b ) , block ( [ b ] ) , cumsum ( v , 0 ) )",
    ];
    const EXTRA: &str = "0 -1 2**63 -2**63 1e30 0.5 é \n \r\n \t \\ ' ** .T while else lambda True () [] arange diag tril argmax \
                         reshape stack broadcast_to diagonal permute_dims outer max clip mean keepdims= eye(0)";
    let words: Vec<&str> = SCRIPTS.iter().chain([&EXTRA]).flat_map(|text| text.split(' ')).collect();
    let (mut rng, mut accepted) = (Rng::with_seed(6), 0);
    for _ in 0..std::env::var("KRONWAVE_TEST_SCRIPTS").map_or(6000, |count| 400 * count.parse::<usize>().unwrap()) {
        let mut script: Vec<&str> = SCRIPTS[rng.usize(..3)].split(' ').collect();
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..script.len());
            script.splice(
                at..at + usize::from(rng.u8(..4) > 0),
                (rng.u8(..5) > 0).then(|| words[rng.usize(..words.len())]),
            );
        }
        let script = script.join(" ");
        for outcome in [planned(F32, &script), planned(Modular::new(7).unwrap(), &script)] {
            accepted += usize::from(outcome.is_ok());
            assert!(outcome.err().is_none_or(|error| error.kind() == ErrorKind::Input), "{script}");
        }
    }
    assert!(accepted > 200, "{accepted}");
}
