//! `kronwave merge`: joins shards in bounded memory, or names each one that is wrong.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use kronwave::io::Format;
use kronwave::{DType, Error, Modular, Result};

use super::{Record, Shard};
use crate::messages::shown;
use crate::output::Output;

type Part<'a> = (&'a Path, Record);

pub fn merge(arguments: &[PathBuf], target: &Path) -> Result<()> {
    let paths = &arguments.iter().flat_map(|argument| expanded(argument)).collect::<Vec<_>>();
    spare_inputs(paths, target)?;
    let output = Output::open(Some(target), Format::Csv)?;
    let named: HashSet<&PathBuf> = paths.iter().collect();
    let (mut parts, mut problems) = (Vec::new(), Vec::new());
    // A pattern such as `shards/*` names the records too.
    for path in paths.iter().filter(|path| !is_json(path) || !named.contains(&path.with_extension(""))) {
        match Record::read(path) {
            Ok(record) => parts.push((path.as_path(), record)),
            Err(problem) => problems.push(problem),
        }
    }
    keep_one_job(&mut parts, &mut problems);
    parts.sort_by_key(|(_, record)| (record.rows.start, record.rows.end));
    check_cover(&parts, &mut problems);
    let words = DType::Mod(Modular::new(1 << 32)?);
    let written = [DType::C64, DType::C128, DType::F32, DType::F64, DType::modular(1 << 64)?, words];
    let name = check_files(&parts, &written.map(DType::numpy_name), &mut problems);
    refuse(&problems)?;
    join(&parts, written.into_iter().find(|dtype| Some(dtype.numpy_name()) == name).unwrap_or(words), output)
}

/// The files that a pattern names, since the shells of Windows leave that to the program. The name of a file stands
/// for itself, and so does a pattern that names none, which is then reported as missing.
fn expanded(argument: &Path) -> Vec<PathBuf> {
    let pattern = argument.to_str().filter(|_| !argument.exists());
    let named: Vec<_> = pattern.and_then(|pattern| glob::glob(pattern).ok()).into_iter().flatten().flatten().collect();
    if named.is_empty() { vec![argument.into()] } else { named }
}

/// Refuses a target that is a shard or its record, under any name.
fn spare_inputs(paths: &[PathBuf], target: &Path) -> Result<()> {
    let Ok(place) = target.canonicalize() else { return Ok(()) };
    let mut inputs = paths.iter().flat_map(|path| [path.clone(), Record::beside(path)]);
    inputs.find(|input| input.canonicalize().is_ok_and(|other| other == place)).map_or(Ok(()), |input| {
        let (target, input) = (shown(target), shown(&input));
        let remedy = "write to another file, or leave it out of the inputs if it is an earlier result";
        Err(Error::Input(format!("writing {target} would overwrite the input {input}; {remedy}")))
    })
}

/// Opens each shard, and gives the job's type: the one in the records, or else the one that most shards have.
///
/// The checksum is of the entries' bytes, so it does not notice a header that gives them another type.
fn check_files(parts: &[Part], written: &[&'static str], problems: &mut Vec<String>) -> Option<&'static str> {
    let mut found = Vec::new();
    for (path, record) in parts {
        match record.open(path) {
            Ok(source) => found.extend(source.dtype().map(|dtype| (path, record.dtype.as_deref(), dtype))),
            Err(error) => problems.push(error.to_string()),
        }
    }
    let votes = |candidate: &str| {
        let recorded = found.iter().filter(|&&(_, recorded, _)| recorded == Some(candidate)).count();
        (recorded, found.iter().filter(|&&(_, _, dtype)| dtype == candidate).count())
    };
    let job = written.iter().copied().max_by_key(|dtype| votes(dtype)).filter(|dtype| votes(dtype) > (0, 0));
    for &(path, recorded, dtype) in &found {
        let cause = match (recorded, job) {
            (Some(recorded), _) if recorded != dtype => format!("its record says {}", kronwave::printable(recorded)),
            (_, Some(job)) if job != dtype => format!("other shards hold {job}"),
            (_, None) => "no shard is written with that type".into(),
            _ => continue,
        };
        problems.push(format!("{} has the dtype {dtype}, but {cause}", shown(path)));
    }
    job
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// The job is the one that most shards have, or among equals the first that was named.
fn keep_one_job(parts: &mut Vec<Part>, problems: &mut Vec<String>) {
    let job_of = |record: &Record| (record.job.clone(), record.order);
    let mut votes = HashMap::new();
    parts.iter().for_each(|(_, record)| *votes.entry(job_of(record)).or_insert(0) += 1);
    let Some((model, record)) = parts.iter().min_by_key(|(_, record)| Reverse(votes[&job_of(record)])) else { return };
    let (model, job) = (shown(model), job_of(record));
    for (path, _) in parts.extract_if(.., |(_, record)| job_of(record) != job) {
        problems.push(format!("{} is from another job than {model}: the inputs, terms or ring differ", shown(path)));
    }
}

/// `parts` are in the order of their rows.
fn check_cover(parts: &[Part], problems: &mut Vec<String>) {
    let Some((first, Record { order, .. })) = parts.first() else { return };
    let count_of = |(_, record): &Part| record.shard.map(|shard| shard.count);
    let count = count_of(&parts[0]).filter(|&count| parts.iter().all(|part| count_of(part) == Some(count)));
    let (mut covered, mut last) = (0, first);
    for (path, Record { rows, .. }) in parts.iter().filter(|(_, record)| !record.rows.is_empty()) {
        if rows.start > covered {
            problems.push(missing(covered..rows.start, *order, count));
        } else if rows.start < covered {
            let doubled = rows.start..rows.end.min(covered);
            problems.push(format!("rows {doubled:?} are doubled, in {} and in {}", shown(last), shown(path)));
        }
        if rows.end > covered {
            (covered, last) = (rows.end, path);
        }
    }
    if covered < *order {
        problems.push(missing(covered..*order, *order, count));
    }
}

/// Names a gap by its shards, if all the others come from one division into `count`.
fn missing(rows: Range<usize>, order: usize, count: Option<usize>) -> String {
    let Some(count) = count else { return format!("rows {rows:?} are missing") };
    match [rows.start, rows.end - 1].map(|row| Shard::holding(row, order, count)) {
        [first, last] if first == last => format!("shard {first} is missing (rows {rows:?})"),
        [first, last] => format!("shards {first} to {last} are missing (rows {rows:?})"),
    }
}

fn join(parts: &[Part], dtype: DType, mut output: Output) -> Result<()> {
    let order = parts.first().map_or(0, |(_, record)| record.order);
    output.write(dtype, &[order, order], |push| {
        let mut problems = Vec::new();
        // After one damaged shard the rest are only checked, so that one message names them all.
        for (path, record) in parts {
            let writing = problems.is_empty();
            if !record.stream(path, dtype, &mut |part| if writing { push(part) } else { Ok(()) })? {
                problems.push(format!("{} is damaged: its checksum is not the one in its record", shown(path)));
            }
        }
        refuse(&problems)
    })?;
    output.commit()
}

fn refuse(problems: &[String]) -> Result<()> {
    if problems.is_empty() {
        return Ok(());
    }
    let remedy = "Name each shard of one job once. Running the job's shards again redoes only those that need it.";
    Err(Error::Input(format!("the shards cannot be merged:\n  {}\n{remedy}", problems.join("\n  "))))
}
