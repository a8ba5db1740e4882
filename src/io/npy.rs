//! The entries of an `.npy` file, a chunk at a time.

use bytemuck::Pod;
use half::f16;
use ndarray::{ArrayViewD, ArrayViewMutD, IxDyn, ShapeBuilder};

use super::conversion::{Conversion, Converted};
use super::entries::Entries;
use super::input::{Input, Name};
use super::npy_header::{Header, Scalar};
use crate::Result;
use crate::dtype::DType;

/// Scalars in a chunk: few enough to stay in cache between the read and the conversion. It is even, so a chunk has whole
/// complex entries.
const CHUNK: usize = 1 << 16;

/// All entries in row-major order.
pub(super) fn read<R: Conversion>(
    input: &mut Input,
    header: &Header,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<Vec<R::Elem>> {
    let (name, mut data) = (input.name.clone(), Vec::new());
    declare(input, header, entries)?;
    let mut bits = entries.bits_for(&header.shape)?.filter(|_| !header.column_major || header.shape.len() == 2);
    // A file's size has vouched for its header. From a pipe, memory is taken only as data arrives.
    if input.size.is_some() && bits.is_none() {
        name.reserve(&mut data, header.count * header.parts())?;
    }
    // The position of the next entry: its line, which is a row or a column, and its place in that.
    let (length, mut next) =
        (*if header.column_major { header.shape.first() } else { header.shape.last() }.unwrap_or(&1), [0, 0]);
    stream(input, header, entries, |chunk| {
        if let Some(bits) = &mut bits {
            for &entry in chunk {
                let [row, col] = if header.column_major { [next[1], next[0]] } else { next };
                bits.set(row, col, (entry != R::Elem::default()).into());
                next = if next[1] + 1 == length { [next[0] + 1, 0] } else { [next[0], next[1] + 1] };
            }
            return Ok(());
        }
        name.reserve(&mut data, chunk.len())?;
        data.extend_from_slice(chunk);
        Ok(())
    })?;
    entries.bits = bits;
    if input.fill(&mut [0])? {
        notes.push("skipped the bytes that follow the array".into());
    }
    if !header.column_major || data.is_empty() {
        return Ok(data);
    }
    match header.is_complex {
        true => in_rows::<_, 2>(&data, &header.shape, &name),
        false => in_rows::<_, 1>(&data, &header.shape, &name),
    }
}

/// The row-major order of a column-major array whose entries have this many parts.
fn in_rows<E: Pod, const PARTS: usize>(data: &[E], shape: &[usize], name: &Name) -> Result<Vec<E>>
where
    [E; PARTS]: Pod,
{
    let mut rows: Vec<[E; PARTS]> = name.zeros(data.len() / PARTS)?;
    let stored = ArrayViewD::from_shape(IxDyn(shape).f(), bytemuck::cast_slice(data));
    let stored = stored.map_err(|error| name.error(error))?;
    ArrayViewMutD::from_shape(IxDyn(shape), &mut rows).map_err(|error| name.error(error))?.assign(&stored);
    Ok(rows.into_flattened())
}

/// Tells `entries` if the file is complex, which they may refuse.
fn declare<R: Conversion>(input: &Input, header: &Header, entries: &mut Entries<R>) -> Result<()> {
    if header.is_complex { entries.declare_complex().map_err(|problem| input.name.error(problem)) } else { Ok(()) }
}

/// Hands the entries to `take` in the file's order.
pub(super) fn stream<R: Conversion>(
    input: &mut Input,
    header: &Header,
    entries: &mut Entries<R>,
    mut take: impl FnMut(&[R::Elem]) -> Result<()>,
) -> Result<()> {
    declare(input, header, entries)?;
    let (size, count) = (header.scalar.bytes(), header.count * header.parts());
    // Words, so that the bytes are aligned for every type.
    let mut words = vec![0u64; CHUNK.min(count)];
    let mut converted = Vec::new();
    for start in (0..count).step_by(CHUNK) {
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..CHUNK.min(count - start) * size];
        if !input.fill(bytes)? {
            return Err(input.name.error(header.cut_short()));
        }
        if header.swapped {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        if entries.ring.dtype().is_some_and(|dtype| are_elements(bytes, header.scalar, dtype)) {
            let chunk: &[R::Elem] = bytemuck::cast_slice(bytes);
            if entries.integer_bound.is_some() {
                chunk.iter().for_each(|&entry| entries.watch(entries.ring.nearest(entry)));
            }
            take(chunk)?;
            continue;
        }
        converted.clear();
        convert(bytes, header.scalar, entries, &mut converted).map_err(|problem| {
            let (index, remedy) = (header.index((start + converted.len()) / header.parts()), entries.remedy(&problem));
            input.name.error(format_args!("index {index:?}: {problem}; {remedy}"))
        })?;
        take(&converted)?;
    }
    Ok(())
}

/// Whether the bytes are elements of the ring as they stand.
fn are_elements(bytes: &[u8], scalar: Scalar, dtype: DType) -> bool {
    match dtype {
        DType::F32 => scalar == Scalar::F32,
        DType::F64 => scalar == Scalar::F64,
        DType::Mod(ring) => {
            let largest = || bytemuck::cast_slice::<u8, u32>(bytes).iter().fold(0, |most, &word| word.max(most));
            scalar == Scalar::U32 && u64::from(largest()) < ring.modulus()
        }
        DType::Mod64(_) | DType::Field(_) | DType::Bool | DType::I32 | DType::C64 | DType::C128 => false,
    }
}

/// Appends to `out`, up to the first entry that is not in the ring.
fn convert<R: Conversion>(
    bytes: &[u8],
    scalar: Scalar,
    entries: &mut Entries<R>,
    out: &mut Vec<R::Elem>,
) -> std::result::Result<(), String> {
    fn integers<T: Pod + Into<i128>, R: Conversion>(
        bytes: &[u8],
        entries: &mut Entries<R>,
        out: &mut Vec<R::Elem>,
    ) -> std::result::Result<(), String> {
        for value in bytemuck::cast_slice::<u8, T>(bytes).iter().map(|&value| value.into()) {
            out.push(entries.integer(value).map_err(|problem| format!("{value} {problem}"))?);
        }
        Ok(())
    }
    let mut float = |value: f64, digits: u32, shown: &dyn std::fmt::Debug| {
        let element: Converted<R> = entries.float(value, digits);
        element.map(|element| out.push(element)).map_err(|problem| format!("{shown:?} {problem}"))
    };
    match scalar {
        Scalar::F16 => {
            let mut values = bytemuck::cast_slice(bytes).iter().map(|&bits| f16::from_bits(bits).to_f32());
            values.try_for_each(|value| float(value.into(), f16::MANTISSA_DIGITS, &value))?;
        }
        Scalar::F32 => bytemuck::cast_slice::<u8, f32>(bytes)
            .iter()
            .try_for_each(|x| float((*x).into(), f32::MANTISSA_DIGITS, x))?,
        Scalar::F64 => {
            bytemuck::cast_slice::<u8, f64>(bytes).iter().try_for_each(|x| float(*x, f64::MANTISSA_DIGITS, x))?
        }
        Scalar::Bool => integers::<u8, R>(&Vec::from_iter(bytes.iter().map(|&byte| byte.min(1))), entries, out)?,
        Scalar::I8 => integers::<i8, R>(bytes, entries, out)?,
        Scalar::I16 => integers::<i16, R>(bytes, entries, out)?,
        Scalar::I32 => integers::<i32, R>(bytes, entries, out)?,
        Scalar::I64 => integers::<i64, R>(bytes, entries, out)?,
        Scalar::U8 => integers::<u8, R>(bytes, entries, out)?,
        Scalar::U16 => integers::<u16, R>(bytes, entries, out)?,
        Scalar::U32 => integers::<u32, R>(bytes, entries, out)?,
        Scalar::U64 => integers::<u64, R>(bytes, entries, out)?,
    }
    Ok(())
}
