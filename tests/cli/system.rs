//! Terminals, pipes, signals and a full disk.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::ptr::{null, null_mut};
use std::time::Duration;

use crate::Desk;

const ENDLESS: &str = "iterate two.csv two.csv --steps 1e12 --mod 11 --max-memory 1MiB";

fn desk() -> Desk {
    Desk::with(&[("two.csv", "2\n")])
}

/// What a terminal shows of a command's two streams.
fn on_a_terminal(mut command: Command) -> String {
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: `openpty` fills in two new descriptors, which nothing else owns.
    let (mut screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()), 0);
        (File::from_raw_fd(screen), OwnedFd::from_raw_fd(terminal))
    };
    command.env("TERM", "xterm").stdout(terminal.try_clone().unwrap()).stderr(terminal.try_clone().unwrap());
    assert!(command.status().unwrap().success());
    // Another test's child may have inherited the terminal, so a mark stands for the end of the file.
    std::io::Write::write_all(&mut File::from(terminal), b"\0").unwrap();
    let mut shown = Vec::new();
    BufReader::new(&mut screen).read_until(0, &mut shown).unwrap();
    String::from_utf8(shown).unwrap().replace(['\r', '\0'], "")
}

#[test]
fn a_terminal_gets_corners_and_a_progress_bar() {
    let desk = desk();
    desk.put("row.csv", (1..=40).map(|entry| format!("{entry} ")).collect::<String>());
    desk.put("column.csv", (1..=30).map(|entry| format!("{entry}\n")).collect::<String>());
    let corners = "  1    2    3  ...    38    39    40
  2    4    6  ...    76    78    80
  3    6    9  ...   114   117   120
...  ...  ...  ...   ...   ...   ...
 28   56   84  ...  1064  1092  1120
 29   58   87  ...  1102  1131  1160
 30   60   90  ...  1140  1170  1200
shape 30×40;";
    let shown = on_a_terminal(desk.command("matmul column.csv row.csv --dtype f32"));
    assert!(shown.contains(corners), "{shown}");
    let shown = on_a_terminal(desk.command("iterate two.csv two.csv --steps 1e7 --mod 11 -o keys.png"));
    assert!(shown.contains("%, "), "{shown}");
}

#[test]
fn only_a_terminal_hears_that_a_run_is_in_software() {
    let (desk, job) = (desk(), "iterate two.csv two.csv --steps 1e5 --mod 11 --max-memory 200KiB -o keys.npy");
    let is_software = kronwave::Gpu::new().unwrap().adapter().software;
    let shown = on_a_terminal(desk.command(job));
    assert_eq!(shown.matches("in software").count(), usize::from(is_software), "{shown}");
    assert!(!desk.run(job).err.contains("in software"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = desk();
    let mut child = desk.command(ENDLESS).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut start = [0; 6];
    child.stdout.take().unwrap().read_exact(&mut start).unwrap();
    let end = child.wait_with_output().unwrap();
    assert_eq!((&start, end.status.code()), (b"4\n8\n5\n", Some(0)));
    assert!(!String::from_utf8_lossy(&end.stderr).contains("pipe"));
}

#[test]
fn a_server_with_no_desktop_hears_nothing_of_one() {
    let desk = desk();
    let end = desk.command("power two.csv 3 --mod 5").env_remove("XDG_RUNTIME_DIR").env_remove("DISPLAY").output();
    let end = end.unwrap();
    assert_eq!(end.stdout, b"3\n");
    assert!(!String::from_utf8_lossy(&end.stderr).contains("XDG_RUNTIME_DIR"));
}

#[test]
fn a_full_disk_is_a_failure_of_the_system() {
    let desk = desk();
    std::os::unix::fs::symlink("/dev/full", desk.path("full.csv")).unwrap();
    desk.refuses(1, "power two.csv 3 -o full.csv", &["full.csv", "No space", "write elsewhere"]);
}

fn signal(child: &Child, number: i32) {
    // SAFETY: the child has not been waited for, so the number is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, number) }, 0);
}

#[test]
fn an_interrupt_leaves_only_the_older_file() {
    for (ignored, fatal) in [(libc::SIGHUP, libc::SIGINT), (libc::SIGINT, libc::SIGTERM)] {
        let desk = desk();
        desk.put("old.png", "older");
        let mut command = desk.command(&format!("{ENDLESS} -o old.png"));
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(ignored, libc::SIG_IGN);
                libc::signal(fatal, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.spawn().unwrap();
        while !desk.names().iter().any(|name| name.ends_with(".part")) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(10));
        }
        signal(&child, ignored);
        std::thread::sleep(Duration::from_millis(200));
        assert_eq!(child.try_wait().unwrap(), None, "a signal that nohup ignores ended it");
        signal(&child, fatal);
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!((desk.names(), desk.bytes("old.png")), (vec!["old.png".into(), "two.csv".into()], b"older".into()));
    }
}
