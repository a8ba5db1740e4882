//! Formats and heat maps.

use std::io::Cursor;

use kronwave::ndarray::{Array2, array};

use crate::Desk;

#[test]
fn the_extension_picks_the_format() {
    let desk = Desk::with(&[("a.csv", "1,2\n3,4\n")]);
    for (name, text) in [
        ("x.csv", "1,2\n3,4\n"),
        ("x.TSV", "1\t2\n3\t4\n"),
        ("x.txt", "1 2\n3 4\n"),
        ("x.mtx", "%%MatrixMarket matrix array integer general\n2 2\n1\n3\n2\n4\n"),
    ] {
        assert_eq!(desk.run(&format!("power a.csv 1 --mod 7 -o {name}")).out, "");
        assert_eq!(desk.bytes(name), text.as_bytes());
    }
    desk.run("power a.csv 2 --mod 100 -o a.csv");
    assert_eq!(desk.bytes("a.csv"), b"7,10\n15,22\n");
}

#[test]
fn a_pipe_gets_every_entry() {
    let desk = Desk::with(&[("two.csv", "2\n")]);
    let said = desk.run("iterate two.csv two.csv --steps 3000 --mod 3");
    assert!(said.out == "1\n2\n".repeat(1500));
}

/// The colours of a picture, by row and column. The map's corner is at 20, 20.
pub fn picture(desk: &Desk, name: &str) -> Array2<[u8; 3]> {
    let mut reader = png::Decoder::new(Cursor::new(desk.bytes(name))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    Array2::from_shape_vec((frame.height as usize, frame.width as usize), bytes.as_chunks().0.to_vec()).unwrap()
}

#[test]
fn a_heat_map_shows_signs_in_their_places() {
    let desk = Desk::with(&[]);
    desk.save("a.npy", &array![[0.0f32, 5.0], [-5.0, 0.0]]);
    desk.run("power a.npy 1 -o a.png");
    let map = picture(&desk, "a.png");
    let ([red, _, blue], [low_red, _, low_blue]) = (map[[100, 400]], map[[400, 100]]);
    assert!(red > blue && low_blue > low_red && map[[100, 100]].iter().all(|&channel| channel > 230));
}

#[test]
fn a_reduced_heat_map_keeps_an_outlier() {
    let desk = Desk::with(&[]);
    desk.save("column.npy", &Array2::from_shape_fn((2048, 1), |(i, _)| f32::from(i == 601)));
    desk.save("row.npy", &Array2::from_shape_fn((1, 2048), |(_, j)| f32::from(j == 1801)));
    desk.run("matmul column.npy row.npy -o a.png");
    let map = picture(&desk, "a.png");
    let cells = (0..1024).flat_map(|i| (0..1024).map(move |j| (i, j)));
    let bright: Vec<_> = cells.filter(|(i, j)| map[[20 + i, 20 + j]] != map[[20, 20]]).collect();
    assert_eq!(bright, [(300, 900)]);
}
