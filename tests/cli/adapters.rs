//! `devices` and `--adapter`.

use kronwave::Gpu;

use crate::Desk;

#[test]
fn each_adapter_can_be_chosen_by_what_devices_shows() {
    let desk = Desk::with(&[]);
    let adapters = Gpu::adapters();
    for (index, adapter) in adapters.iter().enumerate() {
        let listing = desk.run(&format!("devices --adapter {}:{index}", adapter.backend)).out;
        let head = format!("{} (in use)\n  index        {index}\n  backend      {}\n", adapter.name, adapter.backend);
        assert!(listing.starts_with(&head), "{listing}");
        assert_eq!(listing.matches("\n  index ").count(), adapters.len(), "{listing}");
    }
    let entry = format!("0: {} through {}", adapters[0].name, adapters[0].backend);
    desk.refuses(1, "devices --adapter ffff:ff:1f.7", &["no adapter matches", &entry]);
}

/// Mesa is told to answer as NVIDIA's driver does: with OpenGL 3.3, and compute shaders as an extension.
#[test]
#[cfg(target_os = "linux")]
fn an_opengl_that_is_too_old_is_refused_with_the_reason() {
    let desk = Desk::with(&[("two.csv", "2\n")]);
    let has_mesa = Gpu::adapters().iter().any(|adapter| adapter.backend == "gl" && adapter.driver.contains("Mesa"));
    let old = [("WGPU_BACKEND", "gl"), ("MESA_GL_VERSION_OVERRIDE", "3.3"), ("MESA_GLSL_VERSION_OVERRIDE", "330")];
    let end = desk.command("power two.csv 3 --mod 5").envs(old).output().unwrap();
    let said = String::from_utf8_lossy(&end.stderr);
    assert_eq!(end.status.code(), Some(1), "{said}");
    assert!(said.contains("no GPU adapter") && !said.contains("--max-work"), "{said}");
    assert!(!has_mesa || said.contains("GLSL 3.30"), "{said}");
}
