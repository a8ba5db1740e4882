//! Compiles each shader variant once.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rayon::prelude::*;

use super::{Device, lock};
use crate::Result;
use crate::program::{Program, Variant};
use crate::report::elapsed_ms;

/// wgpu shares one DXC object among the threads and devices of an instance, and it is not thread-safe.
static DXC: Mutex<()> = Mutex::new(());

pub(super) struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    /// Whether parameters are immediates, and not a uniform buffer.
    pub immediates: bool,
}

impl Device {
    /// Compiles what a program needs, so that loading it later does not.
    pub fn precompile(&self, program: &Program) -> Result<()> {
        self.pipelines(program).map(drop)
    }

    /// The pipeline of each step. Those that are not in the cache compile side by side.
    pub(super) fn pipelines(&self, program: &Program) -> Result<Vec<Arc<Pipeline>>> {
        let known = lock(&self.pipelines);
        let variants = program.steps.iter().map(|step| &step.variant);
        let missing: HashSet<_> = variants.clone().filter(|&variant| !known.contains_key(variant)).collect();
        drop(known);
        let compile = |variant: &&Arc<Variant>| Ok((Arc::clone(variant), Arc::new(self.compile(variant)?)));
        // OpenGL has one context, and gives up on a thread that waits long for it.
        let compiled: Result<Vec<_>> = match self.adapter.backend.as_str() {
            "gl" => missing.iter().map(compile).collect(),
            _ if missing.is_empty() => Ok(Vec::new()),
            _ => missing.par_iter().map(compile).collect(),
        };
        let mut known = lock(&self.pipelines);
        known.extend(compiled?);
        Ok(variants.map(|variant| Arc::clone(&known[variant])).collect())
    }

    fn compile(&self, variant: &Variant) -> Result<Pipeline> {
        let start = Instant::now();
        let (module, _) = variant.module()?;
        let (entries, immediate_size) = bindings(&module);
        let label = Some(variant.kernel);
        // Vulkan's robust access already guards buffers; elsewhere the shader must.
        let mut checks = wgpu::ShaderRuntimeChecks::unchecked();
        checks.bounds_checks = self.adapter.backend != "vulkan";
        let _alone = (self.adapter.backend == "dx12" && !self.adapter.fxc).then(|| lock(&DXC));
        let pipeline = self.guarded(0, || {
            let descriptor =
                wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Naga(Cow::Owned(module)) };
            // SAFETY: every loop in our shaders has a bound, no divisor is zero, and every index into
            // workgroup memory is below a compile-time size, which scripts/test-indices tests.
            // docs/performance.md has what the checks cost.
            let module = unsafe { self.device.create_shader_module_trusted(descriptor, checks) };
            let layout =
                self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let descriptor =
                wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size };
            let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&self.device.create_pipeline_layout(&descriptor)),
                module: &module,
                entry_point: Some("main"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            });
            Pipeline { pipeline, layout, immediates: immediate_size > 0 }
        });
        let pipeline = pipeline.map_err(|error| Self::not_compiled(variant.kernel, error))?;
        log::debug!("compiled {} in {:.0} ms: {:?}", variant.kernel, elapsed_ms(start), variant.defines);
        Ok(pipeline)
    }
}

/// The layout that a shader declares, and the size of its immediates.
fn bindings(module: &naga::Module) -> (Vec<wgpu::BindGroupLayoutEntry>, u32) {
    let (mut entries, mut immediate_size) = (Vec::new(), 0);
    for (_, global) in module.global_variables.iter() {
        let ty = match global.space {
            naga::AddressSpace::Storage { access } => {
                wgpu::BufferBindingType::Storage { read_only: !access.contains(naga::StorageAccess::STORE) }
            }
            naga::AddressSpace::Immediate => {
                immediate_size = module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16);
                continue;
            }
            _ => wgpu::BufferBindingType::Uniform,
        };
        entries.extend(global.binding.iter().map(|binding| wgpu::BindGroupLayoutEntry {
            binding: binding.binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        }));
    }
    (entries, immediate_size)
}
