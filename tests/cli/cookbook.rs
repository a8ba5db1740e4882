//! The cookbook's commands print what it shows. The recipe that needs NumPy is left out where there is none,
//! unless `KRONWAVE_EXPECT_NUMPY` is set.

use std::path::Path;
use std::{env, iter};

use crate::{BINARY, Desk, agree};

/// The commands of a section's `console` blocks, each with the lines that follow it. A line after `> ` continues a command.
fn transcript(section: &str) -> Vec<(String, &str)> {
    let blocks = section.split("```console").skip(1).filter_map(|block| block.split("\n```").next());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1)).map(|step| {
        let last_line = step.rfind("\n> ").map_or(0, |at| at + 1);
        let (command, shown) = step.split_at(step[last_line..].find('\n').map_or(step.len(), |at| last_line + at + 1));
        (command.replace("\n> ", "\n"), shown)
    });
    steps.collect()
}

#[test]
fn every_recipe_prints_what_it_shows() {
    let folders = env::var_os("PATH").unwrap();
    let own = Path::new(BINARY).parent().unwrap().to_path_buf();
    let path = env::join_paths(iter::once(own).chain(env::split_paths(&folders))).unwrap();
    let sections: Vec<_> = include_str!("../../docs/cookbook.md").split("\n## ").skip(1).collect();
    assert!(sections.len() >= 6);
    for section in sections {
        let desk = Desk::with(&[]);
        let shell = |line: &str| desk.program("sh").args(["-c", line]).env("PATH", &path).output().unwrap();
        if section.contains("$ python3") && !shell("python3 -c 'import numpy'").status.success() {
            assert!(env::var_os("KRONWAVE_EXPECT_NUMPY").is_none(), "python3 cannot import NumPy");
            eprintln!("NumPy is not installed, so its recipe is not run");
            continue;
        }
        let steps = transcript(section);
        assert!(steps.iter().any(|(_, shown)| !shown.is_empty()), "{section}");
        for (line, shown) in steps {
            let end = shell(&line);
            let [out, err] = [&end.stdout, &end.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            assert!(end.status.success() && agree(&out, shown), "{line}\n{out}{err}");
        }
    }
}
