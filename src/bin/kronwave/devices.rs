//! `kronwave devices`: the adapters, with their features and limits.

use indicatif::BinaryBytes;
use kronwave::{Adapter, Gpu, Result};

use crate::messages::print;

/// Lists the adapter in use first, within the limits that the options set.
pub fn run(gpu: &Gpu) -> Result<()> {
    let chosen = gpu.adapter();
    let mut others = Gpu::adapters();
    others.retain(|other| other.index != chosen.index);
    print(describe(chosen, " (in use)"))?;
    others.iter().try_for_each(|other| print(format_args!("\n{}", describe(other, ""))))
}

fn describe(adapter: &Adapter, mark: &str) -> String {
    let features =
        [(adapter.f64, "f64"), (adapter.int64, "64-bit integers"), (adapter.has_matrix_units(), "matrix units")];
    let features: Vec<&str> = features.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect();
    let kind = match (adapter.software, adapter.discrete) {
        (true, _) => "software, on the CPU",
        (_, true) => "discrete",
        _ => "integrated or virtual",
    };
    let [budget, buffer, binding, shared] =
        [adapter.max_memory, adapter.max_buffer, adapter.max_binding, adapter.workgroup_memory.into()].map(BinaryBytes);
    let (threads, groups) = (adapter.workgroup_threads, adapter.max_workgroups);
    let rows = [
        ("index", adapter.index.map(|index| index.to_string()).unwrap_or_default()),
        ("backend", adapter.backend.clone()),
        ("pci address", adapter.pci_address.clone().unwrap_or_default()),
        ("driver", adapter.driver.clone()),
        ("kind", kind.into()),
        ("features", if features.is_empty() { "none".into() } else { features.join(", ") }),
        ("memory", format!("{budget} budget, {buffer} a buffer, {binding} a binding")),
        ("workgroups", format!("{threads} threads and {shared} each, {groups} along a dimension")),
    ];
    let known = rows.iter().filter(|(_, value)| !value.is_empty());
    known.fold(format!("{}{mark}\n", adapter.name), |text, (name, value)| text + &format!("  {name:13}{value}\n"))
}
