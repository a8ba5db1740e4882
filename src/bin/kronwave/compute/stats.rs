//! What a finished run says on standard error.

use kronwave::{Adapter, Report, Singular, Stats, Warning};
use serde_json::json;

use crate::messages::say;

/// The line of JSON comes last, where scripts look for it.
pub fn show(report: &Report, adapter: &Adapter, totals: bool, by_kernel: bool) {
    if let Some(residual) = report.residual {
        say(format_args!("relative residual: {residual:.1e}"));
    }
    let stats = &report.stats;
    if by_kernel {
        show_kernels(stats);
    }
    if totals {
        let to_microseconds = |ms: f64| (ms * 1e3).round() / 1e3;
        let mut line = json!({
            "adapter": adapter.name,
            "submissions": stats.submissions,
            "transfer_submissions": stats.transfer_submissions,
            "dispatches": stats.dispatches,
            "upload_ms": to_microseconds(stats.upload_ms),
            "device_ms": to_microseconds(stats.device_ms),
            "download_ms": to_microseconds(stats.download_ms),
            "total_ms": to_microseconds(stats.total_ms),
        });
        let unfinished = report.warnings.iter().filter_map(|warning| match warning {
            Warning::NotStopped { line, members, .. } => Some(json!({"line": line, "members": members})),
            _ => None,
        });
        // A message names only the first few members.
        for (key, lists) in
            [("forced", Vec::from_iter(report.singular.iter().map(forced))), ("not_stopped", unfinished.collect())]
        {
            if !lists.is_empty() {
                line[key] = lists.into();
            }
        }
        say(line);
    }
}

fn forced(singular: &Singular) -> serde_json::Value {
    json!({"line": singular.place.as_ref().and_then(|place| place.line), "members": singular.matrices})
}

fn show_kernels(stats: &Stats) {
    let mut kernels: Vec<_> = stats.kernels.iter().collect();
    kernels.sort_by(|a, b| b.device_ms.unwrap_or(0.0).total_cmp(&a.device_ms.unwrap_or(0.0)));
    let total: f64 = kernels.iter().filter_map(|kernel| kernel.device_ms).sum();
    say(format_args!("{:<16} {:>10} {:>12} {:>6}", "kernel", "dispatches", "device ms", "share"));
    for kernel in kernels {
        let (time, share) = match kernel.device_ms.filter(|_| total > 0.0) {
            Some(ms) => (format!("{ms:.3}"), format!("{:.0}%", ms / total * 100.0)),
            None => ("-".into(), "-".into()),
        };
        say(format_args!("{:<16} {:>10} {time:>12} {share:>6}", kernel.kernel, kernel.dispatches));
    }
}
