//! Draws a heat map with its scale and caption, as a PNG file.

use std::io;

use font8x8::legacy::BASIC_LEGACY;

use super::heat_map::{HeatMap, LEAST};
use crate::number::brief;

type Rgb = [u8; 3];

const PAPER: Rgb = [255; 3];
const INK: Rgb = [40; 3];
/// For NaN and infinity. Neither palette has it.
const NOT_FINITE: Rgb = [255, 0, 255];

/// A small matrix is enlarged to about this many pixels along its longer axis.
const ENLARGED: usize = 512;
const MARGIN: usize = 20;
const SCALE_WIDTH: usize = 20;
/// The side of a letter, twice the font's own.
const LETTER: usize = 16;
const TICKS: usize = 5;

pub fn png(map: &HeatMap) -> io::Result<Vec<u8>> {
    let scale = Scale::of(&map.cells);
    let common = ENLARGED / map.grid[0].max(map.grid[1]);
    let zoom = map.grid.map(|cells| common.max(LEAST.div_ceil(cells)));
    let [height, width] = [0, 1].map(|axis| map.grid[axis] * zoom[axis]);
    let labels: Vec<String> = (0..TICKS)
        .map(|tick| scale.value(1.0 - tick as f64 / (TICKS - 1) as f64))
        .map(|value| brief(if map.dtype.is_exact() { value.round() } else { value }, map.dtype, 3))
        .collect();
    let caption = caption(map);

    let scale_left = width + 2 * MARGIN;
    let labels_left = scale_left + SCALE_WIDTH + LETTER;
    let caption_top = height + 2 * MARGIN;
    let span = |lines: &[String]| lines.iter().map(String::len).max().unwrap_or(0) * LETTER;
    let right = (labels_left + span(&labels)).max(MARGIN + span(&caption));
    let mut canvas = Canvas::new(caption_top + caption.len() * (LETTER + 6) + MARGIN / 2, right + MARGIN);

    canvas.framed([MARGIN, MARGIN], [height, width], |y, x| {
        scale.colour(map.cells[y / zoom[0] * map.grid[1] + x / zoom[1]])
    });
    canvas.framed([MARGIN, scale_left], [height, SCALE_WIDTH], |y, _| {
        scale.colour(scale.value(1.0 - y as f64 / (height - 1) as f64))
    });
    for (tick, label) in labels.iter().enumerate() {
        let y = MARGIN + tick * (height - 1) / (TICKS - 1);
        canvas.fill([y, scale_left + SCALE_WIDTH], [1, LETTER / 2], |_, _| INK);
        canvas.text([y - LETTER / 2, labels_left], label);
    }
    for (index, line) in caption.iter().enumerate() {
        canvas.text([caption_top + index * (LETTER + 6), MARGIN], line);
    }
    canvas.encode()
}

fn caption(map: &HeatMap) -> Vec<String> {
    let ([rows, cols], [block_rows, block_cols]) = (map.shape, map.block);
    let mut lines = vec![format!("{rows} x {cols}")];
    if map.dtype.is_complex() {
        lines.push("magnitudes of complex entries".into());
    }
    if map.block != [1, 1] {
        let rule = if map.dtype.is_exact() { "first nonzero" } else { "largest magnitude" };
        lines.push(format!("{rule} of each {block_rows} x {block_cols}"));
    }
    if map.cells.iter().any(|cell| !cell.is_finite()) {
        lines.push("magenta: nan or inf".into());
    }
    lines
}

/// Values of both signs run from blue through white, at zero, to red; others from dark to light.
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    fn of(cells: &[f64]) -> Self {
        let finite = || cells.iter().copied().filter(|cell| cell.is_finite());
        let (low, high) = (finite().reduce(f64::min).unwrap_or(0.0), finite().reduce(f64::max).unwrap_or(0.0));
        if low < 0.0 && high > 0.0 {
            Self { low: low.min(-high), high: high.max(-low) }
        } else if low < high {
            Self { low, high }
        } else if low == 0.0 {
            Self { low, high: 1.0 }
        } else {
            Self { low: low.min(0.0), high: high.max(0.0) }
        }
    }

    fn value(&self, share: f64) -> f64 {
        self.low * (1.0 - share) + self.high * share
    }

    fn colour(&self, value: f64) -> Rgb {
        if !value.is_finite() {
            NOT_FINITE
        } else if self.low == -self.high {
            colorous::RED_BLUE.eval_continuous(0.5 - value / self.high / 2.0).as_array()
        } else {
            colorous::VIRIDIS.eval_continuous((value - self.low) / (self.high - self.low)).as_array()
        }
    }
}

/// Positions and sizes are `[down, across]`.
struct Canvas {
    width: usize,
    pixels: Vec<Rgb>,
}

impl Canvas {
    fn new(height: usize, width: usize) -> Self {
        Self { width, pixels: vec![PAPER; height * width] }
    }

    fn fill(&mut self, [top, left]: [usize; 2], [height, width]: [usize; 2], colour: impl Fn(usize, usize) -> Rgb) {
        for y in 0..height {
            for x in 0..width {
                self.pixels[(top + y) * self.width + left + x] = colour(y, x);
            }
        }
    }

    fn framed(&mut self, corner: [usize; 2], size: [usize; 2], colour: impl Fn(usize, usize) -> Rgb) {
        self.fill(corner.map(|at| at - 1), size.map(|extent| extent + 2), |_, _| INK);
        self.fill(corner, size, colour);
    }

    /// `text` is ASCII.
    fn text(&mut self, [top, left]: [usize; 2], text: &str) {
        for (index, letter) in text.bytes().enumerate() {
            let rows = BASIC_LEGACY[usize::from(letter)];
            let colour =
                |y: usize, x: usize| if rows[y * 8 / LETTER] >> (x * 8 / LETTER) & 1 == 1 { INK } else { PAPER };
            self.fill([top, left + index * LETTER], [LETTER; 2], colour);
        }
    }

    fn encode(&self) -> io::Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, (self.pixels.len() / self.width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}
