//! The order of adapters, and the syntax of [`Options::adapter`](super::Options::adapter).

use super::Adapter;

const BACKENDS: [&str; 4] = ["vulkan", "metal", "dx12", "gl"];

/// Which adapters the caller accepts: a back end, something that identifies an adapter, or both with a colon.
#[derive(Debug)]
pub(crate) struct Choice {
    backend: Option<&'static str>,
    /// An index, a PCI address or part of a name, in lower case.
    which: String,
}

impl Choice {
    pub fn new(text: &str) -> Self {
        let text = text.to_lowercase();
        let (prefix, rest) = text.split_once(':').unwrap_or((&text, ""));
        let backend = BACKENDS.into_iter().find(|&backend| backend == prefix);
        Self { backend, which: if backend.is_some() { rest.into() } else { text } }
    }

    /// The position of the first adapter that is accepted.
    pub fn first_in(&self, adapters: &[Adapter]) -> Option<usize> {
        // A longer number may be a model's, such as 4090. A single digit is in too many names to stand for one.
        let is_index = |&index: &usize| index < adapters.len().max(10);
        let (index, address) = (self.which.parse().ok().filter(is_index), pci_address(&self.which));
        adapters.iter().position(|adapter| {
            let is_meant = match (index, address) {
                (Some(_), _) => adapter.index == index,
                (_, Some(_)) => adapter.pci_address.as_deref().and_then(pci_address) == address,
                _ => adapter.name.to_lowercase().contains(&self.which),
            };
            is_meant && self.backend.is_none_or(|backend| backend == adapter.backend)
        })
    }
}

/// Domain, bus, device and function. `lspci` leaves out a domain of 0, and `nvidia-smi` pads it to eight digits.
fn pci_address(text: &str) -> Option<[u32; 4]> {
    let (rest, function) = text.split_once('.')?;
    let (rest, device) = rest.rsplit_once(':')?;
    let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
    let hex = |digits| u32::from_str_radix(digits, 16).ok();
    Some([hex(domain)?, hex(bus)?, hex(device)?, hex(function)?])
}

/// Sorts adapters from the most wanted to the least. Hardware on Vulkan, Metal or Direct3D comes before all of
/// OpenGL, so its indices are the same whether or not OpenGL was started.
pub(crate) fn preference(adapter: &Adapter) -> impl Ord + use<> {
    (adapter.software, adapter.backend == "gl", !adapter.discrete)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapter(name: &str, backend: &str, address: Option<&str>) -> Adapter {
        Adapter {
            name: name.into(),
            backend: backend.into(),
            index: None,
            pci_address: address.map(String::from),
            driver: String::new(),
            software: name == "llvmpipe",
            discrete: address.is_some(),
            f64: false,
            int64: false,
            max_memory: 0,
            max_buffer: 0,
            max_binding: 0,
            max_workgroups: 0,
            workgroup_threads: 0,
            workgroup_memory: 0,
            immediate_bytes: 0,
            fxc: false,
            is_borrowed: false,
            units: None,
        }
    }

    #[test]
    fn a_card_with_only_opengl_comes_before_software() {
        let mut adapters = [
            adapter("llvmpipe", "gl", None),
            adapter("llvmpipe", "vulkan", None),
            adapter("old card", "gl", None),
            adapter("integrated", "vulkan", None),
            adapter("card", "vulkan", Some("0000:01:00.0")),
        ];
        adapters.sort_by_key(preference);
        let order = adapters.map(|adapter| format!("{} {}", adapter.name, adapter.backend));
        assert_eq!(order, ["card vulkan", "integrated vulkan", "old card gl", "llvmpipe vulkan", "llvmpipe gl"]);
    }

    #[test]
    fn adapters_with_one_name_are_told_apart() {
        let mut adapters = [
            adapter("NVIDIA H100 HBM3", "vulkan", Some("0000:3b:00.0")),
            adapter("NVIDIA H100 HBM3", "vulkan", Some("0001:3b:00.0")),
            adapter("NVIDIA RTX 4090", "vulkan", Some("0000:af:00.0")),
            adapter("NVIDIA H100 HBM3", "dx12", None),
            adapter("llvmpipe", "gl", None),
        ];
        adapters.iter_mut().enumerate().for_each(|(index, adapter)| adapter.index = Some(index));
        let first = |text: &str| Choice::new(text).first_in(&adapters);
        for (text, index) in [
            ("", 0),
            ("h100", 0),
            ("100", 0),
            ("4090", 2),
            ("1", 1),
            ("3", 3),
            ("gl", 4),
            ("DX12:H100", 3),
            ("vulkan:1", 1),
            ("3b:00.0", 0),
            ("00000001:3B:00.0", 1),
            ("vulkan:0000:af:00.0", 2),
        ] {
            assert_eq!(first(text), Some(index), "{text}");
        }
        for text in ["9", "metal", "gl:h100", "dx12:0", "3c:00.0", "abacus"] {
            assert_eq!(first(text), None, "{text}");
        }
    }
}
